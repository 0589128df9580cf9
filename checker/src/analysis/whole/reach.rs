//! What a call can get at, for when it is not followed step by step.

use fixedbitset::FixedBitSet;

use super::{Callee, FileId, GlobalId, ProcedureId, Whole};
use crate::analysis::behaviour::Step;
use crate::analysis::library;

/// Only recursion needs more than one round. If this many do not settle it, any call may reach anything.
const MOST_ROUNDS: usize = 24;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Reach {
    /// The globals that it names.
    pub(crate) touched: FixedBitSet,
    /// Those of them that it may map, allocate, point elsewhere or pass on.
    pub(crate) moved: FixedBitSet,
    /// Whether it has directives for a device, or calls of a device's runtime.
    pub(crate) uses_device: bool,
    /// Whether some of those directives are of the model that is followed.
    pub(crate) has_own_directives: bool,
    /// Whether it allocates, frees or assigns pointers.
    pub(crate) moves_storage: bool,
    pub(crate) takes_lock: bool,
    /// Whether a C++ object ends in it.
    pub(crate) destroys: bool,
    /// Whether it makes a call that may lead anywhere.
    pub(crate) is_open: bool,
}

impl Reach {
    pub(crate) fn may_repoint(&self) -> bool {
        self.moves_storage || self.is_open
    }

    fn add(&mut self, other: &Reach) {
        self.touched.union_with(&other.touched);
        self.moved.union_with(&other.moved);
        self.uses_device |= other.uses_device;
        self.has_own_directives |= other.has_own_directives;
        self.moves_storage |= other.moves_storage;
        self.takes_lock |= other.takes_lock;
        self.destroys |= other.destroys;
        self.is_open |= other.is_open;
    }
}

impl Whole<'_> {
    pub(super) fn find_reach(&mut self) {
        for id in 0..self.procedures.len() {
            self.procedures[id].reach = self.own_reach(id);
        }
        let order = self.callees_first();
        let has_settled = (0..MOST_ROUNDS).any(|_| !self.spread_reach(&order));
        if !has_settled {
            for reach in self.procedures.iter_mut().map(|it| &mut it.reach) {
                (reach.is_open, reach.takes_lock) = (true, true);
            }
        }
        let mut all = FixedBitSet::with_capacity(self.tracked_globals());
        all.insert_range(..);
        self.everything = Reach {
            touched: all.clone(),
            moved: all,
            uses_device: true,
            has_own_directives: true,
            moves_storage: true,
            takes_lock: true,
            destroys: true,
            is_open: true,
        };
    }

    pub(super) fn has_waiting_destructor(&self) -> bool {
        let may_wait = |id: ProcedureId| {
            let linked = &self.procedures[id];
            linked.reach.uses_device
                || linked.reach.is_open
                || linked.calls.iter().any(|(call, _)| library::waits_for_device(call.name()))
        };
        let is_destructor = |&id: &ProcedureId| self.procedures[id].procedure.name.starts_with('~');
        self.reached_from((0..self.procedures.len()).filter(is_destructor)).into_iter().any(may_wait)
    }

    /// Adds to each procedure's reach those of its callees. Returns whether any has grown.
    fn spread_reach(&mut self, order: &[ProcedureId]) -> bool {
        let mut has_grown = false;
        for &id in order {
            let mut reach = self.procedures[id].reach.clone();
            self.callees_of(id).for_each(|callee| reach.add(&self.procedures[callee].reach));
            has_grown |= reach != self.procedures[id].reach;
            self.procedures[id].reach = reach;
        }
        has_grown
    }

    /// In a whole program nothing is ever known of the unsure globals. In one function alone they are all
    /// there is.
    fn tracked_globals(&self) -> usize {
        if self.procedures.len() == 1 { self.globals.len() } else { self.first_unsure }
    }

    fn own_reach(&self, id: ProcedureId) -> Reach {
        let (file, mut reach) = (self.procedures[id].file, Reach::default());
        reach.takes_lock = self.procedures[id].procedure.takes_lock;
        self.procedures[id].procedure.visit(&mut |step, _| {
            let may_move = self.note_effects(file, step, &mut reach);
            for global in self.globals_in(file, step).into_iter().filter(|&it| it < self.tracked_globals()) {
                reach.touched.grow_and_insert(global);
                if may_move {
                    reach.moved.grow_and_insert(global);
                }
            }
        });
        reach
    }

    fn globals_in(&self, file: FileId, step: &Step) -> Vec<GlobalId> {
        match step {
            Step::Skipped(names) => self.globals_among(names).collect(),
            _ => step.places().iter().filter_map(|place| self.global_id(file, place.variable)).collect(),
        }
    }

    /// Returns whether the step may map what it names, or give that other storage.
    fn note_effects(&self, file: FileId, step: &Step, reach: &mut Reach) -> bool {
        match step {
            Step::Access(_) | Step::Set(..) => return false,
            Step::Call(call) => {
                let (callee, is_runtime) = (self.callee(file, call), library::is_device_routine(call.name()));
                reach.uses_device |= is_runtime;
                reach.is_open |= matches!(callee, Callee::Unknown);
                return is_runtime || !matches!(callee, Callee::Library);
            }
            Step::Device(_) => {
                reach.uses_device = true;
                reach.has_own_directives = self.part(file).is_acc == self.is_acc;
            }
            Step::Destroy => reach.destroys = true,
            Step::Unknown => reach.is_open = true,
            Step::Skipped(names) => {
                reach.uses_device = true;
                reach.is_open |= names.iter().any(|name| self.procedures_named.contains_key(name.as_str()));
            }
            Step::Point(_) | Step::Allocate(_) | Step::Free(..) | Step::Lose(_) => reach.moves_storage = true,
            _ => {}
        }
        true
    }
}
