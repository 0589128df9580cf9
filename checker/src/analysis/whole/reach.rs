//! What a call can get at, for when it is not followed step by step.

use fixedbitset::FixedBitSet;

use super::{Callee, ProcedureId, Whole};
use crate::analysis::behaviour::{CalleeName, Step};
use crate::analysis::library;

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
        self.is_open |= other.is_open;
    }
}

impl Whole<'_> {
    pub(super) fn find_reach(&mut self) {
        for id in 0..self.procedures.len() {
            self.procedures[id].reach = self.own_reach(id);
        }
        let order = self.callees_first();
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for &id in &order {
                let mut reach = self.procedures[id].reach.clone();
                self.callees_of(id).for_each(|callee| reach.add(&self.procedures[callee].reach));
                has_grown |= reach != self.procedures[id].reach;
                self.procedures[id].reach = reach;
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
            is_open: true,
        };
    }

    /// In a whole program nothing is ever known of the unsure globals. In one function alone they are all there is.
    fn tracked_globals(&self) -> usize {
        if self.procedures.len() == 1 { self.globals.len() } else { self.first_unsure }
    }

    fn own_reach(&self, id: ProcedureId) -> Reach {
        let (file, mut reach) = (self.procedures[id].file, Reach::default());
        self.procedures[id].procedure.visit(&mut |step, _| {
            let mut may_move = true;
            match step {
                Step::Access(_) | Step::Set(..) => may_move = false,
                Step::Device(_) => (reach.uses_device, reach.has_own_directives) = (true, self.part(file).is_acc == self.is_acc),
                Step::Call(call) => {
                    let is_runtime = matches!(&call.callee, CalleeName::Plain { name, .. } if library::is_device_routine(name));
                    reach.uses_device |= is_runtime;
                    reach.is_open |= matches!(self.callee(file, call), Callee::Unknown);
                    may_move = is_runtime || !matches!(self.callee(file, call), Callee::Library);
                }
                Step::Unknown => reach.is_open = true,
                Step::Skipped(names) => {
                    let named = names.iter().filter_map(|name| self.globals_named.get(&name.to_ascii_lowercase()));
                    named.flatten().filter(|&&it| it < self.tracked_globals()).for_each(|&global| reach.moved.grow_and_insert(global));
                    reach.touched.union_with(&reach.moved);
                    reach.is_open |= names.iter().any(|name| self.procedures_named.contains_key(name.as_str()));
                }
                Step::Point(_) | Step::Allocate(_) | Step::Free(..) | Step::Lose(_) => reach.moves_storage = true,
                _ => {}
            }
            let globals = step.places().into_iter().filter_map(|place| self.global_id(file, place.variable));
            for global in globals.filter(|&it| it < self.tracked_globals()) {
                reach.touched.grow_and_insert(global);
                if may_move {
                    reach.moved.grow_and_insert(global);
                }
            }
        });
        reach
    }
}
