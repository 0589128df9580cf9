//! A file's directives and functions, merged over its configurations.

use std::collections::BTreeMap;

use crate::pass::{Found, Gap, Pass, Shape};
use crate::preprocessor::{BranchId, Conditionals, Configuration, Goal, Macros, Planner, TOP};
use crate::{Directive, Language, Model, Refusal, Source, Span, c, fortran};

/// Real files need fewer than ten. The limit keeps time linear in the size of the file.
const MOST_CONFIGURATIONS: usize = 128;
const DEEPEST_CONDITIONAL: usize = 128;

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Outline {
    /// One for each directive other than END directives, in source order.
    pub regions: Vec<Region>,
    pub functions: Vec<Function>,
    /// The functions that directives declare for a device, in lower case for Fortran.
    pub device_names: Vec<(Model, String)>,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Region {
    pub directive: Directive,
    /// The `#if` expression under which a macro expands to the directive.
    pub condition: Option<String>,
    /// Where a statement can go before the construct. In Fortran that is before the other model's loop
    /// directives, when they share its loop.
    pub opening: usize,
    /// From the directive to the end of its code, or to the latest that can be.
    pub span: Span,
    pub extent: Result<Extent, Obstacle>,
    /// The innermost construct of the same model around it, in each configuration.
    pub parents: Vec<Option<usize>>,
    /// The innermost constructs of the other model around `opening`.
    pub foreign_parents: Vec<usize>,
    pub function: Option<usize>,
    pub in_concurrent_loop: bool,
}

/// The places in and after a construct where a statement can go. Where a list has several offsets, each is
/// in another `#if` branch and exactly one is compiled.
#[derive(Debug)]
#[non_exhaustive]
pub struct Extent {
    /// Between the directive and its code.
    pub head: Vec<usize>,
    /// After its code, and before any END directive.
    pub tail: Vec<usize>,
    pub end: Vec<usize>,
    /// When its loop shares a terminal label with outer loops, it has no end of its own. Control then goes on
    /// at `end` or at one of these places, the starts of those loops' bodies.
    pub next_iterations: Vec<usize>,
    /// Whether its code is a Fortran BLOCK construct with no END directive after it.
    pub is_block_construct: bool,
    /// For a Fortran task or target construct, whether it might not compile inside a BLOCK.
    pub resists_block: bool,
    /// The macro whose definition holds the whole construct. All the offsets above are then in its text.
    pub in_macro: Option<MacroBody>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MacroBody {
    pub name: String,
    /// With their brackets, if it takes any.
    pub parameters: String,
    pub text: String,
    /// Where in the text the construct starts.
    pub opening: usize,
}

/// Why statements cannot be put around a construct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Obstacle {
    #[error("no loop follows it")]
    NoLoop,
    #[error("no complete statement follows it")]
    NoStatement,
    #[error("its END directive is missing")]
    MissingEnd,
    #[error("an unknown macro or an include hides where its statement ends")]
    HiddenEnd,
    #[error("it starts or ends inside a macro or attribute that holds other code")]
    InsideMacro,
    #[error("it does not stand where a statement can")]
    NotAStatement,
    #[error("where it ends depends on preprocessor conditions that do not exclude each other")]
    AmbiguousEnd,
    #[error("a RETURN, GOTO, EXIT or CYCLE leaves it")]
    BranchOut,
    #[error("it ends in the middle of a conditional (`!$`) line")]
    InsideConditionalLine,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Function {
    /// With its classes and namespaces in C++.
    pub name: String,
    /// The identifiers whose mention may mean a call of it: its own, and for a constructor or an operator its
    /// class. For a lambda, its variable or the function that it is passed to. In lower case for Fortran.
    pub called_as: Vec<String>,
    pub span: Span,
    /// Whether it is PURE, ELEMENTAL or `constexpr`, or CUDA device code, and so cannot call a timer.
    pub is_pure: bool,
    pub is_recursive: bool,
    /// `None` when its start or one of its exits is uncertain.
    pub body: Option<Body>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Body {
    /// Where a statement can go before all others that run.
    pub entry: usize,
    /// Fortran's RETURN statements, and the statement that ends the executable part.
    pub exits: Vec<Exit>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exit {
    /// A statement that starts at this offset.
    Plain(usize),
    /// A statement whose keyword, at this offset, follows a label.
    Labelled(usize),
    /// The RETURN of a one-line IF, from its keyword to the end of the statement.
    Conditional(Span),
}

/// One directive, as all the configurations that hold it saw it.
struct Sightings {
    region: Region,
    shapes: Vec<Result<Shape, Obstacle>>,
    parents: Vec<Option<Key>>,
    foreign_parents: Vec<Key>,
    function: Option<usize>,
}

/// Tells directives apart: a macro can put several at one offset, and other ones in other configurations.
type Key = (usize, usize, String, Option<String>);

pub(crate) fn build(source: &Source, macros: &Macros) -> Result<Outline, Refusal> {
    let tree = &source.conditionals;
    if (0..tree.branches.len()).any(|branch| tree.ancestry(branch).nth(DEEPEST_CONDITIONAL).is_some()) {
        return Err(Refusal::TooIntricate);
    }
    let language = source.dialect().language;
    let mut planner = Planner::new(tree);
    planner.want(Goal { branches: [TOP; 2], model: None, condition: None }, &[]);
    let sites = match language {
        Language::Fortran(form) => fortran::sites(source, form, macros),
        Language::C | Language::Cpp => c::sites(source, macros),
    };
    for (offset, model, name) in sites {
        let alternatives = name.map(|name| macros.alternatives(name)).unwrap_or_default();
        for condition in alternatives.into_iter().map(|it| Some(it.to_owned())).chain([None]) {
            planner.want(Goal { branches: [tree.branch_at(offset), TOP], model, condition }, &[]);
        }
    }

    let mut merged = Merger::default();
    let mut done: Vec<Configuration> = Vec::new();
    while let Some(configuration) = planner.next() {
        if done.len() == MOST_CONFIGURATIONS {
            return Err(Refusal::TooIntricate);
        }
        let pass = match language {
            Language::Fortran(form) => fortran::pass(source, form, macros, &configuration)?,
            Language::C | Language::Cpp => c::pass(source, macros, &configuration)?,
        };
        done.push(configuration);
        for found in &pass.found {
            let own = tree.branch_at(found.directive.span.start);
            for other in branches_that_may_move_the_end(tree, found) {
                let (model, condition) = (Some(found.directive.model), found.condition.clone());
                planner.want(Goal { branches: [own, other], model, condition }, &done);
            }
        }
        merged.add(pass);
    }
    Ok(merged.finish(tree))
}

fn branches_that_may_move_the_end(tree: &Conditionals, found: &Found) -> impl Iterator<Item = BranchId> {
    let reach = found
        .shape
        .as_ref()
        .ok()
        .filter(|shape| shape.in_macro.is_none())
        .map_or(found.limit, |shape| shape.end.to);
    let first = tree.branches.partition_point(|branch| branch.span.start <= found.directive.span.start);
    let within = (first..tree.branches.len()).take_while(move |&id| tree.branches[id].span.start <= reach);
    // The group that holds the end goes on past it.
    let last_group = tree.ancestry(tree.branch_at(reach)).map(|id| tree.branches[id].group.clone());
    let beyond = last_group.filter(|group| group.start > found.directive.span.start).last().unwrap_or(0..0);
    within
        .chain((first..tree.branches.len()).take_while(move |&id| tree.branches[id].span.start < beyond.end))
}

#[derive(Default)]
struct Merger {
    sightings: BTreeMap<Key, Sightings>,
    functions: BTreeMap<usize, Function>,
    device_names: Vec<(Model, String)>,
}

impl Merger {
    fn add(&mut self, mut pass: Pass) {
        pass.functions.sort_by_key(|function| function.span.start);
        let mut functions = pass.functions.iter().peekable();
        let mut open_functions: Vec<&Function> = Vec::new();
        // Each with the offset and the index at which it ends.
        let mut open: [Vec<(Key, (usize, usize))>; 2] = Default::default();
        let mut previous = (usize::MAX, 0);
        for (index, found) in pass.found.into_iter().enumerate() {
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
                open[model].push((key, (limit, index + holds_at_most)));
            }
            seen.shapes.push(shape);
        }
        for function in pass.functions {
            let known = self.functions.entry(function.span.start).or_insert_with(|| function.clone());
            known.is_pure |= function.is_pure;
            known.body = known.body.take().zip(function.body).filter(|(a, b)| a == b).map(|(body, _)| body);
        }
        self.device_names.extend(pass.device_names);
    }

    fn finish(mut self, tree: &Conditionals) -> Outline {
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
        self.device_names = distinct(self.device_names.into_iter());
        Outline {
            regions: regions.collect(),
            functions: self.functions.into_values().collect(),
            device_names: self.device_names,
        }
    }
}

fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<std::collections::BTreeSet<T>>().into_iter().collect()
}

/// The extent that is right in every configuration.
fn agree(
    tree: &Conditionals,
    home: BranchId,
    shapes: &[Result<Shape, Obstacle>],
) -> Result<Extent, Obstacle> {
    // The original does not compile in a configuration with one of these faults, so no build uses it.
    let is_invalid =
        |it: &Obstacle| matches!(it, Obstacle::MissingEnd | Obstacle::NoLoop | Obstacle::NoStatement);
    let obstacles = || shapes.iter().filter_map(|shape| shape.as_ref().err().copied());
    let valid: Vec<&Shape> = shapes.iter().flatten().collect();
    if let Some(obstacle) = obstacles().find(|it| valid.is_empty() || !is_invalid(it)) {
        return Err(obstacle);
    }
    let in_macro = valid.iter().find_map(|shape| shape.in_macro.clone());
    if in_macro.is_some() && valid.iter().any(|shape| *shape != valid[0]) {
        return Err(Obstacle::InsideMacro);
    }
    let places = |gap: fn(&Shape) -> Gap| match in_macro {
        Some(_) => Some(vec![gap(valid[0]).from]),
        None => common_places(tree, home, valid.iter().map(|shape| gap(shape))),
    };
    let end = places(|shape| shape.end).ok_or(Obstacle::AmbiguousEnd)?;
    Ok(Extent {
        head: places(|shape| shape.head).ok_or(Obstacle::AmbiguousEnd)?,
        tail: places(|shape| shape.tail).unwrap_or_default(),
        end,
        next_iterations: distinct(valid.iter().flat_map(|shape| shape.next_iterations.iter().copied())),
        is_block_construct: valid.iter().any(|shape| shape.is_block_construct),
        resists_block: valid.iter().any(|shape| shape.resists_block),
        in_macro,
    })
}

/// Offsets of which exactly one is compiled, inside the gap, in each configuration.
fn common_places(tree: &Conditionals, home: BranchId, gaps: impl Iterator<Item = Gap>) -> Option<Vec<usize>> {
    let leave_finished_groups = |mut gap: Gap| {
        for branch in
            tree.ancestry(tree.branch_at(gap.from)).take_while(|&branch| !tree.encloses(branch, home))
        {
            match tree.branches[branch].group.end {
                end if end <= gap.to => gap.from = end,
                _ => break,
            }
        }
        gap
    };
    let gaps = distinct(gaps.map(leave_finished_groups));
    let latest = gaps.last()?.from;
    if gaps.iter().all(|gap| latest <= gap.to) && tree.encloses(tree.branch_at(latest), home) {
        return Some(vec![latest]);
    }
    let places = distinct(gaps.iter().map(|gap| gap.from));
    let apart =
        |&a: &usize, &b: &usize| a == b || tree.exclude_each_other(tree.branch_at(a), tree.branch_at(b));
    places.iter().all(|a| places.iter().all(|b| apart(a, b))).then_some(places)
}
