//! Turns the marks of one directive into insertions.

use accinst_grammars::{Association, Region, Source};

use super::Mark;
use super::loops::ParallelLoop;
use crate::insertions::{Guard, Insertion, Rank};
use crate::names::Timer;
use crate::probes::Step;

pub(super) struct Marks {
    /// What goes before the directive.
    pub(super) names: Vec<Mark>,
    pub(super) parallel_loop: Option<ParallelLoop>,
    /// The directive's line, by which the runtime knows its loop.
    pub(super) line: usize,
}

impl Marks {
    /// `index` is the region's among those of its file.
    pub(super) fn add(self, source: &Source, index: usize, region: &Region, all: &mut Vec<Insertion>) {
        let Ok(extent) = &region.extent else { return };
        let is_fortran = source.dialect().language.is_fortran();
        // A loop that shares its terminal label with an outer one has no place after it.
        let parallel_loop =
            self.parallel_loop.filter(|it| !it.needs_end || extent.next_iterations.is_empty());
        let call = |in_c, in_fortran| match is_fortran {
            true => Mark::Call(in_fortran, vec![format!("{}_4", self.line)]),
            false => Mark::Call(in_c, vec![self.line.to_string()]),
        };
        let needs_end = parallel_loop.as_ref().is_some_and(|it| it.needs_end);
        let (mut before, mut after) =
            (self.names, Vec::from_iter(needs_end.then(|| call("loop_end", "floop_end"))));
        // The construct may be the whole body of an `if` or of another directive.
        let is_statement = matches!(region.directive.association(), Association::Block | Association::Loop);
        if !is_fortran && is_statement && !(before.is_empty() && after.is_empty()) {
            before.insert(0, Mark::Group);
            after.push(Mark::End);
        }

        let order = 4 * index as isize;
        let mut later: Vec<(usize, Rank, Vec<Mark>)> = Vec::new();
        if let Some(ParallelLoop { body_start, bare_body_end, .. }) = parallel_loop {
            let first =
                bare_body_end.map(|_| Mark::Group).into_iter().chain([call("iteration", "fiteration")]);
            later.push((body_start, Rank::Opening(order + 1), first.collect()));
            later.extend(bare_body_end.map(|end| (end, Rank::Closing(-order - 1), vec![Mark::End])));
        }
        if before.is_empty() && later.is_empty() {
            return;
        }
        let ends = if after.is_empty() && later.is_empty() { &[][..] } else { &extent.end };
        let is_in_other_branch = |&offset: &usize| {
            !(source.is_compiled_with(offset, region.opening)
                && source.is_compiled_with(region.opening, offset))
        };
        let mut offsets = later.iter().map(|(offset, ..)| offset).chain(ends);
        let is_guarded = region.condition.is_some() || offsets.any(is_in_other_branch);

        // Only its tag is used, in the name of the guard.
        let timer = Timer::new("", "", "", self.line, index, &[]);
        let mut insert = |offset, rank, marks: &[Mark], guard| {
            if is_guarded || !marks.is_empty() {
                let steps: Vec<Step> = marks.iter().cloned().map(Step::Mark).collect();
                let guard = if is_guarded { guard } else { Guard::None };
                all.push(Insertion {
                    guard,
                    anchor: region.span.start,
                    ..Insertion::new(offset, rank, &steps, &timer)
                });
            }
        };
        insert(region.opening, Rank::Opening(order), &before, Guard::Define(region.condition.clone()));
        later.iter().for_each(|(offset, rank, marks)| insert(*offset, *rank, marks, Guard::Test));
        extent.end.iter().for_each(|&end| insert(end, Rank::Closing(-order), &after, Guard::TestAndUndefine));
    }
}
