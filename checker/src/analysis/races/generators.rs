//! Threads that draw random numbers from one generator.

use accinst_grammars::program::{Name, Shape};

use super::Protection;
use crate::analysis::body::Use;
use crate::analysis::{Body, Event, EventKind, Mode, NodeId, Site, is_among, library};

const ENGINES: &str =
    "default_random_engine knuth_b minstd_rand minstd_rand0 mt19937 mt19937_64 ranlux24 ranlux48";

impl<'a> Body<'a> {
    /// The calls in a region of C's generators, outside the constructs inside it, each with its name.
    pub(crate) fn shared_draws(&self, node: NodeId) -> impl Iterator<Item = (&'a str, &Event<'a>)> {
        let calls = if self.is_fortran() { &[] } else { self.landmarks.calls.within(self.extent(node)) };
        calls.iter().map(|&at| &self.events[at]).filter_map(move |event| {
            let EventKind::Call { name, .. } = event.kind else { return None };
            let is_library =
                library::draws_from_one_state(name) && !self.unit.procedures.contains_key(&Name::from(name));
            (is_library && self.sites_around(event.node).all(|site| site.id <= node)).then_some((name, event))
        })
    }
}

impl<'a> Site<'_, 'a> {
    /// Whether it shares out a loop among the threads of a team on the host.
    pub(crate) fn is_shared_loop(self) -> bool {
        let team = self.body.sites_around(self.id).find(|site| site.starts_team());
        self.directive.has("for") && team.is_some_and(|it| !it.is_single_threaded())
    }

    /// An unprotected use, in its loop, of an engine of the C++ library that the team shares.
    pub(crate) fn shared_engine(self) -> Option<Use<'a>> {
        let body = self.body;
        let team = body.sites_around(self.id).find(|site| site.starts_team())?;
        body.uses_in(self.id).find(|used| {
            let symbol = &body.program[used.symbol];
            let is_engine = is_among(ENGINES, symbol.type_name().trim_start_matches("std::"));
            let is_drawn_from =
                used.mode == Mode::Escape && used.expr.symbol().is_some() && symbol.shape == Shape::Scalar;
            is_engine
                && is_drawn_from
                && !symbol.may_be_hidden
                && body.is_shared_in(used, team.id)
                && body.protection(used.node, used.at, self.id) == Protection::None
        })
    }
}
