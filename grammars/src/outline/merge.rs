//! Recognises the same directive and the same function from one configuration to the next.

use std::collections::BTreeMap;

use super::agreement::{agree, distinct};
use super::sighting::{Found, FoundLoop, Shape, Survey};
use crate::preprocessor::Conditionals;
use crate::{ConcurrentLoop, Function, Model, Obstacle, Outline, Region, Span};

/// One directive, as all the configurations that hold it saw it.
struct Sightings {
    region: Region,
    shapes: Vec<Result<Shape, Obstacle>>,
    parents: Vec<Option<Key>>,
    foreign_parents: Vec<Key>,
    function: Option<usize>,
}

/// One DO CONCURRENT, as all the configurations that hold it saw it.
struct LoopSightings {
    merged: ConcurrentLoop,
    shapes: Vec<Result<Shape, Obstacle>>,
    parents: Vec<Key>,
    function: Option<usize>,
}

/// Tells directives apart: a macro can put several at one offset, and other ones in other configurations.
type Key = (usize, usize, String, Option<String>);

#[derive(Default)]
pub(super) struct Merger {
    sightings: BTreeMap<Key, Sightings>,
    loops: BTreeMap<usize, LoopSightings>,
    functions: BTreeMap<usize, Function>,
    device_names: Vec<(Model, String)>,
    aliases: Vec<(String, String)>,
}

impl Merger {
    pub(super) fn add(&mut self, mut survey: Survey) {
        survey.functions.sort_by_key(|function| function.span.start);
        let mut functions = survey.functions.iter().peekable();
        let mut open_functions: Vec<&Function> = Vec::new();
        // Each with the offset and the index at which it ends.
        let mut open: [Vec<(Key, (usize, usize))>; 2] = Default::default();
        let mut constructs: Vec<(Key, Span)> = Vec::new();
        let mut previous = (usize::MAX, 0);
        for (index, found) in survey.found.into_iter().enumerate() {
            let Found { directive, condition, opening, limit, holds_at_most, shape, in_concurrent_loop } =
                found;
            let start = directive.span.start;
            previous = (start, if previous.0 == start { previous.1 + 1 } else { 0 });
            let key = (start, previous.1, directive.name(), condition.clone());
            open_functions
                .extend(std::iter::from_fn(|| functions.next_if(|function| function.span.start <= start)));
            while open_functions.pop_if(|function| function.span.end <= start).is_some() {}
            open.iter_mut().for_each(|stack| {
                while stack.pop_if(|(_, end)| end.0 <= start || end.1 < index).is_some() {}
            });
            let model = directive.model as usize;
            let seen = self.sightings.entry(key.clone()).or_insert_with(|| Sightings {
                region: Region {
                    directive,
                    condition,
                    opening,
                    span: start..limit,
                    extent: Err(Obstacle::AmbiguousEnd),
                    parents: Vec::new(),
                    foreign_parents: Vec::new(),
                    function: None,
                    in_concurrent_loop,
                },
                shapes: Vec::new(),
                parents: Vec::new(),
                foreign_parents: Vec::new(),
                function: None,
            });
            seen.region.span.end = seen.region.span.end.max(limit);
            seen.function = seen.function.or(open_functions.last().map(|function| function.span.start));
            seen.parents.push(open[model].last().map(|(parent, _)| parent.clone()));
            seen.foreign_parents
                .extend(open[1 - model].iter().rfind(|(it, _)| it.0 < opening).map(|it| it.0.clone()));
            // A construct that is not closed in this configuration is taken to be closed in another.
            if !matches!(shape, Err(Obstacle::MissingEnd | Obstacle::NoLoop)) {
                constructs.extend((!survey.loops.is_empty()).then(|| (key.clone(), start..limit)));
                open[model].push((key, (limit, index + holds_at_most)));
            }
            seen.shapes.push(shape);
        }
        self.add_loops(survey.loops, &constructs, &survey.functions);
        for function in survey.functions {
            let known = self.functions.entry(function.span.start).or_insert_with(|| function.clone());
            known.is_pure |= function.is_pure;
            if known.data_arguments != function.data_arguments {
                known.data_arguments.clear();
            }
            known.body = known.body.take().zip(function.body).filter(|(a, b)| a == b).map(|(body, _)| body);
        }
        self.device_names.extend(survey.device_names);
        self.aliases.extend(survey.aliases);
    }

    /// All three lists are of one reading, and in source order.
    fn add_loops(&mut self, loops: Vec<FoundLoop>, constructs: &[(Key, Span)], functions: &[Function]) {
        let (mut later, mut open) = (constructs.iter().peekable(), Vec::new());
        for FoundLoop { seen, shape, .. } in loops {
            let (Span { start, end }, hindrance) = (seen.span.clone(), seen.hindrance);
            open.extend(std::iter::from_fn(|| later.next_if(|(_, span)| span.start <= start)));
            open.retain(|(_, span)| span.contains(&start));
            let earlier = &functions[..functions.partition_point(|it| it.span.start <= start)];
            let function = earlier.iter().rfind(|it| it.span.contains(&start)).map(|it| it.span.start);
            let (shapes, parents) = Default::default();
            let known =
                self.loops.entry(start).or_insert(LoopSightings { merged: seen, shapes, parents, function });
            known.merged.span.end = known.merged.span.end.max(end);
            known.merged.hindrance = known.merged.hindrance.or(hindrance);
            known.parents.extend(open.iter().map(|(key, _)| key.clone()));
            known.shapes.push(shape);
        }
    }

    pub(super) fn finish(mut self, tree: &Conditionals) -> Outline {
        let keys: Vec<Key> = self.sightings.keys().cloned().collect();
        let index = |key: &Key| keys.binary_search(key).expect("a parent is sighted before its children");
        let starts: Vec<usize> = self.functions.keys().copied().collect();
        let regions = self.sightings.into_values().map(|seen| Region {
            extent: agree(tree, tree.branch_at(seen.region.span.start), &seen.shapes),
            parents: distinct(seen.parents.iter().map(|parent| parent.as_ref().map(index))),
            foreign_parents: distinct(seen.foreign_parents.iter().map(index)),
            function: seen.function.and_then(|start| starts.binary_search(&start).ok()),
            ..seen.region
        });
        let loops = self.loops.into_values().map(|seen| ConcurrentLoop {
            extent: agree(tree, tree.branch_at(seen.merged.span.start), &seen.shapes),
            parents: distinct(seen.parents.iter().map(index)),
            function: seen.function.and_then(|start| starts.binary_search(&start).ok()),
            ..seen.merged
        });
        self.device_names = distinct(self.device_names.into_iter());
        Outline {
            regions: regions.collect(),
            concurrent_loops: loops.collect(),
            functions: self.functions.into_values().collect(),
            device_names: self.device_names,
            aliases: distinct(self.aliases.into_iter()),
        }
    }
}
