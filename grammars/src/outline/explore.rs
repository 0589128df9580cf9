//! Reads a file as often as it takes to see every directive, and every way that one can end.

use super::merge::Merger;
use super::sighting::{Found, FoundLoop, Survey};
use super::{Outline, c, fortran, functions, macro_bodies};
use crate::preprocessor::{BranchId, Conditionals};
use crate::program::{Layout, Purpose, Reading, Readings, Surroundings};
use crate::{Refusal, Source, Span};

const DEEPEST_CONDITIONAL: usize = 128;

impl Source {
    /// `headers` are all the files that this one includes.
    pub fn outline(&self, headers: &[&Source]) -> Result<Outline, Refusal> {
        build(self, headers, Purpose::Outline)
    }

    /// The same in less time, but a Fortran function may lack its body.
    #[doc(hidden)]
    pub fn outline_of_regions(&self, headers: &[&Source]) -> Result<Outline, Refusal> {
        build(self, headers, Purpose::Regions)
    }
}

fn build(source: &Source, headers: &[&Source], purpose: Purpose) -> Result<Outline, Refusal> {
    let tree = &source.conditionals;
    if (0..tree.branches.len()).any(|branch| tree.ancestry(branch).nth(DEEPEST_CONDITIONAL).is_some()) {
        return Err(Refusal::TooIntricate);
    }
    let surroundings = Surroundings { headers: headers.to_vec(), ..Surroundings::default() };
    let mut readings = Readings::with_purpose(source, &surroundings, purpose);
    let mut merged = Merger::default();
    while let Some(reading) = readings.next() {
        let survey = survey(source, &readings, reading);
        for found in &survey.found {
            let own = tree.branch_at(found.directive.span.start);
            for other in branches_that_may_move_the_end(tree, found) {
                readings.want([own, other], found.directive.model, found.condition.clone());
            }
        }
        for found in &survey.loops {
            let own = tree.branch_at(found.seen.span.start);
            branches_that_bear_on_loop(tree, found)
                .for_each(|other| readings.want_in_any_build([own, other]));
        }
        merged.add(survey);
    }
    readings.refusal().map_or_else(|| Ok(merged.finish(tree)), Err)
}

fn survey(source: &Source, readings: &Readings, Reading { programs, layout }: Reading) -> Survey {
    let (found, loops) = match &layout {
        Layout::Fortran(rows) => fortran::regions(source, rows, &programs),
        Layout::C(code) => {
            let mut found = c::regions(source.text(), code, &programs);
            macro_bodies::look_inside(readings, code, &mut found);
            (found, Vec::new())
        }
    };
    Survey {
        found,
        loops,
        functions: functions::of(source.text(), &layout, &programs),
        aliases: (programs.iter().flat_map(|it| &it.aliases))
            .map(|(name, other)| (name.to_string(), other.to_string()))
            .collect(),
        device_names: programs
            .iter()
            .flat_map(|it| it.device_procedures().map(|name| (it.model, name)))
            .collect(),
    }
}

fn branches_that_may_move_the_end(tree: &Conditionals, found: &Found) -> impl Iterator<Item = BranchId> {
    let reach = found
        .shape
        .as_ref()
        .ok()
        .filter(|shape| shape.in_macro.is_none())
        .map_or(found.limit, |shape| shape.end.to);
    branches_in(tree, found.directive.span.start..reach)
}

fn branches_that_bear_on_loop(tree: &Conditionals, found: &FoundLoop) -> impl Iterator<Item = BranchId> {
    let reach = found.shape.as_ref().map_or(found.seen.span.end, |shape| shape.end.to);
    let stretches = found.bearing.clone().into_iter().chain(std::iter::once(found.seen.span.start..reach));
    stretches.flat_map(|stretch| branches_in(tree, stretch))
}

/// The branches of the groups that open in a stretch of text.
fn branches_in(tree: &Conditionals, Span { start, end: reach }: Span) -> impl Iterator<Item = BranchId> {
    let first = tree.branches.partition_point(|branch| branch.span.start <= start);
    let within = (first..tree.branches.len()).take_while(move |&id| tree.branches[id].span.start <= reach);
    // The group that holds the end goes on past it.
    let last_group = tree.ancestry(tree.branch_at(reach)).map(|id| tree.branches[id].group.clone());
    let beyond = last_group.filter(|group| group.start > start).last().unwrap_or(0..0);
    within
        .chain((first..tree.branches.len()).take_while(move |&id| tree.branches[id].span.start < beyond.end))
}
