//! Iterations that may run in any order, whether a directive or the language says so.

use super::guards::Guards;
use super::{MOST_USES, Protection, RaceKind};
use crate::analysis::affine::Frame;
use crate::analysis::body::Use;
use crate::analysis::declared::Arrays;
use crate::analysis::dependence::Relation;
use crate::analysis::{Body, Mode, NodeId};

/// The conditions of this many jumps before a store are weighed. With more, one of them is taken to skip it.
const MOST_JUMPS: usize = 256;

pub(super) struct Iterations<'b, 'a> {
    pub(super) body: &'b Body<'a>,
    /// The construct, or the DO CONCURRENT.
    pub(super) region: NodeId,
    /// The regions of the indices that tell them apart, from the outermost.
    pub(super) loops: Vec<NodeId>,
    pub(super) frame: Frame<'b, 'a>,
    pub(super) arrays: &'b Arrays<'b, 'a>,
}

impl<'a> Iterations<'_, 'a> {
    pub(super) fn guards(&self, used: &Use<'a>) -> Guards<'_, 'a> {
        Guards { frame: &self.frame, region: self.region, node: used.node, symbol: used.symbol }
    }

    /// An access that reaches what another iteration stores. `is_safe` excuses those that the kind of loop
    /// allows.
    pub(super) fn carried<'u>(
        &self,
        write: &Use<'a>,
        uses: &'u [Use<'a>],
        is_safe: impl Fn(&Use<'a>, &RaceKind) -> bool,
    ) -> Option<(&'u Use<'a>, RaceKind)> {
        let body = self.body;
        let mut others = uses.iter().take(MOST_USES).filter(|other| other.mode.is_plain());
        let found = others.find_map(|other| {
            let kind = match self.frame.relate(write, other, &self.loops)? {
                Relation::Carried(distance) => RaceKind::Carried(distance),
                Relation::Own if !write.expr.is_like(other.expr) => {
                    self.leaves_row(write, other).map(|()| RaceKind::NextRow)?
                }
                _ => return None,
            };
            let is_excused = is_safe(other, &kind)
                || self.are_alternatives(write, other)
                || self.may_be_parted_by_tests(write, other)
                || body.protection(other.node, other.at, self.region) != Protection::None;
            (!is_excused).then_some((other, kind))
        });
        found.filter(|_| !self.may_be_skipped(write))
    }

    /// Whether the conditions around two accesses may keep apart the iterations that would meet.
    fn may_be_parted_by_tests(&self, write: &Use<'a>, other: &Use<'a>) -> bool {
        let guards = [self.guards(write), self.guards(other)];
        let meet = match self.loops[..] {
            [index] if guards.iter().any(Guards::vary) => self.frame.meet_under_tests(write, other, index),
            _ => None,
        };
        match meet {
            Some(meet) => !meet,
            None => self.may_fill_edge(write, other) || guards.iter().any(Guards::may_pick_some_iterations),
        }
    }

    /// `if (i % 2) continue;` before the store.
    pub(super) fn may_be_skipped(&self, write: &Use<'a>) -> bool {
        let body = self.body;
        let jumps = body.landmarks.jumps.within(body.extent(self.region).start..write.at);
        let picks = |&at: &usize| {
            Guards { node: body.events[at].node, ..self.guards(write) }.may_pick_some_iterations()
        };
        jumps.len() > MOST_JUMPS || jumps.iter().any(picks)
    }

    /// `if (forward) a[i] = 0; else x = a[i + 1];`, where all iterations take the same arm.
    pub(super) fn are_alternatives(&self, write: &Use<'a>, other: &Use<'a>) -> bool {
        self.body.exclude_each_other(write.node, other.node) && !self.guards(write).vary()
    }

    /// `a[i] = x; if (i < 1) a[i - 1] = x;`. Stores under a test of the index are how halos and edges are
    /// filled.
    fn may_fill_edge(&self, write: &Use<'a>, other: &Use<'a>) -> bool {
        other.mode == Mode::Write && (self.guards(write).vary() || self.guards(other).vary())
    }
}
