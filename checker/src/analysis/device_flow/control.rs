//! Choices, loops and jumps, and what is known where their paths meet.

use std::rc::Rc;

use accinst_grammars::program::Name;
use imbl::ordmap::DiffItem;
use rustc_hash::FxHashSet;

use super::extents::Extent;
use super::objects::ObjectId;
use super::state::{Fresh, State};
use super::{FaultKind, Side, Time, Walk};
use crate::analysis::behaviour::{Landing, Repetition, Step, THIS, Term, VariableId};

/// Loops nested deeper than this are run once, not twice.
const DEEPEST_REPEAT: usize = 3;

fn differing<V: PartialEq + Clone>(
    one: &imbl::OrdMap<ObjectId, V>,
    other: &imbl::OrdMap<ObjectId, V>,
) -> Vec<ObjectId> {
    let key = |item| match item {
        DiffItem::Add(&key, _) | DiffItem::Remove(&key, _) | DiffItem::Update { old: (&key, _), .. } => key,
    };
    one.diff(other).map(key).collect()
}

impl<'a> Walk<'_, 'a> {
    /// Keeps what holds on the path of `other` too.
    fn join(&mut self, other: State<'a>) {
        if other.is_dead || self.state.is_dead || self.budget.is_exhausted() {
            return if self.state.is_dead {
                self.state = other
            };
        }
        let (own, mut targets) = (self.state.clone(), Vec::new());
        for id in differing(&own.data, &other.data) {
            let (one, two) = (self.datum_in(&own, id), self.datum_in(&other, id));
            let joined = one.joined(&two);
            if joined.is_lost && one.target != two.target {
                targets.extend(one.target.into_iter().chain(two.target));
            }
            self.state.data.insert(id, Rc::new(joined));
        }
        differing(&own.values, &other.values).into_iter().for_each(|id| self.give_value(id, None));
        differing(&own.queued, &other.queued).iter().for_each(|id| _ = self.state.queued.remove(id));
        for (own, other) in [
            (&mut self.state.with_contents, &other.with_contents),
            (&mut self.state.with_mapping, &other.with_mapping),
        ] {
            if !Rc::ptr_eq(own, other) && !other.is_subset(own) {
                Rc::make_mut(own).union_with(other);
            }
        }
        if !Rc::ptr_eq(&self.state.as_at_start, &other.as_at_start) {
            Rc::make_mut(&mut self.state.as_at_start).intersect_with(&other.as_at_start);
        }
        targets.into_iter().for_each(|target| self.lose(target));
    }

    pub(super) fn jump(&mut self, landing: Landing) {
        self.land(landing);
        let state = self.state.clone();
        self.frame_mut().pending.insert(landing, state);
        self.state.is_dead = true;
    }

    pub(super) fn land(&mut self, landing: Landing) {
        self.frame_mut().pending.remove(&landing).into_iter().for_each(|state| self.join(state));
    }

    pub(super) fn choice(&mut self, arms: &'a [(Term, Vec<Step>)]) {
        let (before, outer_guard) = (self.state.clone(), self.guard);
        let (mut ends, mut has_jumped, mut is_decided) = (Vec::new(), false, false);
        for (condition, steps) in arms {
            let holds = self.number(condition).map(|it| it != 0);
            if holds == Some(true) && ends.is_empty() {
                return self.steps(steps);
            } else if holds != Some(false) {
                let own_guard = self.tick();
                self.guard = own_guard;
                self.steps(steps);
                let has_stopped = steps.iter().any(|it| matches!(it, Step::Stop));
                has_jumped |= self.state.is_dead && !has_stopped || self.guard != own_guard;
                ends.push(std::mem::replace(&mut self.state, before.clone()));
                is_decided = holds.is_some();
            }
            if is_decided {
                break;
            }
        }
        ends.retain(|end| !end.is_dead);
        self.state.is_dead = is_decided;
        ends.iter().for_each(|end| self.join(end.clone()));
        // What follows `if (done) return` is as conditional as an arm.
        self.guard = if has_jumped { self.tick() } else { outer_guard };
        if !self.state.is_dead && !self.budget.is_exhausted() {
            self.keep_conditional_writes(&before, &ends);
            self.keep_smallest_allocations(&before, &ends);
        }
    }

    /// Copies that were alike before a choice may differ after it, if an arm writes and none does anything
    /// else.
    fn keep_conditional_writes(&mut self, before: &State<'a>, ends: &[State<'a>]) {
        let now = self.tick();
        for id in differing(&before.data, &self.state.data) {
            let after: Vec<Fresh> =
                ends.iter().map(|end| self.datum_in(end, id).fresh).filter(|it| *it != Fresh::Both).collect();
            let Some(&first) = after.first().filter(|_| self.datum_in(before, id).fresh == Fresh::Both)
            else {
                continue;
            };
            let are_alike =
                after.iter().all(|it| std::mem::discriminant(it) == std::mem::discriminant(&first));
            if are_alike && self.datum(id).fresh == Fresh::Unknown && self.datum(id).is_mapped() {
                self.change(id, |datum| datum.fresh = first.on_condition(now));
            }
        }
    }

    /// `if (wanted) then; allocate(a(n)); else; allocate(a(1)); end if` may leave `a` with one element.
    fn keep_smallest_allocations(&mut self, before: &State<'a>, ends: &[State<'a>]) {
        let conditional = Some(self.tick());
        for id in differing(&before.data, &self.state.data) {
            let bounds = |end| self.datum_in(end, id).bounds;
            if self.datum_in(before, id).is_allocated() || self.datum(id).bounds.is_some() {
                continue;
            }
            if let Some(smallest) = Extent::smallest(ends.iter().map(bounds)) {
                self.change(id, |datum| datum.bounds = Some(Extent { conditional, ..smallest }));
            }
        }
    }

    /// A loop is taken to run, and its second pass shows what the first leaves for it.
    pub(super) fn repetition(&mut self, repeated: &'a Repetition) {
        let (start, guard, first_transfer) = (self.tick(), self.guard, self.log.transfers.len());
        let (before, first_fault) = (self.state.clone(), self.log.faults.len());
        let is_repeated = self.repeats < DEEPEST_REPEAT && matches!(self.side, Side::Host);
        self.repeats += 1;
        self.pass(repeated, guard);
        let has_changed = || before.data != self.state.data || before.queued != self.state.queued;
        if is_repeated && !self.state.is_dead && has_changed() {
            let (after_first, second_fault) = (self.state.clone(), self.log.faults.len());
            self.pass(repeated, guard);
            self.keep_faults_of_both(start, first_fault, second_fault);
            self.lose_swapped(&after_first);
        }
        self.repeats -= 1;
        self.forget_values(&repeated.changed);
        self.note_repeated_transfers(repeated, start, first_transfer);
    }

    fn pass(&mut self, repeated: &'a Repetition, guard: Time) {
        self.forget_values(&repeated.changed);
        self.steps(&repeated.steps);
        self.guard = guard;
    }

    fn forget_values(&mut self, variables: &[VariableId]) {
        for &variable in variables {
            let slot = self.variable_object(variable);
            let object = self.datum(slot).target.unwrap_or(slot);
            self.objects.family(object).into_iter().for_each(|id| self.forget_value(id));
        }
    }

    /// A condition inside a loop may well keep out of one pass what it lets into the other.
    fn keep_faults_of_both(&mut self, start: Time, first: usize, second: usize) {
        let later = self.log.faults.split_off(second);
        let earlier = self.log.faults.split_off(first);
        let [in_earlier, in_later] =
            [&earlier, &later].map(|it| it.iter().map(|it| it.identity()).collect::<FxHashSet<_>>());
        self.log
            .faults
            .extend(earlier.into_iter().filter(|it| it.guard < start || in_later.contains(&it.identity())));
        self.log
            .faults
            .extend(later.into_iter().filter(|it| it.guard < start && !in_earlier.contains(&it.identity())));
    }

    /// Where pointers that a loop swaps lead afterwards depends on the number of passes.
    fn lose_swapped(&mut self, after_first: &State<'a>) {
        for id in differing(&after_first.data, &self.state.data) {
            let targets =
                [self.datum_in(after_first, id).target, self.datum(id).target].map(|it| it.unwrap_or(id));
            if targets[0] != targets[1] {
                targets.into_iter().for_each(|target| self.lose(target));
            }
        }
    }

    fn note_repeated_transfers(&mut self, repeated: &'a Repetition, start: Time, first: usize) {
        let depth = self.frames.len();
        let is_needless = |transfer: &super::fault::Transfer| {
            let family = || self.objects.holders(transfer.object).chain([transfer.object]);
            transfer.fault.calls.len() >= depth
                && self.objects[transfer.object].born < start
                && family().all(|id| self.objects[id].last_host_use < start)
                && !self.datum(transfer.object).is_lost
        };
        let needless = self.log.transfers[first..].iter().filter(|it| is_needless(it));
        let faults: Vec<_> = needless.map(|it| it.fault.clone()).collect();
        self.log.transfers.truncate(first);
        for fault in faults {
            self.report(super::Fault {
                kind: FaultKind::CopiedEachPass,
                cause: Some(self.spot(&repeated.header)),
                ..fault
            });
        }
    }

    pub(super) fn loop_head(&mut self) {
        self.state.is_dead = false;
        self.forget_locals();
        self.forget_globals(&self.whole.procedures[self.frame().procedure].reach);
        self.wait_for_all();
    }

    pub(super) fn unknown_statement(&mut self) {
        self.forget_locals();
        self.forget_globals(&self.whole.everything);
        self.wait_for_all();
    }

    pub(super) fn forget_locals(&mut self) {
        let mut objects: Vec<ObjectId> = self.frame().objects.values().copied().collect();
        objects.sort_unstable();
        objects.into_iter().for_each(|id| self.forget_contents(id));
    }

    /// Another build may do anything to the variables that it names, and may call the procedures.
    pub(super) fn skipped_text(&mut self, names: &'a [Name]) {
        let (whole, part) = (self.whole, self.part());
        let is_named = |name: &Name| {
            names
                .binary_search(&if part.is_fortran { name.to_ascii_lowercase() } else { name.clone() })
                .is_ok()
        };
        for &id in &whole.procedures[self.frame().procedure].procedure.locals {
            if id == THIS || is_named(&self.variable(id).name) {
                let object = self.variable_object(id);
                self.lose(object);
            }
        }
        for global in whole.globals_among(names).filter(|&id| !whole.globals[id].is_doubtful) {
            let object = self.global_object(global);
            self.lose(object);
        }
        for &callee in names.iter().filter_map(|name| whole.procedures_named.get(name.as_str())).flatten() {
            self.forget_globals(&whole.procedures[callee].reach);
        }
        self.wait_for_all();
    }
}
