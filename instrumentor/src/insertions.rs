//! Where in the text each step goes, in what order, and under which preprocessor guard.

use accinst_grammars::{Body, ConcurrentLoop, Exit, Extent, MacroBody, Model, Region, Source};

use crate::names::Timer;
use crate::probes::{Probes, Step};

#[derive(Clone, Debug)]
pub(crate) struct Insertion {
    pub(crate) offset: usize,
    /// Orders the insertions at one offset.
    pub(crate) rank: Rank,
    pub(crate) steps: Vec<Step>,
    pub(crate) timer: Timer,
    pub(crate) model: Option<Model>,
    pub(crate) guard: Guard,
    /// Where the text is whose indentation it takes.
    pub(crate) anchor: usize,
    /// A word that completes the statement that is cut at `offset`.
    pub(crate) completion: &'static str,
    pub(crate) redefinition: Option<Redefinition>,
}

/// Constructs close from the inside out, and then open from the outside in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    Closing(isize),
    Opening(isize),
}

/// When a construct's steps are in different `#if` branches, the first defines a macro that the others test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Guard {
    None,
    /// With the `#if` expression under which it is timed at all.
    Define(Option<String>),
    Test,
    TestAndUndefine,
}

/// A macro that holds whole constructs has a definition with steps in it for the length of one call.
#[derive(Clone, Debug)]
pub(crate) enum Redefinition {
    /// The offsets of the insertions are in the macro's text.
    Begin(MacroBody, Vec<Insertion>),
    End(String),
}

impl Insertion {
    pub(crate) fn stamp(&mut self, digest_of: &mut dyn FnMut(&str) -> Option<u64>) {
        if let Some(digest) = digest_of(&self.timer.file) {
            self.timer.stamp(digest);
        }
        if let Some(Redefinition::Begin(_, inner)) = &mut self.redefinition {
            inner.iter_mut().for_each(|insertion| insertion.stamp(digest_of));
        }
    }

    pub(crate) fn new(offset: usize, rank: Rank, steps: &[Step], timer: &Timer) -> Insertion {
        let (steps, timer) = (steps.to_vec(), timer.clone());
        Insertion {
            offset,
            rank,
            steps,
            timer,
            model: None,
            guard: Guard::None,
            anchor: offset,
            completion: "",
            redefinition: None,
        }
    }
}

/// A region that is to be timed.
pub(crate) struct Placement<'a> {
    /// Among the file's regions, which are added in order.
    pub(crate) index: usize,
    pub(crate) region: &'a Region,
    pub(crate) extent: &'a Extent,
    /// The `#if` expression under which it is timed.
    pub(crate) condition: Option<String>,
}

impl Placement<'_> {
    pub(crate) fn add(&self, source: &Source, probes: &Probes, timer: &Timer, all: &mut Vec<Insertion>) {
        if let Some(body) = &self.extent.in_macro {
            return self.add_in_macro(body, probes, timer, all);
        }
        let start = self.region.opening;
        let is_elsewhere = |&offset: &usize| are_apart(source, start, offset);
        let inner_places =
            self.extent.head.iter().chain(&self.extent.tail).filter(|_| !probes.tail.is_empty());
        let is_guarded = self.condition.is_some() || inner_places.chain(&self.extent.end).any(is_elsewhere);
        all.extend(self.insertions(start, probes, timer, is_guarded));
    }

    fn insertions(&self, start: usize, probes: &Probes, timer: &Timer, is_guarded: bool) -> Vec<Insertion> {
        let (extent, order) = (self.extent, 4 * self.index as isize);
        let tail_rank =
            if extent.tail == extent.head { Rank::Opening(order + 2) } else { Rank::Closing(-order - 1) };
        let places: [(&[usize], Rank, &[Step], Guard); 5] = [
            (&[start], Rank::Opening(order), &probes.before, Guard::Define(self.condition.clone())),
            (&extent.head, Rank::Opening(order + 1), &probes.head, Guard::Test),
            (&extent.tail, tail_rank, &probes.tail, Guard::Test),
            (&extent.end, Rank::Closing(-order), &probes.after, Guard::TestAndUndefine),
            (&extent.next_iterations, Rank::Closing(-order), &[Step::Stop], Guard::None),
        ];
        let mut insertions = Vec::new();
        for (offsets, rank, steps, guard) in places {
            let guard = if is_guarded { guard } else { Guard::None };
            if !steps.is_empty() || matches!(guard, Guard::Define(_) | Guard::TestAndUndefine) {
                let (model, anchor) = (Some(self.region.directive.model), self.region.span.start);
                let at = |&offset| Insertion {
                    model,
                    guard: guard.clone(),
                    anchor,
                    ..Insertion::new(offset, rank, steps, timer)
                };
                insertions.extend(offsets.iter().map(at));
            }
        }
        insertions
    }

    fn add_in_macro(&self, body: &MacroBody, probes: &Probes, timer: &Timer, all: &mut Vec<Insertion>) {
        let (call, order) = (&self.region.directive.span, 4 * self.index as isize);
        let inner = self.insertions(body.opening, probes, timer, false);
        let [define, undefine] = match self.condition {
            Some(_) => [Guard::Define(self.condition.clone()), Guard::TestAndUndefine],
            None => [Guard::None, Guard::None],
        };
        let of_this_call =
            all.iter_mut().rev().take_while(|it| it.anchor == call.start).filter(|it| it.guard == define);
        if let Some(Redefinition::Begin(_, known)) = of_this_call
            .filter_map(|it| it.redefinition.as_mut())
            .find(|it| matches!(it, Redefinition::Begin(..)))
        {
            known.extend(inner);
            return known.sort_by_key(|insertion| (insertion.offset, insertion.rank));
        }
        let begin = (call.start, Rank::Opening(order), define, Redefinition::Begin(body.clone(), inner));
        let end = (call.end, Rank::Closing(-order), undefine, Redefinition::End(body.name.clone()));
        all.extend([begin, end].map(|(offset, rank, guard, redefinition)| Insertion {
            guard,
            anchor: call.start,
            redefinition: Some(redefinition),
            ..Insertion::new(offset, rank, &[], timer)
        }));
    }
}

/// The start and the stop of a DO CONCURRENT, which is timed under the `#if` expression `condition`.
pub(crate) fn for_loop(
    source: &Source,
    found: &ConcurrentLoop,
    extent: &Extent,
    condition: Option<String>,
    timer: &Timer,
) -> Vec<Insertion> {
    // No timed region lies inside it, so it opens last and closes first.
    let (opening, closing) = (Rank::Opening(isize::MAX), Rank::Closing(-isize::MAX));
    let is_guarded =
        condition.is_some() || extent.end.iter().any(|&end| are_apart(source, found.opening, end));
    let at = |offset, rank, step, guard| Insertion {
        guard: if is_guarded { guard } else { Guard::None },
        anchor: found.span.start,
        ..Insertion::new(offset, rank, &[step], timer)
    };
    let start = Insertion {
        completion: if found.follows_label { "continue" } else { "" },
        ..at(found.opening, opening, Step::Start, Guard::Define(condition))
    };
    let stops = extent.end.iter().map(|&end| at(end, closing, Step::Stop, Guard::TestAndUndefine));
    let next_iterations =
        extent.next_iterations.iter().map(|&next| at(next, closing, Step::Stop, Guard::None));
    std::iter::once(start).chain(stops).chain(next_iterations).collect()
}

/// Whether some build compiles one of two places and not the other.
fn are_apart(source: &Source, one: usize, other: usize) -> bool {
    !(source.is_compiled_with(one, other) && source.is_compiled_with(other, one))
}

pub(crate) fn for_function(body: &Body, timer: &Timer) -> Vec<Insertion> {
    let stop = |offset, completion| Insertion {
        completion,
        ..Insertion::new(offset, Rank::Opening(-1), &[Step::Stop], timer)
    };
    let exits = body.exits.iter().flat_map(|exit| match exit {
        Exit::Plain(offset) => vec![stop(*offset, "")],
        Exit::Labelled(offset) => vec![stop(*offset, "continue")],
        Exit::Conditional(span) => vec![
            stop(span.start, "then"),
            Insertion::new(span.end, Rank::Closing(isize::MIN), &[Step::EndIf], timer),
        ],
    });
    exits.chain([Insertion::new(body.entry, Rank::Opening(-2), &[Step::StartFunction], timer)]).collect()
}
