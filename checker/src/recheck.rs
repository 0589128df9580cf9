//! Checks a large file again after an edit, by parsing only the procedures that the edit can bear on.
//!
//! The others are blanked, so that every offset stays as it is, and their findings are kept. What the edit
//! has changed for them shows in the [`Layout`] of the part that was parsed.

use std::collections::BTreeSet;

use accinst_grammars::Span;
use accinst_grammars::program::Name;

use crate::Finding;
use crate::edits::line_at;
use crate::layout::{Layout, Procedure};

/// The first round finds what has changed, the second checks its users, and a third is for what those newly
/// call.
const MOST_ROUNDS: usize = 3;

/// A file's findings, with what it takes to update them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Checked {
    pub findings: Vec<Finding>,
    pub(crate) layout: Layout,
}

/// The text that an edit has replaced, and how long it is now.
struct Change {
    before: Span,
    length: usize,
}

impl Change {
    fn between(old: &[u8], new: &[u8]) -> Change {
        let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
        Change { before: head..old.len() - tail, length: new.len() - tail - head }
    }

    fn shift(&self, span: &mut Span) {
        for offset in [&mut span.start, &mut span.end].into_iter().filter(|it| **it >= self.before.end) {
            *offset = *offset + self.length - self.before.len();
        }
    }
}

/// The text without some procedures.
fn blanked<'a>(text: &[u8], procedures: impl Iterator<Item = &'a Procedure>) -> Vec<u8> {
    let mut output = text.to_vec();
    procedures.for_each(|procedure| output[procedure.span.clone()].fill(b' '));
    output
}

fn holds(procedures: &[&Procedure], finding: &Finding) -> bool {
    let later = procedures.partition_point(|it| it.span.end <= finding.span.start);
    procedures.get(later).is_some_and(|it| it.span.contains(&finding.span.start))
}

impl Checked {
    /// The text with no more than it takes to read the procedure at `offset`.
    pub fn focus(&self, text: &[u8], offset: usize) -> Vec<u8> {
        let (own, others): (Vec<_>, Vec<_>) =
            self.layout.procedures.iter().partition(|it| it.span.contains(&offset));
        let is_needed =
            |it: &Procedure| it.is_far_reaching || own.iter().any(|own| own.names.contains(&it.name));
        blanked(text, others.into_iter().filter(|it| !is_needed(it)))
    }

    /// The result for `new`, given that this is the result for `old`. `None` if the edit may bear on the
    /// whole file. `check` checks a text whole, and is called once, so an edit that bears on other procedures
    /// gives `None` too.
    pub fn after_edit(
        &self,
        old: &[u8],
        new: &[u8],
        check: impl FnOnce(Vec<u8>) -> Option<Checked>,
    ) -> Option<Checked> {
        let mut check = Some(check);
        self.updated(old, new, |text| check.take()?(text))
    }

    /// The same, with as many calls of `check` as it takes to reach the procedures that the edit bears on.
    #[doc(hidden)]
    pub fn updated(
        &self,
        old: &[u8],
        new: &[u8],
        mut check: impl FnMut(Vec<u8>) -> Option<Checked>,
    ) -> Option<Checked> {
        let change = Change::between(old, new);
        let lines = line_at(old, change.before.start).start..=line_at(old, change.before.end).end;
        let is_touched = |it: &&Procedure| it.span.start <= *lines.end() && *lines.start() <= it.span.end;
        let (touched, untouched): (Vec<_>, Vec<_>) = self.layout.procedures.iter().partition(is_touched);
        let mut others: Vec<Procedure> = untouched.into_iter().cloned().collect();
        others.iter_mut().for_each(|it| change.shift(&mut it.span));
        // A text with no directive is not parsed at all.
        let with_directive = others.iter().find(|it| it.has_directive);
        // If the edit opens a comment or a block that goes on, the next procedure is no longer found.
        let next = others.iter().find(|it| it.span.start >= change.before.start);
        let witnesses = [with_directive, next].map(|it| Some(it?.span.start));

        // The names whose meaning has changed, and the names that the procedures to be checked mention.
        let mut changed: BTreeSet<Name> = BTreeSet::new();
        let mut named: BTreeSet<Name> = touched.iter().flat_map(|it| it.names.iter().cloned()).collect();
        for _ in 0..MOST_ROUNDS {
            let (users, settled): (Vec<_>, Vec<_>) =
                others.iter().partition(|it| !it.names.is_disjoint(&changed));
            named.extend(users.iter().flat_map(|it| it.names.iter().cloned()));
            let is_needed = |it: &Procedure| {
                it.is_far_reaching || named.contains(&it.name) || witnesses.contains(&Some(it.span.start))
            };
            let left_out: Vec<&Procedure> = settled.iter().copied().filter(|it| !is_needed(it)).collect();
            let part = check(blanked(new, left_out.iter().copied()))?;
            let whole = part.layout.completed(&left_out).filter(|it| it.has_all(&settled))?;
            changed.extend(whole.changes_from(&self.layout)?);
            let checked =
                part.layout.procedures.iter().filter(|it| !settled.iter().any(|other| other.span == it.span));
            named.extend(checked.flat_map(|it| it.names.iter().cloned()));
            let has_more_users = settled.iter().any(|it| !it.names.is_disjoint(&changed));
            if !has_more_users && !left_out.iter().any(|it| named.contains(&it.name)) {
                return Some(Checked {
                    findings: self.merged(&change, &settled, part.findings),
                    layout: whole,
                });
            }
        }
        None
    }

    /// The earlier findings of the `settled` procedures, and the fresh ones of all the rest.
    fn merged(&self, change: &Change, settled: &[&Procedure], mut fresh: Vec<Finding>) -> Vec<Finding> {
        let is_replaced = |finding: &&Finding| change.before.contains(&finding.span.start);
        let mut findings: Vec<Finding> =
            self.findings.iter().filter(|it| !is_replaced(it)).cloned().collect();
        findings.iter_mut().flat_map(Finding::spans_mut).for_each(|span| change.shift(span));
        findings.retain(|finding| holds(settled, finding));
        fresh.retain(|finding| !holds(settled, finding));
        findings.extend(fresh);
        findings.sort_by(Finding::order);
        findings
    }
}
