//! What data clauses do.

use accinst_grammars::program::{Clause, Directive, Expr, ExprKind, Storage, SymbolId};
use accinst_grammars::tables::{ClauseName, LeafName};
use accinst_grammars::{Association, Span};

use super::{Datum, DeviceFaultKind, Flow, Fresh, Group, key};
use crate::analysis::dependence::subscripts;
use crate::analysis::{Movement, Site, movement};

impl<'a> Flow<'_, 'a> {
    pub(super) fn each_item(
        &mut self,
        site: Site<'_, 'a>,
        act: fn(&mut Self, Site<'_, 'a>, &'a Clause, Movement, SymbolId, &Span, &mut Datum<'a>),
    ) {
        for clause in &site.directive.clauses {
            let Some(movement) = movement(site.directive, clause) else { continue };
            for (symbol, expr) in clause.variables() {
                let key = key(symbol, expr);
                let mut datum = self.data.get(&key).unwrap_or_default();
                self.forget(Group::KnownOf(symbol));
                let is_named_twice = site
                    .clauses_naming(symbol)
                    .filter(|it| crate::analysis::movement(site.directive, it).is_some())
                    .nth(1)
                    .is_some();
                // `copy(p)` maps the pointer, and not what it points at.
                let is_pointer_alone =
                    self.body.is_pointer(symbol) && expr.symbol().is_some() && !movement.needs_present;
                if movement.is_address
                    || is_named_twice
                    || self.is_partial(site.directive, expr)
                    || clause.has_modifier("mapper")
                    || is_pointer_alone
                {
                    datum = Datum::lost();
                } else if !datum.is_lost {
                    act(self, site, clause, movement, symbol, &expr.span, &mut datum);
                }
                self.data.insert(key, datum);
            }
        }
    }

    /// Whether a list item starts somewhere inside its array, as the pieces of a pipeline do.
    fn is_partial(&self, directive: &Directive, item: &Expr) -> bool {
        use ExprKind::Section;
        let is_update = directive.is(LeafName::Update) || directive.is(LeafName::TargetUpdate);
        !(is_update && !directive.has_clause(ClauseName::Async) && !directive.has_clause(ClauseName::Nowait))
            && subscripts(item).iter().any(|subscript| match &subscript.kind {
                Section(parts) => {
                    parts.len() > 1 && self.body.program.constant(&parts[0]).is_none_or(|start| start > 1)
                }
                _ => true,
            })
    }

    pub(super) fn after_shutdown(&mut self, symbol: SymbolId, span: &Span, datum: &mut Datum<'a>) {
        if let Some(shutdown) = datum.shutdown.take() {
            self.fault(DeviceFaultKind::AfterShutdown, symbol, span, shutdown);
            datum.is_lost = true;
        }
    }

    pub(super) fn enter(
        &mut self,
        _: Site<'_, 'a>,
        clause: &'a Clause,
        movement: Movement,
        symbol: SymbolId,
        span: &Span,
        datum: &mut Datum<'a>,
    ) {
        if movement.needs_present {
            self.after_shutdown(symbol, span, datum);
            datum.is_held_outside |= datum.depth == 0;
        } else if !datum.is_mapped() || movement.is_always && movement.to_device {
            datum.shutdown = None;
            datum.fresh = match () {
                _ if movement.to_device => Fresh::Both,
                _ if movement.is_zeroed
                    || self.may_be_held(clause, symbol)
                    || self.body.unit.declared_on_device.contains(&symbol) =>
                {
                    Fresh::Unknown
                }
                _ => Fresh::Unfilled(clause.span.clone()),
            };
        }
        datum.depth += 1;
    }

    /// Whether the code counts on a caller having put the data on the device.
    fn may_be_held(&self, clause: &Clause, symbol: SymbolId) -> bool {
        let declared = &self.body.program[symbol];
        let says_so = clause.spec.is_some_and(|spec| spec.stands_for.is_some());
        match declared.storage {
            Storage::Automatic if !declared.may_be_hidden => declared.is_alias,
            Storage::Parameter => says_so,
            _ => says_so || clause.has_modifier("alloc"),
        }
    }

    pub(super) fn exit(
        &mut self,
        site: Site<'_, 'a>,
        clause: &'a Clause,
        movement: Movement,
        symbol: SymbolId,
        span: &Span,
        datum: &mut Datum<'a>,
    ) {
        if movement.to_host {
            self.after_shutdown(symbol, span, datum);
        }
        let is_final = site.directive.has_clause(ClauseName::Finalize) || clause.has_modifier("delete");
        let was_mapped_here = datum.depth > 0;
        datum.depth = if is_final { 0 } else { datum.depth.saturating_sub(1) };
        let is_unstructured = site.directive.association() == Association::Standalone;
        datum.is_held_outside &= !is_unstructured;
        let is_gone = !datum.is_mapped();
        if movement.to_host && (is_gone || movement.is_always) {
            if site.is_compute() {
                datum.queued.iter_mut().for_each(|queued| queued.writes_host = true);
            } else {
                self.enqueue(site, symbol, span, datum, [false, true, false]);
            }
            datum.fresh = Fresh::Unknown;
        } else if is_gone {
            datum.fresh = match datum.fresh {
                Fresh::OnDevice(write) if was_mapped_here => {
                    Fresh::Discarded(write, Some(clause.span.clone()))
                }
                _ => Fresh::Unknown,
            };
        }
    }

    pub(super) fn update(
        &mut self,
        site: Site<'_, 'a>,
        _: &'a Clause,
        movement: Movement,
        symbol: SymbolId,
        span: &Span,
        datum: &mut Datum<'a>,
    ) {
        if site.directive.has_clause(ClauseName::IfPresent) || !site.is_acc() && !datum.is_mapped() {
            datum.shutdown = None;
        } else {
            self.after_shutdown(symbol, span, datum);
            datum.is_held_outside |= datum.depth == 0;
        }
        self.enqueue(site, symbol, span, datum, [movement.to_device, movement.to_host, movement.to_device]);
        datum.fresh = Fresh::Both;
    }
}
