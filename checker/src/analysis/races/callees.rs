//! Races through calls of procedures that the file defines.

use accinst_grammars::Span;
use accinst_grammars::program::{Expr, ExprKind, Name, Operator, Shape, Storage, SymbolId, SymbolKind};

use super::{Protection, Race, RaceKind};
use crate::analysis::body::Use;
use crate::analysis::{Body, EventKind, NodeId, Site};

/// An update that a function always makes, unprotected, to a static variable or through a parameter.
#[derive(Clone)]
pub(in crate::analysis) struct SharedUpdate {
    symbol: SymbolId,
    parameter: Option<usize>,
    span: Span,
}

impl<'a> Body<'a> {
    fn shared_updates(&self) -> Vec<SharedUpdate> {
        let is_plain = self.constructs.is_empty()
            && !self.function.is_broken
            && !self.events.iter().any(|it| matches!(it.kind, EventKind::Call { .. } | EventKind::Opaque));
        let first_jump = self
            .events
            .iter()
            .position(|it| matches!(it.kind, EventKind::Jump(_)))
            .unwrap_or(self.events.len());
        let update = |used: Use| {
            let symbol = &self.program[used.symbol];
            let is_direct = used.expr.symbol().is_some();
            let is_pointee = matches!(&used.expr.kind, ExprKind::Unary(_, base) if base.symbol().is_some());
            let parameter = self.function.parameters.iter().position(|&it| it == used.symbol);
            let is_through = parameter.is_some()
                && symbol.storage == Storage::Parameter
                && if self.is_fortran() || symbol.is_alias {
                    is_direct && symbol.shape == Shape::Scalar
                } else {
                    is_pointee
                };
            let is_static = symbol.storage == Storage::Static
                && symbol.kind == SymbolKind::Variable
                && !symbol.is_thread_private
                && !symbol.may_be_hidden
                && (is_direct || is_pointee);
            (used.update.is_some()
                && used.node == 0
                && !self.may_be_overloaded(&used)
                && (is_through || is_static))
                .then(|| SharedUpdate { symbol: used.symbol, parameter, span: used.expr.span.clone() })
        };
        if is_plain { self.uses(0..first_jump).filter_map(update).collect() } else { Vec::new() }
    }

    /// The races of the calls that `is_concurrent` admits, which the threads of `team` all make.
    pub(super) fn races_in_callees(
        &self,
        site: Site<'_, 'a>,
        team: NodeId,
        is_concurrent: impl Fn(NodeId) -> bool,
        races: &mut Vec<Race<'a>>,
    ) {
        for at in self.nodes[site.id].events.clone() {
            let (event, unit) = (&self.events[at], self.unit);
            let EventKind::Call { name, arguments } = event.kind else { continue };
            let Some(&Some(callee)) = unit.procedures.get(&Name::from(name)) else {
                continue;
            };
            let updates = unit
                .updates
                .borrow_mut()
                .entry(callee)
                .or_insert_with(|| Body::new(unit, callee).shared_updates())
                .clone();
            if updates.is_empty()
                || !is_concurrent(event.node)
                || self.protection(event.node, at, team) != Protection::None
            {
                continue;
            }
            for update in updates {
                let actual = update.parameter.and_then(|it| arguments.get(it)).map(|it| match &it.kind {
                    ExprKind::Unary(Operator::AddressOf, inner) => &**inner,
                    _ => it,
                });
                let is_shared = |id: SymbolId| {
                    self.is_plain_scalar(id)
                        && !self.program[id].is_thread_private
                        && !self.program[id].may_be_hidden
                        && self.copy_of(event.node, id).is_none_or(|copy| copy.node < team)
                };
                let symbol = if update.parameter.is_some() {
                    actual.and_then(Expr::symbol).filter(|&id| is_shared(id))
                } else {
                    Some(update.symbol)
                };
                let (span, other) = (event.span.clone(), Some(update.span));
                races.extend(symbol.map(|symbol| Race {
                    kind: RaceKind::InCallee,
                    symbol,
                    span,
                    other,
                    is_whole: false,
                    directive: site.directive,
                }));
            }
        }
    }
}
