//! What becomes unknown after code that is not followed.

use std::rc::Rc;

use fixedbitset::FixedBitSet;

use super::Walk;
use super::objects::ObjectId;
use super::state::{Datum, Fresh, Storage};
use crate::analysis::behaviour::Place;
use crate::analysis::whole::{GlobalId, Reach};

impl<'a> Walk<'_, 'a> {
    /// Changes an object, its members and all that those lead to. Unless `records_anew`, an object that is
    /// still as at its start is left so.
    fn change_all(&mut self, id: ObjectId, records_anew: bool, change: impl Fn(&mut Datum<'a>)) {
        let (mut pending, mut targets) = (vec![(id, records_anew)], vec![id]);
        while let Some((id, records_anew)) = pending.pop() {
            self.budget.note_look_up();
            let recorded = self.state.data.get(&id).map(|it| it.target);
            if let Some(target) = recorded.flatten().filter(|it| !targets.contains(it)) {
                targets.push(target);
                pending.push((target, true));
            }
            pending.extend(self.objects[id].members.iter().map(|&member| (member, false)));
            if recorded.is_some() || records_anew {
                self.change(id, &change);
            }
            self.forget_value(id);
        }
    }

    /// After code that is not followed may have read it or written it, on either side.
    pub(super) fn forget_contents(&mut self, id: ObjectId) {
        self.objects[id].last_host_use = self.tick();
        let is_resident =
            self.objects[id].global.is_some_and(|it| self.whole.globals[it].residence.is_some());
        self.change_all(id, is_resident, |datum| {
            (datum.fresh, datum.shutdown) = (Fresh::Unknown, None);
            datum.may_be_used_on_device |= !datum.is_absent();
        });
    }

    /// After such code may also have given it other storage, or mapped it.
    pub(super) fn forget_mapping(&mut self, id: ObjectId, may_be_mapped: bool) {
        self.forget_contents(id);
        let is_alone = self.is_alone;
        // A pointer may now lead to what is on the device already.
        let may_be_mapped =
            may_be_mapped || !self.objects[id].variable.is_some_and(|(_, it)| it.has_own_storage());
        self.change_all(id, true, |datum| {
            (datum.storage, datum.bounds) = (Storage::Unknown, None);
            if may_be_mapped {
                // A callee seldom removes what its caller has entered, but the whole program must be sure.
                (datum.fewest_entries, datum.most_entries) =
                    (if is_alone { datum.fewest_entries } else { 0 }, None);
                datum.is_lost |= datum.target.is_some() && !is_alone;
                datum.section = datum.section.take().filter(|_| datum.regions > 0);
            }
        });
    }

    pub(super) fn lose(&mut self, id: ObjectId) {
        self.change_all(id, true, |datum| *datum = Datum { target: datum.target, ..Datum::lost() });
        self.state.queued.remove(&id);
    }

    pub(super) fn lose_place(&mut self, place: &'a Place) {
        let slot = self.slot(place);
        self.lose(slot.object);
    }

    /// Forgets what code with this reach may have done to the globals.
    pub(super) fn forget_globals(&mut self, reach: &Reach) {
        let reach = if reach.is_open { &self.whole.everything } else { reach };
        if reach.uses_device || reach.moves_storage {
            for global in take_common(&mut self.state.with_mapping, &reach.moved) {
                let object = self.global_object(global);
                self.forget_mapping(object, reach.uses_device);
            }
            // Forgetting has recorded them again.
            if reach.uses_device {
                take_common(&mut self.state.with_mapping, &reach.moved);
            }
            if !self.state.as_at_start.is_disjoint(&reach.moved) {
                Rc::make_mut(&mut self.state.as_at_start).difference_with(&reach.moved);
            }
        }
        for global in take_common(&mut self.state.with_contents, &reach.touched) {
            let object = self.global_object(global);
            self.forget_contents(object);
        }
        take_common(&mut self.state.with_contents, &reach.touched);
    }
}

/// Takes out of a set what is in another too.
fn take_common(set: &mut Rc<FixedBitSet>, other: &FixedBitSet) -> Vec<GlobalId> {
    if set.is_disjoint(other) {
        return Vec::new();
    }
    let common = set.intersection(other).collect();
    Rc::make_mut(set).difference_with(other);
    common
}
