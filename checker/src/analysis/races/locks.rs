//! What may order threads without a construct that says so: locks, flags, and calls that may hold either.

use std::ops::Range;

use accinst_grammars::Language;
use accinst_grammars::program::{Expr, ExprKind, Header, Name, Symbol, SymbolId, Type};

use super::containers::is_container;
use crate::analysis::index::Positions;
use crate::analysis::{Body, Event, EventKind, Mode, NodeId, library};

const GUARD_TYPES: [&str; 4] = ["lock_guard", "scoped_lock", "shared_lock", "unique_lock"];

/// The events of one function that bear on this.
pub(in crate::analysis) struct Synchronisation {
    /// `omp_set_lock(&l)`, `std::scoped_lock held{m};`, and text that is not understood.
    locks: Positions,
    /// The calls that neither a library's name nor a definition in the file shows to be free of it.
    calls: Positions,
    /// `auto guard = enter();`, whose destructor is a call that the text does not show.
    guards: Positions,
    /// The event before each `Guard held;`.
    bare_guards: Positions,
    /// `flush` and `task_iteration`.
    flushes: Positions,
    atomics: Positions,
}

impl<'a> Body<'a> {
    fn synchronisation(&self) -> &Synchronisation {
        self.synchronisation.get_or_init(|| Synchronisation {
            locks: self.positions(|event| may_take_lock(event) || self.constructs_object(event)),
            calls: self.positions(|event| self.is_synchronising_call(event)),
            guards: self.positions(|event| self.may_declare_guard(event)),
            bare_guards: self.bare_guards().collect(),
            flushes: self.positions(|event| self.enters_any(event, &["flush", "task_iteration"])),
            atomics: self.positions(|event| self.enters_any(event, &["atomic"])),
        })
    }

    /// Whether a lock that is taken inside `region` may be held at an event.
    pub(super) fn may_hold_lock(&self, at: usize, region: NodeId) -> bool {
        let (found, events) = (self.synchronisation(), self.extent(region));
        let (before, after) = (events.start..at, at + 1..events.end);
        if found.locks.any_in(before.clone()) || found.bare_guards.any_in(before.clone()) {
            return true;
        }
        // `enter(); sum += x; leave();`. With nothing to give it back, a call cannot have taken a lock.
        let calls = found.calls.within(before);
        let Some((&first, &last)) = calls.first().zip(calls.last()) else { return false };
        [&found.calls, &found.locks, &found.flushes, &found.atomics].iter().any(|it| it.any_in(after.clone()))
            || found.guards.any_in(first..at)
            || [first, last].into_iter().any(|call| self.resets_argument(call, after.clone()))
    }

    /// `busy = 0` after `acquire(&busy)`.
    fn resets_argument(&self, call: usize, later: Range<usize>) -> bool {
        let EventKind::Call { arguments, .. } = self.events[call].kind else { return false };
        let is_reset = |id: SymbolId| {
            let next = self.changes_of(id, later.clone()).next().and_then(|change| change.value);
            next.is_some_and(|value| matches!(value.kind, ExprKind::Integer(_) | ExprKind::Literal))
        };
        arguments.iter().any(|argument| argument.any(&mut |part| part.symbol().is_some_and(is_reset)))
    }

    /// Whether it takes a lock anywhere, by a library's routine, a method or a guard object.
    pub(in crate::analysis) fn takes_any_lock(&self) -> bool {
        self.has_bare_guard()
            || self.events.iter().any(|event| match event.kind {
                EventKind::Call { name, callee, .. } => {
                    library::takes_lock(name) || is_locking_method(callee)
                }
                EventKind::Access(access) => {
                    // `Guard held(m);` is text that is not understood.
                    let may_be_guard = access.mode == Mode::Mention && self.program.language == Language::Cpp;
                    has_guard_type(&self.program[access.symbol])
                        || may_be_guard
                        || self.constructs_object(event)
                }
                _ => false,
            })
    }

    pub(super) fn has_synchronising_call(&self, events: Range<usize>) -> bool {
        self.synchronisation().calls.any_in(events)
    }

    /// Whether the first thing that may take a lock is `omp_set_lock`, whose locks belong to one team.
    pub(super) fn takes_team_lock(&self, events: Range<usize>) -> bool {
        let first = self.synchronisation().locks.first_in(events).map(|at| self.events[at].kind);
        matches!(first, Some(EventKind::Call { name: "omp_set_lock" | "omp_set_nest_lock", .. }))
    }

    pub(super) fn has_flush(&self, region: NodeId) -> bool {
        self.synchronisation().flushes.any_in(self.extent(region))
    }

    /// Whether a call of this function may take a lock, or wait for another thread. Its own callees are not
    /// looked into, and any directive counts: after an edit, `recheck` relies on callers learning no more.
    pub(super) fn may_synchronise(&self) -> bool {
        let is_sign = |event: &Event| match event.kind {
            EventKind::Call { name, .. } => !library::never_synchronises(name),
            _ => may_take_lock(event) || self.may_spin(event),
        };
        let is_all_seen = !self.function.is_broken && !self.function.is_interface;
        !is_all_seen
            || !self.constructs.is_empty()
            || self.has_bare_guard()
            || self.events.iter().any(is_sign)
    }

    fn is_synchronising_call(&self, event: &Event) -> bool {
        let EventKind::Call { name, callee, .. } = event.kind else { return false };
        if self.is_container_method(callee) {
            return false;
        }
        match self.unit.procedures.get(&Name::from(name)) {
            Some(&Some(callee)) => self.callee_may_synchronise(callee),
            // Several functions have the name.
            Some(None) => true,
            None => !library::never_synchronises(name),
        }
    }

    fn enters_any(&self, event: &Event, leaves: &[&str]) -> bool {
        matches!(event.kind, EventKind::Enter)
            && self.site(event.node).is_some_and(|site| site.directive.has_any(leaves))
    }

    /// `while (*flag) {}`, or a loop with no test, which may wait for another thread's store.
    fn may_spin(&self, event: &Event) -> bool {
        let may_be_shared =
            |part: &Expr| part.symbol().is_some_and(|id| !self.is_own_local(id) || self.is_pointer(id));
        match self
            .repeated(event.node)
            .filter(|_| matches!(event.kind, EventKind::Enter))
            .map(|it| &it.header)
        {
            Some(Header::While(None) | Header::For { test: None, .. }) => true,
            Some(Header::While(Some(test)) | Header::Unknown(test)) => {
                self.program.constant(test).is_some() || test.any(&mut { may_be_shared })
            }
            _ => false,
        }
    }

    /// `Guard held{m};`, whose constructor may take a lock.
    fn constructs_object(&self, event: &Event) -> bool {
        let EventKind::Access(access) = event.kind else { return false };
        let symbol = &self.program[access.symbol];
        self.may_declare_guard(event)
            && access.value.is_some_and(|value| matches!(value.kind, ExprKind::List(_)))
            && !is_container(symbol)
    }

    pub(super) fn has_bare_guard(&self) -> bool {
        self.bare_guards().next().is_some()
    }

    /// `std::unique_lock<std::mutex> held;`, or an object that nothing but its destructor uses.
    fn bare_guards(&self) -> impl Iterator<Item = usize> {
        let is_guard = |id: SymbolId| {
            let is_unused = || self.uses_of(id, self.extent(0)).next().is_none();
            has_guard_type(&self.program[id]) || self.may_have_destructor(id) && is_unused()
        };
        self.landmarks.bare_declarations.iter().filter(move |(_, id)| is_guard(*id)).map(|(at, _)| *at)
    }

    fn may_declare_guard(&self, event: &Event) -> bool {
        let EventKind::Access(access) = event.kind else { return false };
        self.program.language == Language::Cpp
            && access.expr.root().is_none()
            && matches!(self.program[access.symbol].element, Type::Record | Type::Unknown)
    }
}

fn has_guard_type(symbol: &Symbol) -> bool {
    GUARD_TYPES.contains(&symbol.type_name().trim_start_matches("std::"))
}

fn may_take_lock(event: &Event) -> bool {
    match event.kind {
        EventKind::Call { name, .. } => library::takes_lock(name),
        EventKind::Access(access) => access.mode == Mode::Mention,
        EventKind::Opaque => true,
        _ => false,
    }
}

fn is_locking_method(callee: &Expr) -> bool {
    matches!(&callee.kind, ExprKind::Member(_, method) if method == "lock" || method == "try_lock")
}
