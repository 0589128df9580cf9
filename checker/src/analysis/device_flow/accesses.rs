//! What reads and writes do, on the host and in a kernel.

use accinst_grammars::program::{Expr, Storage, SymbolKind};
use accinst_grammars::tables::ClauseName;

use super::{DeviceFaultKind, Flow, Fresh, Group, Reach, key};
use crate::analysis::body::Use;
use crate::analysis::dependence::subscripts;
use crate::analysis::{Attribute, EventKind, Mode, Reason, Site};

impl<'a> Flow<'_, 'a> {
    /// Whether the subscripts suggest that two accesses are to different parts of an array.
    fn are_apart(&self, one: &Use, other_at: usize) -> bool {
        let body = self.body;
        let Some(other) = body.uses(other_at..other_at + 1).next() else { return false };
        let start = |used: &Use, subscript: &Expr| {
            let counted = body
                .around(used.node)
                .filter_map(|id| body.counted(id))
                .find(|it| subscript.symbol() == Some(it.index));
            counted.map(|it| (body.program.constant(it.first).filter(|_| it.step > 0), it.step < 0))
        };
        subscripts(one.expr).into_iter().zip(subscripts(other.expr)).any(|(a, b)| {
            match ((body.program.constant(a), start(one, a)), (body.program.constant(b), start(&other, b))) {
                ((Some(a), _), (Some(b), _)) => a != b,
                ((Some(fixed), _), (_, Some((Some(first), _))))
                | ((_, Some((Some(first), _))), (Some(fixed), _)) => fixed < first,
                ((_, Some((None, false))), _) | (_, (_, Some((None, false)))) => true,
                _ => false,
            }
        })
    }

    /// Whether the host only compares what the device always sets to a constant. That asks if memory is
    /// shared.
    fn is_probe(&self, read: &Use, write: usize) -> bool {
        let body = self.body;
        let is_constant = |write: Use| {
            write.value.is_some_and(|value| {
                !value.any(&mut |it| {
                    it.symbol().is_some_and(|id| body.program[id].kind == SymbolKind::Variable)
                })
            }) && body
                .sites_around(write.node)
                .find(|site| site.is_compute())
                .is_some_and(|site| body.conditions(write.node, site.id).next().is_none())
        };
        read.is_compared && body.uses(write..write + 1).any(is_constant)
    }

    /// What a function of C's library does to the memory that it is handed.
    fn library_effect(&self, used: &Use) -> Option<Mode> {
        let body = self.body;
        let call = body.landmarks.calls.first_in(used.at..body.events.len())?;
        let EventKind::Call { name, arguments, .. } = body.events[call].kind else { return None };
        match (name, arguments.iter().position(|it| std::ptr::eq(it.without_casts(), used.expr))?) {
            ("memset" | "memcpy" | "memmove" | "fread", 0) => Some(Mode::Write),
            ("memcpy" | "memmove", 1) | ("fwrite", 0) => Some(Mode::Read),
            _ => None,
        }
    }

    pub(super) fn host_access(&mut self, mut used: Use<'a>) {
        let effect = (used.mode == Mode::Escape && !self.body.is_fortran())
            .then(|| self.library_effect(&used))
            .flatten();
        used.access.mode = effect.unwrap_or(used.mode);
        let is_pointer_itself =
            effect.is_none() && self.body.is_pointer(used.symbol) && used.expr.children().next().is_none();
        if used.mode == Mode::Inquire {
            return;
        }
        if !used.mode.is_plain() || is_pointer_itself {
            return self.forget(Group::KnownOf(used.symbol));
        }
        let key = key(used.symbol, used.expr);
        let Some(mut datum) = self.data.get(&key) else {
            if used.mode == Mode::Write {
                self.forget(Group::KnownOf(used.symbol));
            }
            return;
        };
        let span = &used.expr.span;
        if let Some(queued) =
            datum.queued.take_if(|it| it.writes_host || it.reads_host && used.mode == Mode::Write)
        {
            self.fault(DeviceFaultKind::StillQueued, used.symbol, span, queued.clause);
        }
        match (used.mode, &datum.fresh) {
            (Mode::Read, Fresh::OnDevice(write) | Fresh::Discarded(write, _))
                if self.is_probe(&used, *write) =>
            {
                self.has_probe = true
            }
            (Mode::Read, &Fresh::OnDevice(write)) if !self.are_apart(&used, write) => {
                self.fault(DeviceFaultKind::StaleOnHost, used.symbol, span, self.body.events[write].span);
            }
            (Mode::Read, Fresh::Discarded(write, clause)) if !self.are_apart(&used, *write) => {
                self.fault(
                    DeviceFaultKind::NotCopiedBack(clause.clone()),
                    used.symbol,
                    span,
                    self.body.events[*write].span,
                );
            }
            (Mode::Read, _) => {}
            (_, Fresh::OnDevice(_) | Fresh::Discarded(..)) => datum.fresh = Fresh::Unknown,
            _ if datum.is_mapped() => datum.fresh = Fresh::OnHost(used.at),
            _ => {}
        }
        self.data.insert(key, datum);
    }

    pub(super) fn kernel(&mut self, site: Site<'_, 'a>) {
        let body = self.body;
        let mut uses: Vec<Use> = body.uses_in(site.id).filter(|used| used.mode != Mode::Inquire).collect();
        uses.sort_by_cached_key(|used| key(used.symbol, used.expr));
        for group in uses.chunk_by(|a, b| key(a.symbol, a.expr) == key(b.symbol, b.expr)) {
            let symbol = group[0].symbol;
            let copy = |used: &Use| body.copy_reached(used).filter(|copy| copy.node >= site.id);
            if let Some(write) = group.iter().rfind(|it| {
                it.mode == Mode::Write && copy(it).is_some_and(|it| matches!(it.reason, Reason::Scalar))
            }) {
                let is_result = !write.is_control
                    && !write.is_result
                    && !body.is_index_in(symbol, site.id)
                    && body.program[symbol].storage != Storage::Static;
                let is_temporary =
                    group.iter().skip_while(|it| it.mode != Mode::Write).any(|it| it.mode == Mode::Read);
                let fresh = if is_result && !is_temporary && (write.update.is_none() || !site.is_acc()) {
                    Fresh::Discarded(write.at, None)
                } else {
                    Fresh::Unknown
                };
                self.data.change(key(symbol, write.expr), |datum| datum.fresh = fresh);
            }
            let is_original = |used: &&Use| {
                copy(used).is_none_or(|it| it.attribute == Attribute::Reduction && used.is_result)
            };
            let on_device: Vec<&Use> = group.iter().filter(is_original).collect();
            if !on_device.is_empty() {
                self.device_uses(site, &on_device);
            }
        }
        if body.has_unknown_effects(site.id) {
            self.forget(Group::Known(Reach::Static));
        }
    }

    /// All that one kernel does to one variable.
    fn device_uses(&mut self, site: Site<'_, 'a>, uses: &[&Use<'a>]) {
        let (first, symbol) = (uses[0], uses[0].symbol);
        let key = key(symbol, first.expr);
        let mut datum = self.data.get(&key).unwrap_or_default();
        if uses.iter().any(|used| used.mode.may_write()) {
            self.forget(Group::KnownOf(symbol));
        }
        if !datum.is_lost {
            if site.directive.keyword(ClauseName::Default) == Some("present")
                || self.body.is_pointer(symbol)
                || site.sees_mapped(symbol)
            {
                self.after_shutdown(symbol, &first.expr.span, &mut datum);
            }
            let write = uses.iter().rfind(|used| used.mode == Mode::Write);
            let may_come_later = self.body.conditions(first.node, site.id).next().is_some()
                && uses.iter().any(|it| it.mode.may_write());
            match datum.fresh.clone() {
                _ if first.mode != Mode::Read || may_come_later || !datum.is_mapped() => {}
                Fresh::OnHost(write) => {
                    if let Some(read) = uses
                        .iter()
                        .take_while(|it| it.mode == Mode::Read)
                        .find(|it| !self.are_apart(it, write))
                    {
                        self.fault(
                            DeviceFaultKind::StaleOnDevice,
                            symbol,
                            &read.expr.span,
                            self.body.events[write].span,
                        );
                    }
                }
                Fresh::Unfilled(clause) => {
                    self.fault(DeviceFaultKind::NotCopiedIn, symbol, &first.expr.span, &clause)
                }
                _ => {}
            }
            // What no clause here maps is copied back at the end. If a caller holds it, a read is no better
            // off.
            let comes_back = !datum.is_mapped() && write.is_some();
            self.enqueue(site, symbol, &first.expr.span, &mut datum, [write.is_some(), comes_back, false]);
            datum.fresh = match (write, &datum.fresh) {
                _ if uses.iter().any(|used| !used.mode.is_plain()) || !datum.is_mapped() => Fresh::Unknown,
                (Some(_), Fresh::OnHost(_)) => Fresh::Unknown,
                (Some(write), _) => Fresh::OnDevice(write.at),
                (None, fresh) => fresh.clone(),
            };
        }
        self.data.insert(key, datum);
    }
}
