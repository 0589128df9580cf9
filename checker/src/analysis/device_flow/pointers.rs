//! Allocation, and where pointers lead.

use accinst_grammars::Span;

use super::extents::Extent;
use super::objects::{Found, Object, ObjectId};
use super::state::{Datum, Fresh, Storage};
use super::{Fault, FaultKind, Side, Walk};
use crate::analysis::behaviour::{Allocation, Place, Pointing, RESULT, Target};
use crate::analysis::whole::Spot;

impl<'a> Walk<'_, 'a> {
    /// The pointer that a step assigns. What a function returns is kept in an object of its own.
    fn assigned(&mut self, place: &'a Place) -> Found {
        if place.members != [RESULT] {
            return self.slot(place);
        }
        let object = self.new_object(Object::default());
        // Of several `return` statements, which one runs is not known.
        if let Some(earlier) = self.frame_mut().result.replace(object) {
            self.lose(earlier);
            self.frame_mut().has_several_results = true;
        }
        Found { object, is_part: false }
    }

    pub(super) fn allocate(&mut self, allocation: &'a Allocation) {
        let (slot, at) = (self.assigned(&allocation.place), self.spot(&allocation.span));
        let old = self.datum(slot.object);
        let ranges = self.ranges(&allocation.bounds);
        let bounds = (!ranges.is_empty() && !slot.is_part).then(|| Extent {
            ranges: ranges.into(),
            at,
            conditional: None,
        });
        let mut datum = Datum {
            storage: Storage::Allocated(at),
            bounds,
            is_set_on_host: allocation.is_filled,
            ..Datum::absent()
        };
        let global = self.objects[slot.object].global.filter(|_| self.objects[slot.object].parent.is_none());
        let residence = global.and_then(|id| self.whole.globals[id].residence);
        if old.is_lost && global.is_some()
            || slot.is_part && !old.is_absent()
            || !matches!(self.side, Side::Host)
        {
            datum = Datum::lost();
        } else if residence.is_some() && self.part().is_fortran {
            // `declare create` allocates it on the device too.
            let fresh = old.mapped_at.map_or(Fresh::Unknown, Fresh::Unfilled);
            datum = if self.part().is_acc {
                Datum { fewest_entries: 1, most_entries: None, fresh, mapped_at: old.mapped_at, ..datum }
            } else {
                Datum::lost()
            };
        } else if self.objects[slot.object]
            .variable
            .is_some_and(|(_, it)| it.is_doubtful || it.residence.is_some())
        {
            datum.most_entries = None;
        }
        if self.whole.may_map_members && self.objects[slot.object].parent.is_some() {
            datum.most_entries = None;
        }
        let mut object = slot.object;
        if self.objects[object].is_aliased {
            object = self.new_object(Object { is_aliased: true, ..Object::default() });
            self.change(slot.object, |pointer| (pointer.target, pointer.is_offset) = (Some(object), false));
        }
        for member in self.objects.family(object) {
            self.state.data.remove(&member);
            self.state.queued.remove(&member);
        }
        self.objects[object].is_array |= !allocation.bounds.is_empty();
        self.objects[object].last_host_use = self.tick();
        self.store(object, datum);
    }

    pub(super) fn free(&mut self, place: &'a Place, span: &'a Span) {
        let (found, at) = (self.find(place), self.spot(span));
        let old = self.datum(found.object);
        let is_resident = self.objects[found.object].variable.is_some_and(|(_, it)| it.residence.is_some());
        if found.is_part || old.is_lost || is_resident {
            return self.forget_contents(found.object);
        }
        let is_entered_elsewhere =
            old.fewest_entries > 0 && old.most_entries.is_some() && !self.is_here(old.mapped_at);
        if is_entered_elsewhere {
            let fault = self.new_fault(FaultKind::FreedWhileMapped, self.name(place), at);
            self.report(Fault { cause: old.mapped_at, ..fault });
        }
        self.store(
            found.object,
            Datum { storage: Storage::Freed(at), fresh: Fresh::Unknown, bounds: None, ..old },
        );
    }

    /// Whether a place is in the procedure that is running. A rule of its own pairs `enter data` with a
    /// deallocation there.
    pub(super) fn is_here(&self, at: Option<Spot>) -> bool {
        let procedure = self.whole.procedures[self.frame().procedure].procedure;
        let own = self.spot(&procedure.heading);
        at.is_some_and(|at| at.file == own.file && (own.span.start..procedure.end).contains(&at.span.start))
    }

    pub(super) fn point(&mut self, pointing: &'a Pointing) {
        let target = match &pointing.target {
            Target::Place(place) => Some(self.find(place)),
            Target::Result => self.result.take().map(|object| Found { object, is_part: false }),
            Target::Nothing | Target::Unknown => None,
        };
        let has_storage =
            |found: Found| self.objects[found.object].is_array || self.datum(found.object).is_allocated();
        if !pointing.is_surely_pointer && !target.is_some_and(has_storage) {
            // A copy of a structure shares what the original's pointers lead to.
            if let Some(original) =
                target.filter(|it| self.objects.family(it.object).iter().any(|&id| self.objects[id].is_array))
            {
                self.lose(original.object);
                self.lose_place(&pointing.pointer);
            }
            return;
        }
        let slot = self.assigned(&pointing.pointer);
        match (target, &pointing.target) {
            (Some(target), _) if slot.is_part || !matches!(self.side, Side::Host) => {
                self.lose(target.object);
                self.lose(slot.object);
            }
            (Some(target), _) => self.lead(slot.object, target),
            (None, Target::Nothing) if !self.objects[slot.object].is_aliased && !slot.is_part => self
                .change(slot.object, |it| {
                    *it = Datum { storage: Storage::None, is_lost: it.is_lost, ..Datum::absent() }
                }),
            (None, _) => {
                let object =
                    self.new_object(Object { is_foreign: true, is_array: true, ..Object::default() });
                self.frame_mut().unsure.push(object);
                self.lead(slot.object, Found { object, is_part: false });
            }
        }
    }

    pub(super) fn lead(&mut self, pointer: ObjectId, target: Found) {
        self.objects[target.object].is_aliased = true;
        // Until now its own object may have had no storage, and a later join must not take that for the
        // truth.
        self.change(pointer, |datum| {
            (datum.target, datum.is_offset) =
                ((target.object != pointer).then_some(target.object), target.is_part);
            if datum.storage == Storage::None {
                datum.storage = Storage::Unknown;
            }
        });
    }
}
