//! A DO CONCURRENT loop in its place: its indices, its locality specs, and the values that outlive it.

use accinst_grammars::Span;
use accinst_grammars::program::{Expr, Header, Locality, LocalityKind, Loop, Shape, SymbolId};

use super::body::Use;
use super::liveness::FUNCTION;
use super::races::Conflict;
use super::{Body, EventKind, Mode, NodeId, NodeKind};

#[derive(Clone, Copy)]
pub(crate) struct ConcurrentLoop<'b, 'a> {
    pub(crate) body: &'b Body<'a>,
    pub(crate) id: NodeId,
    pub(crate) repeated: &'a Loop,
}

/// DO CONCURRENT, as opposed to FORALL.
pub(super) fn is_do_concurrent(repeated: &Loop) -> bool {
    matches!(repeated.header, Header::Concurrent { is_forall: false, .. })
}

impl<'a> Body<'a> {
    pub(crate) fn concurrent_loop(&self, id: NodeId) -> Option<ConcurrentLoop<'_, 'a>> {
        let repeated = self.repeated(id).filter(|it| is_do_concurrent(it))?;
        Some(ConcurrentLoop { body: self, id, repeated })
    }

    /// Those whose header is understood, outer ones first.
    pub(crate) fn concurrent_loops(&self) -> impl Iterator<Item = ConcurrentLoop<'_, 'a>> {
        (0..self.nodes.len()).filter_map(|id| self.concurrent_loop(id)).filter(|it| it.is_clear())
    }
}

impl<'b, 'a> ConcurrentLoop<'b, 'a> {
    pub(crate) fn conflicts(self) -> impl Iterator<Item = &'b Conflict> {
        let all = self.body.conflicts();
        all[all.partition_point(|it| it.node < self.id)..].iter().take_while(move |it| it.node == self.id)
    }

    pub(crate) fn header(self) -> &'a Span {
        &self.repeated.header_span
    }

    /// Whether no macro may stand for variables in its locality specs.
    fn is_clear(self) -> bool {
        let mut listed = self.repeated.locality.iter().flat_map(|spec| &spec.variables);
        !listed.any(|it| self.body.may_be_macro(it))
    }

    /// The region of each index. Each holds the next.
    pub(super) fn indices(self) -> Vec<NodeId> {
        let is_index = |&id: &NodeId| matches!(self.body.nodes[id].kind, NodeKind::LaterIndex(..));
        std::iter::once(self.id)
            .chain((self.id + 1..self.body.nodes[self.id].end).take_while(is_index))
            .collect()
    }

    /// The region that holds its statements, which lies inside its indices and its mask.
    pub(crate) fn block(self) -> NodeId {
        self.id + self.indices().len() - 1 + usize::from(self.repeated.header.mask().is_some())
    }

    pub(crate) fn spec_of(self, symbol: SymbolId) -> Option<&'a Locality> {
        self.repeated.locality_of(symbol)
    }

    pub(crate) fn specs(self, kind: LocalityKind) -> impl Iterator<Item = &'a Locality> {
        self.repeated.locality.iter().filter(move |spec| spec.kind == kind)
    }

    /// Whether the name is declared inside the loop, by a BLOCK or an ASSOCIATE.
    pub(crate) fn declares(self, symbol: SymbolId) -> bool {
        let body = self.body;
        body.is_declared_in(symbol, self.id)
            || body.nodes[self.id].span.contains(&body.program[symbol].scope.start)
    }

    /// Whether a use is of a variable from outside the loop, and of no copy that it or an inner loop makes.
    pub(crate) fn reaches_outside(self, used: &Use) -> bool {
        !self.declares(used.symbol)
            && self.body.copy_of(used.node, used.symbol).is_none_or(|copy| copy.node < self.id)
    }

    /// Whether an include, an unknown statement or a GO TO may hide what an iteration does first.
    pub(crate) fn has_hidden_flow(self) -> bool {
        let (body, events) = (self.body, self.body.extent(self.id));
        // The heading of an ASSOCIATE is opaque, but it mentions all the variables that it gives other names.
        let is_heading = |&at: &usize| {
            let before = &body.events[at - 1];
            matches!((before.kind, body.nodes[before.node].kind), (EventKind::Enter, NodeKind::Block(_)))
        };
        body.landmarks.labels.any_in(events.clone())
            || !body.landmarks.opaque.within(events).iter().all(is_heading)
    }

    /// The uses of the copy that `local` or `local_init` makes of a variable.
    pub(crate) fn uses_of_copy(self, symbol: SymbolId) -> impl Iterator<Item = Use<'a>> {
        let is_own =
            move |used: &Use| self.body.copy_of(used.node, symbol).is_some_and(|it| it.node == self.id);
        let uses = self.body.uses_of(symbol, self.body.extent(self.block()));
        uses.filter(move |used| used.mode != Mode::Inquire && is_own(used))
    }

    /// Whether the copy is read only to be updated, as in `s = s + a(i)`.
    pub(crate) fn only_accumulates_into(self, symbol: SymbolId) -> bool {
        let count = |mode: Mode| self.uses_of_copy(symbol).filter(|it| it.mode == mode).count();
        let is_read_or_update =
            |it: Use| it.mode == Mode::Read || it.mode == Mode::Write && it.update.is_some();
        self.uses_of_copy(symbol).all(is_read_or_update) && count(Mode::Read) == count(Mode::Write)
    }

    /// The use that is sure to read next what the loop leaves in a variable.
    pub(crate) fn next_read(self, symbol: SymbolId) -> Option<Use<'a>> {
        let body = self.body;
        let end = body.extent(self.id).end;
        let is_same_variable = |used: &Use| {
            body.copy_of(used.node, symbol).is_none_or(|it| it.node < self.id && body.holds(it.node, self.id))
        };
        let mut later = body.uses_of(symbol, end..body.events.len());
        let next = later.find(|used| used.mode != Mode::Inquire && is_same_variable(used))?;
        let marks = &body.landmarks;
        let is_out_of_reach = body.is_unshared_local(symbol) && !body.function.is_host;
        let may_be_set_between = marks.opaque.any_in(end..next.at)
            || marks.labels.any_in(end..next.at)
            || !is_out_of_reach && marks.calls.any_in(end..next.at)
            || body.aliased.contains(&symbol);
        // `do k = 1, n; if (k > 1) x = t; t = f(k); end do` reads only what it has stored itself.
        let may_wait_for_later_store = || {
            let rounds = body.around(next.node).take_while(|&id| !body.holds(id, self.id));
            rounds.filter(|&id| body.repeated(id).is_some()).last().is_some_and(|outermost| {
                body.conditions(next.node, outermost).next().is_some()
                    && body.changes_of(symbol, body.extent(outermost)).next().is_some()
            })
        };
        let is_reached = !body.exclude_each_other(self.id, next.node) && !self.is_left_before(next.at);
        (next.mode == Mode::Read && is_reached && !may_be_set_between && !may_wait_for_later_store())
            .then_some(next)
    }

    /// Whether a jump follows the loop in its own block, as a RETURN at the end of an arm does.
    fn is_left_before(self, at: usize) -> bool {
        let body = self.body;
        let jumps = body.landmarks.jumps.within(body.extent(self.id).end..at);
        jumps.iter().any(|&jump| body.holds(body.events[jump].node, self.id))
    }

    /// Whether a scalar is `intent(out)`, and the loop is the last thing that may give it a value.
    pub(crate) fn gives_result(self, symbol: SymbolId) -> bool {
        let (body, declared) = (self.body, &self.body.program[symbol]);
        let rest = body.extent(self.id).end..body.extent(FUNCTION).end;
        declared.is_output
            && declared.shape == Shape::Scalar
            && !(body.function.is_host && body.landmarks.calls.any_in(rest.clone()))
            && !body.landmarks.opaque.any_in(rest.clone())
            && body.changes_of(symbol, rest).next().is_none()
    }

    /// The variables of its specs of one kind, each with its spec and its place there.
    pub(crate) fn listed(
        self,
        kind: LocalityKind,
    ) -> impl Iterator<Item = (SymbolId, &'a Locality, &'a Expr)> {
        self.specs(kind)
            .flat_map(|spec| spec.variables.iter().filter_map(move |it| Some((it.symbol()?, spec, it))))
    }
}
