//! How much of a program a walk follows. A call that is not followed makes what it can reach unknown, and
//! nothing unknown is reported. A walk that is given up drops the faults that later steps could have excused.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use crate::analysis::whole::{ProcedureId, Whole};

/// The walks of a project together run about this many steps for each step that it has.
const STEPS_FOR_EACH: usize = 2;
/// No walk gets fewer steps than this, which is enough to follow every call of a small program many times.
const LEAST_STEPS: usize = 100_000;
/// Unless there are so many walks that those would come to more than this.
const MOST_STEPS_IN_SMALL_WALKS: usize = 1_000_000;
/// A main program gets this many times the steps of a procedure that nothing calls.
const WEIGHT_OF_MAIN: usize = 10;
/// However large the program, a procedure is followed twice, for the two passes of a loop.
const LEAST_VISITS: usize = 2;

/// Thousands of `return` statements or members take the square
/// of their number in look-ups, so a walk is given up after this many for each of its steps.
const MOST_LOOK_UPS_FOR_EACH: usize = 20;

pub(super) struct Budget {
    look_ups_left: Cell<usize>,
    steps_left: usize,
    visits: FxHashMap<ProcedureId, usize>,
    most_visits: usize,
    /// Whether it lasts for following calls that have nothing to do with a device, too.
    pub(super) is_ample: bool,
}

impl Budget {
    /// Each root with its share.
    pub(super) fn shared(whole: &Whole, roots: &[ProcedureId]) -> impl Fn(ProcedureId) -> Budget {
        let weight =
            |root: ProcedureId| if whole.procedures[root].procedure.is_main { WEIGHT_OF_MAIN } else { 1 };
        let total_weight: usize = roots.iter().map(|&root| weight(root)).sum();
        let size: usize = whole.procedures.iter().map(|it| it.step_count).sum();
        let total = (size * STEPS_FOR_EACH).max((LEAST_STEPS * roots.len()).min(MOST_STEPS_IN_SMALL_WALKS));
        move |root| {
            let steps_left = total * weight(root) / total_weight;
            let own_size = whole
                .reached_from([root].into_iter())
                .iter()
                .map(|&id| whole.procedures[id].step_count)
                .sum::<usize>()
                .max(1);
            let most_visits = (steps_left / own_size).max(LEAST_VISITS);
            Budget {
                look_ups_left: Cell::new(
                    (steps_left + whole.procedures[root].step_count) * MOST_LOOK_UPS_FOR_EACH,
                ),
                steps_left,
                visits: FxHashMap::default(),
                most_visits,
                is_ample: most_visits > LEAST_VISITS,
            }
        }
    }

    pub(super) fn note_look_up(&self) {
        self.look_ups_left.set(self.look_ups_left.get().saturating_sub(1));
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.look_ups_left.get() == 0
    }

    pub(super) fn is_spent(&self, callee: ProcedureId) -> bool {
        self.visits.get(&callee).is_some_and(|&visits| visits >= self.most_visits)
    }

    /// Returns whether it could.
    pub(super) fn spend(&mut self, callee: ProcedureId, steps: usize) -> bool {
        *self.visits.entry(callee).or_default() += 1;
        self.steps_left.checked_sub(steps).map(|left| self.steps_left = left).is_some()
    }
}
