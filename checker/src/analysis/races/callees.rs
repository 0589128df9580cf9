//! Races through calls of procedures that the file defines.

use accinst_grammars::Span;
use accinst_grammars::program::{
    Expr, ExprKind, Jump, Name, Operator, Shape, StatementKind, Storage, SymbolId, SymbolKind,
};

use super::{MOST_USES, Protection, Race, RaceKind, extreme};
use crate::analysis::body::Use;
use crate::analysis::{Body, EventKind, NodeId, Site, library};

/// What a function does to the state that threads share.
#[derive(Clone)]
pub(in crate::analysis) enum SharedUpdate {
    /// An update that it always makes, unprotected, to a static variable or through a parameter.
    Unprotected { symbol: SymbolId, parameter: Option<usize>, span: Span },
    /// It may take or release a lock, or wait for another thread.
    Synchronising,
}

impl<'a> Body<'a> {
    fn updates_of(&self, callee: usize) -> Vec<SharedUpdate> {
        let summarise = || {
            let body = Body::new(self.unit, callee);
            let mut updates = body.unprotected_updates();
            updates.extend(body.may_synchronise().then_some(SharedUpdate::Synchronising));
            updates
        };
        self.unit.updates.borrow_mut().entry(callee).or_insert_with(summarise).clone()
    }

    pub(super) fn callee_may_synchronise(&self, callee: usize) -> bool {
        self.updates_of(callee).iter().any(|update| matches!(update, SharedUpdate::Synchronising))
    }

    /// The reduction that does what `x = function(x, y)` does.
    pub(super) fn operator_of_function(&self, function: SymbolId) -> Option<&'static str> {
        let name = &self.program[function].name;
        let Some(&own) = self.unit.procedures.get(name) else { return library::reduction_operator(name) };
        // `int larger(int a, int b) { return a > b ? a : b; }`
        let definition = &self.program.functions[own?];
        let ([only], &[a, b]) = (&definition.body[..], &definition.parameters[..]) else { return None };
        let StatementKind::Jump(Jump::Return(Some(value))) = &only.kind else { return None };
        let ExprKind::Conditional(parts) = &value.kind else { return None };
        let [test, chosen, other] = &parts[..] else { return None };
        let choices = [chosen.symbol()?, other.symbol()?];
        extreme(test, chosen, other).filter(|_| choices == [a, b] || choices == [b, a])
    }

    fn unprotected_updates(&self) -> Vec<SharedUpdate> {
        let may_protect = !self.constructs.is_empty() || self.has_unknown_effects(0) || self.has_bare_guard();
        let is_plain = !may_protect && !self.function.is_broken;
        let first_jump = self.landmarks.jumps.first_in(self.extent(0)).unwrap_or(self.events.len());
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
                .then(|| SharedUpdate::Unprotected {
                    symbol: used.symbol,
                    parameter,
                    span: used.expr.span.clone(),
                })
        };
        let plain_events = if is_plain { 0..first_jump } else { 0..0 };
        self.uses(plain_events).filter_map(update).take(MOST_USES).collect()
    }

    /// The arguments that the call at an event always updates, each with the place of the update.
    pub(super) fn arguments_updated_by(&self, at: usize) -> Vec<(&'a Expr, Span)> {
        let EventKind::Call { name, arguments, .. } = self.events[at].kind else { return Vec::new() };
        let Some(callee) = self.unit.only_procedure(name) else { return Vec::new() };
        let updated = |update| match update {
            SharedUpdate::Unprotected { parameter, span, .. } => Some((arguments.get(parameter?)?, span)),
            SharedUpdate::Synchronising => None,
        };
        self.updates_of(callee).into_iter().filter_map(updated).collect()
    }

    /// The races of the calls that `is_concurrent` admits, which the threads of `team` all make.
    pub(super) fn races_in_callees(
        &self,
        site: Site<'_, 'a>,
        team: NodeId,
        is_concurrent: impl Fn(NodeId) -> bool,
        races: &mut Vec<Race<'a>>,
    ) {
        for &at in self.landmarks.calls.within(self.extent(site.id)) {
            let (event, unit) = (&self.events[at], self.unit);
            let EventKind::Call { name, arguments, .. } = event.kind else { continue };
            let Some(&Some(callee)) = unit.procedures.get(&Name::from(name)) else {
                continue;
            };
            let mut updates = self.updates_of(callee);
            updates.retain(|update| matches!(update, SharedUpdate::Unprotected { .. }));
            if updates.is_empty()
                || !is_concurrent(event.node)
                || self.protection(event.node, at, team) != Protection::None
            {
                continue;
            }
            for update in updates {
                let SharedUpdate::Unprotected { symbol, parameter, span } = update else { continue };
                let actual = parameter.and_then(|it| arguments.get(it)).map(|it| match &it.kind {
                    ExprKind::Unary(Operator::AddressOf, inner) => &**inner,
                    _ => it,
                });
                let is_shared = |id: SymbolId| {
                    self.is_plain_scalar(id)
                        && !self.program[id].is_thread_private
                        && !self.program[id].may_be_hidden
                        && self.copy_of(event.node, id).is_none_or(|copy| copy.node < team)
                };
                let symbol = if parameter.is_some() {
                    actual.and_then(Expr::symbol).filter(|&id| is_shared(id))
                } else {
                    Some(symbol)
                };
                let (span, other) = (event.span.clone(), Some(span));
                races.extend(symbol.map(|symbol| Race {
                    kind: RaceKind::InCallee,
                    symbol,
                    span,
                    other,
                    is_whole: false,
                    construct: site.id,
                    directive: site.directive,
                }));
            }
        }
    }
}
