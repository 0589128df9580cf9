//! Where a function asks how large its team is while it has none of its own.

use accinst_grammars::Span;
use accinst_grammars::program::{Expr, ExprKind, FunctionKind};

use super::body::Use;
use super::{Body, Mode};

impl Body<'_> {
    /// `n = omp_get_num_threads()` outside any construct, with the place of the call.
    pub(crate) fn serial_team_sizes(&self) -> impl Iterator<Item = (Use<'_>, Span)> {
        let is_seen =
            self.function.kind != FunctionKind::Fragment && !self.landmarks.opaque.any_in(self.extent(0));
        let is_call_of = |expr: &Expr, name: &str| match &expr.without_casts().kind {
            ExprKind::Call(callee, _) => callee.symbol().is_some_and(|id| self.program[id].name == name),
            _ => false,
        };
        let is_outside = |used: &Use| self.sites_around(used.node).next().is_none();
        let has_inquiries = is_seen && self.landmarks.thread_inquiries.any_in(self.extent(0));
        let events = if has_inquiries { self.extent(0) } else { 0..0 };
        // A function that asks for its thread's number expects to be in a team.
        let expects_team = self.uses(events.clone()).filter(is_outside).any(|used| {
            used.value.is_some_and(|value| value.any(&mut |part| is_call_of(part, "omp_get_thread_num")))
        });
        self.uses(events).filter(move |used| !expects_team && used.node == 0).filter_map(move |used| {
            let value = used.value.filter(|value| is_call_of(value, "omp_get_num_threads"))?;
            // Tests and messages only look at it.
            let mut later = self.uses_of(used.symbol, used.at + 1..self.events.len());
            let is_kept = !self.is_own_local(used.symbol)
                || later.any(|it| it.mode != Mode::Write && !it.is_compared && !self.is_printed(&it));
            is_kept.then(|| (used, value.span.clone()))
        })
    }

    fn is_printed(&self, used: &Use) -> bool {
        let text = self.unit.file.source.text();
        let line = text[crate::edits::line_at(text, used.expr.span.start)].to_ascii_lowercase();
        accinst_grammars::words(&line)
            .any(|word| matches!(word, b"print" | b"printf" | b"fprintf" | b"write" | b"cout"))
    }
}
