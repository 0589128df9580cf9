//! The stores that all threads would make to the same storage, if they called a function at once.

use accinst_grammars::Span;
use accinst_grammars::program::{Expr, ExprKind, Shape, Storage, SymbolKind};
use accinst_grammars::tables::LeafName;

use super::record::Recorder;
use super::{Start, VariableId};
use crate::analysis::body::Use;
use crate::analysis::dependence::subscripts;
use crate::analysis::{Access, EventKind, Mode, NodeId, NodeKind};

impl Recorder<'_, '_> {
    /// Those that every call makes, outside any construct and any lock.
    pub(super) fn stores(&mut self) -> Vec<(VariableId, Span)> {
        let body = self.body;
        let may_tell_threads_apart =
            self.takes_lock || body.landmarks.thread_inquiries.any_in(body.extent(0));
        let events =
            if may_tell_threads_apart || body.function.is_broken { 0..0 } else { 0..self.first_exit };
        // Threads that all store one constant seldom harm each other.
        let is_literal = |used: &Use| {
            !used.is_control && used.value.is_some_and(|it| !it.any(&mut |part| part.symbol().is_some()))
        };
        let assignments = body
            .uses(events.clone())
            .filter(|it| it.mode == Mode::Write && !is_literal(it) && !body.may_be_overloaded(it));
        let restructurings = body.landmarks.calls.within(events).iter().filter_map(|&at| {
            let EventKind::Call { callee, .. } = body.events[at].kind else { return None };
            let container = body.restructured(callee)?;
            Some(Use {
                at,
                node: body.events[at].node,
                access: Access::of(container.root()?, container, Mode::Write),
            })
        });
        let stores: Vec<Use> = assignments
            .chain(restructurings)
            .filter(|it| self.is_unconditional(it.node) && self.is_same_in_all_calls(it))
            .collect();
        let mut stores: Vec<_> = stores
            .iter()
            .filter_map(|used| Some((self.place_of(used)?.variable, used.expr.span.clone())))
            .collect();
        stores.sort_by_key(|(variable, _)| *variable);
        stores.dedup_by_key(|(variable, _)| *variable);
        stores
    }

    pub(super) fn is_unconditional(&self, node: NodeId) -> bool {
        let body = self.body;
        body.conditions(node, 0).next().is_none()
            && body.sites_around(node).all(|site| site.is_acc() && site.directive.is(LeafName::Loop))
            && !body.around(node).any(|id| matches!(body.nodes[id].kind, NodeKind::Hidden))
    }

    /// `total`, `work(i)` in a loop from 1, `*result` or `this%count`.
    fn is_same_in_all_calls(&self, used: &Use) -> bool {
        let (body, symbol) = (self.body, &self.body.program[used.symbol]);
        let is_this = symbol.name == "this" && !body.is_fortran();
        let is_seen = is_this
            || symbol.kind == SymbolKind::Variable && !symbol.may_be_hidden && !symbol.is_thread_private;
        let is_fixed =
            |subscript: &&Expr| matches!(self.start(subscript, used.node), Start::Only(_) | Start::From(_));
        let is_member = used.expr.any(&mut |part| matches!(part.kind, ExprKind::Member(..)));
        let is_pointee = matches!(&used.expr.kind, ExprKind::Unary(_, base) if base.symbol().is_some());
        let is_reached = match symbol.storage {
            _ if is_this => is_member,
            Storage::Static | Storage::Member => true,
            Storage::Parameter if body.is_fortran() || symbol.is_alias => symbol.shape == Shape::Scalar,
            Storage::Parameter => is_pointee || is_member && symbol.shape == Shape::Pointer,
            Storage::Automatic => false,
        };
        is_seen && is_reached && subscripts(used.expr).iter().all(is_fixed)
    }
}
