//! What data clauses do.

use super::extents::Extent;
use super::fault::Transfer;
use super::objects::{Found, ObjectId};
use super::queues::{OnQueue, Work};
use super::state::{Datum, Fresh, Storage};
use super::{Fault, FaultKind, Walk};
use crate::analysis::behaviour::{DataItem, DeviceStep, DeviceStepKind, Place};
use crate::analysis::whole::Spot;

/// A list item, with the data that it stands for.
#[derive(Clone, Copy)]
pub(super) struct Listed<'a> {
    pub(super) item: &'a DataItem,
    pub(super) step: &'a DeviceStep,
    pub(super) found: Found,
    pub(super) queue: Option<OnQueue<'a>>,
}

impl Listed<'_> {
    fn is_structured(&self) -> bool {
        matches!(self.step.kind, DeviceStepKind::Kernel { .. } | DeviceStepKind::Region)
    }
}

impl<'a> Walk<'_, 'a> {
    /// Gives up on an item that is not all of its data, or that deals in addresses which are not followed.
    pub(super) fn can_follow(&mut self, listed: &Listed<'a>) -> bool {
        let Listed { item, found, step, .. } = *listed;
        let datum = self.datum(found.object);
        if !datum.is_absent() {
            self.log.satisfied.insert(self.spot(&item.span));
        }
        // `deviceptr(p)` in a callee of `host_data use_device(a)` is the device's `a`.
        if item.movement.is_address && datum.is_device_address {
            return false;
        }
        let is_update = matches!(step.kind, DeviceStepKind::Update);
        let only_asks = item.movement.needs_present && !is_update;
        let is_host_data = matches!(step.kind, DeviceStepKind::Addresses | DeviceStepKind::Region)
            && item.movement.uses_device_address;
        if (item.movement.needs_present || is_host_data) && !self.check_present(listed, &datum) {
            return false;
        }
        let is_clear = !item.is_unclear
            && (!found.is_part || is_update && step.queue.is_none())
            && !item.movement.is_address;
        if !is_clear && !only_asks && !is_host_data {
            if let Some(array) = self.array_without_element(listed, &datum) {
                self.item_fault(FaultKind::ElementPastArray, listed, Some(array.at));
            }
            self.lose(found.object);
        }
        self.objects[found.object].is_array |= !item.section.is_empty();
        (is_clear || is_host_data) && !self.datum(found.object).is_lost
    }

    /// The array's own extent, if an item is one element outside it, as `a[n]` is where `a[:n]` was meant.
    fn array_without_element(&mut self, listed: &Listed<'a>, datum: &Datum<'a>) -> Option<Extent<'a>> {
        let (item, at) = (listed.item, self.spot(&listed.item.span));
        let is_element = !item.section.is_empty()
            && item.section.iter().all(|it| it.first.is_some() && it.first == it.last);
        if !is_element || item.place.is_of_element || item.movement.is_address || datum.is_lost {
            return None;
        }
        let view = self.view(&item.place, listed.found, item.section.len()).filter(|it| !it.is_reshaped)?;
        let element = self.extent(&view, &item.section, at)?;
        view.array.filter(|array| self.can_trust(array.conditional) && element.exceeds(array))
    }

    fn item_fault(&mut self, kind: FaultKind<'a>, listed: &Listed<'a>, cause: Option<Spot<'a>>) {
        let fault = self.new_fault(kind, self.name(&listed.item.place), self.spot(&listed.item.span));
        self.report(Fault { cause, ..fault });
    }

    /// Returns whether it may be there.
    fn check_present(&mut self, listed: &Listed<'a>, datum: &Datum<'a>) -> bool {
        let object = &self.objects[listed.found.object];
        // A plain member is on the device when its structure is.
        let may_be_in_holder = !datum.is_allocated()
            && self.objects.holders(listed.found.object).any(|it| !self.datum(it).is_absent());
        // So is a structure, in part, when a member is.
        let has_mapped_member = object.members.iter().any(|&it| !self.datum(it).is_absent());
        // What has no storage counts as present.
        let is_null = datum.storage == Storage::None
            || object.parent.is_some() && !datum.is_allocated() && !object.is_array;
        let allocation = if let Storage::Allocated(at) = datum.storage { Some(at) } else { None };
        if let Some(shutdown) = datum.shutdown.filter(|_| !listed.item.is_optional) {
            self.item_fault(FaultKind::AfterShutdown, listed, Some(shutdown));
            self.lose(listed.found.object);
        } else if datum.is_absent()
            && !may_be_in_holder
            && !has_mapped_member
            && !is_null
            && !listed.item.is_optional
            && !self.is_alone
        {
            self.item_fault(FaultKind::NotPresent, listed, datum.removed_at.or(allocation));
            return false;
        }
        true
    }

    pub(super) fn take_address(&mut self, listed: &Listed<'a>) {
        self.change(listed.found.object, |datum| {
            (datum.is_device_address, datum.may_be_used_on_device) = (true, true)
        });
    }

    /// The section that an item names, once it has been checked against the array and against what is mapped.
    fn checked_section(&mut self, listed: &Listed<'a>, datum: &Datum<'a>) -> Option<Extent<'a>> {
        let (item, at) = (listed.item, self.spot(&listed.item.span));
        let view = self.view(&item.place, listed.found, item.section.len())?;
        let section = self.extent(&view, &item.section, at)?;
        let is_larger = |other: &&Extent| {
            self.can_trust(other.conditional)
                && if view.is_reshaped { section.outnumbers(other) } else { section.exceeds(other) }
        };
        let mapped = datum.section.as_ref().filter(|_| datum.is_mapped()).filter(is_larger);
        match (mapped, view.array.as_ref().filter(is_larger)) {
            (Some(mapped), _) => self.item_fault(FaultKind::PartlyPresent, listed, Some(mapped.at)),
            (None, Some(array)) => self.item_fault(FaultKind::PastArray, listed, Some(array.at)),
            (None, None) => return Some(section).filter(|_| !view.is_reshaped),
        }
        None
    }

    pub(super) fn note_transfer(&mut self, object: ObjectId, place: &Place, at: Spot<'a>) {
        if self.objects[object].is_array && self.frames.len() > 1 && self.repeats > 0 {
            let fault = self.new_fault(FaultKind::CopiedEachPass, self.name(place), at);
            self.log.transfers.push(Transfer { object, fault });
        }
    }

    pub(super) fn enter(&mut self, listed: &Listed<'a>) {
        let (item, object) = (listed.item, listed.found.object);
        let (mut datum, movement) = (self.datum(object), item.movement);
        let section = self.checked_section(listed, &datum);
        let is_within_holder =
            !datum.is_allocated() && self.objects.holders(object).any(|it| !self.datum(it).is_absent());
        let is_new = datum.is_absent() && !is_within_holder;
        if movement.needs_present && !movement.is_always {
            datum.fewest_entries = datum.fewest_entries.max(u32::from(!datum.is_mapped()));
            datum.most_entries = datum
                .most_entries
                .filter(|_| !datum.is_absent() || !is_within_holder)
                .map(|it| it.max(datum.fewest_entries));
        } else if !datum.is_mapped() {
            let is_taken_as_new = is_new || self.is_alone && !item.may_be_held;
            datum.fresh = match () {
                _ if movement.to_device => Fresh::Both,
                _ if movement.is_zeroed || !is_taken_as_new => Fresh::Unknown,
                _ => Fresh::Unfilled(self.spot(&item.clause)),
            };
            (datum.shutdown, datum.mapped_at) = (None, Some(self.spot(&item.span)));
            datum.section = section.filter(|_| is_taken_as_new);
            datum.may_be_used_on_device = !is_new;
            self.forget_relatives(object, false);
        } else if movement.is_always && movement.to_device {
            datum.fresh = Fresh::Both;
            self.forget_relatives(object, false);
        }
        if is_new && movement.to_device {
            self.note_transfer(object, &item.place, self.spot(&item.span));
        }
        match listed.is_structured() {
            true => datum.regions += 1,
            false => {
                (datum.fewest_entries, datum.most_entries) =
                    (datum.fewest_entries + 1, datum.most_entries.map(|it| it + 1))
            }
        }
        self.store(object, datum);
    }

    pub(super) fn exit(&mut self, listed: &Listed<'a>) {
        let (item, object) = (listed.item, listed.found.object);
        let (mut datum, at) = (self.datum(object), self.spot(&item.span));
        let was_mapped = datum.is_mapped();
        if datum.is_lost {
            return;
        } else if listed.is_structured() {
            datum.regions = datum.regions.saturating_sub(1);
            if item.movement.to_host && datum.shutdown.is_some() {
                self.item_fault(FaultKind::AfterShutdown, listed, datum.shutdown);
            }
        } else {
            match (datum.storage, datum.shutdown.filter(|_| item.movement.to_host)) {
                (Storage::Freed(freed), _) if self.is_here(datum.mapped_at) && self.is_here(Some(freed)) => {}
                (Storage::Freed(freed), _) if !datum.is_absent() => {
                    self.item_fault(FaultKind::ExitAfterFree, listed, Some(freed))
                }
                (_, Some(shutdown)) => self.item_fault(FaultKind::AfterShutdown, listed, Some(shutdown)),
                _ => _ = self.checked_section(listed, &datum),
            }
            // OpenMP keeps one count for regions and for `enter data`.
            datum.regions = if item.is_final && !self.part().is_acc { 0 } else { datum.regions };
            let lowered = |count: u32| if item.is_final { 0 } else { count.saturating_sub(1) };
            (datum.fewest_entries, datum.most_entries) =
                (lowered(datum.fewest_entries), datum.most_entries.map(lowered));
        }
        let is_gone = !datum.is_mapped();
        if item.movement.to_host && (is_gone || item.movement.is_always) {
            if datum.is_absent() || self.is_alone || item.movement.is_always {
                self.check_overwriting(listed, &datum);
            }
            self.copy_back(listed);
            datum.fresh = Fresh::Unknown;
            datum.is_set_on_host = true;
        } else if is_gone {
            datum.fresh = match datum.fresh {
                Fresh::OnDevice(write) if was_mapped => {
                    Fresh::Discarded(write, Some(self.spot(&item.clause)))
                }
                _ => Fresh::Unknown,
            };
        }
        if was_mapped && datum.is_absent() {
            self.note_removal(listed, &datum);
        }
        if is_gone {
            (datum.section, datum.removed_at) = (None, was_mapped.then_some(at).or(datum.removed_at));
            self.forget_plain_members(object);
        }
        self.store(object, datum);
    }

    fn copy_back(&mut self, listed: &Listed<'a>) {
        let (object, place, at) = (listed.found.object, &listed.item.place, self.spot(&listed.item.span));
        match (&listed.step.kind, listed.queue) {
            (DeviceStepKind::Kernel { .. }, _) => self.copy_back_later(object),
            (DeviceStepKind::Region, None) => self.check_region_end(object, place, at),
            _ => self.enqueue(object, place, at, listed.queue, Work { writes_host: true, ..Work::default() }),
        }
    }

    fn note_removal(&mut self, listed: &Listed<'a>, datum: &Datum<'a>) {
        let (object, item) = (listed.found.object, listed.item);
        let Some(mapped_at) = datum.mapped_at else { return };
        if item.movement.to_host {
            self.note_transfer(object, &item.place, self.spot(&item.span));
        }
        let is_plain_array = self.objects[object].is_array && self.objects[object].members.is_empty();
        // `exit data` before an early return says nothing of the other paths.
        let may_be_early = self.guard > 0 && !listed.is_structured();
        if datum.may_be_used_on_device || !is_plain_array || may_be_early || self.is_alone {
            self.log.satisfied.insert(mapped_at);
        } else {
            let fault = self.new_fault(FaultKind::NeverUsed, self.name(&item.place), mapped_at);
            self.report(Fault { calls: Vec::new(), ..fault });
        }
    }

    /// What is known of the members that go where their structure goes.
    fn forget_plain_members(&mut self, object: ObjectId) {
        for member in self.objects.family(object).split_off(1) {
            if self.state.data.get(&member).is_some_and(|it| !it.is_mapped() && !it.is_allocated()) {
                self.change(member, |datum| datum.fresh = Fresh::Unknown);
            }
        }
    }

    /// Before a copy to the host.
    fn check_overwriting(&mut self, listed: &Listed<'a>, datum: &Datum<'a>) {
        match datum.fresh {
            Fresh::OnHost(write) if write.conditional.is_none() => {
                self.item_fault(FaultKind::OverwritesHost, listed, Some(write.at))
            }
            Fresh::Unfilled(clause) if datum.is_set_on_host => {
                self.item_fault(FaultKind::OverwritesHost, listed, Some(clause))
            }
            Fresh::PartlyOnDevice(write) => {
                self.item_fault(FaultKind::OverwritesRest, listed, Some(write.at))
            }
            _ => {}
        }
    }

    pub(super) fn update(&mut self, listed: &Listed<'a>) {
        let (item, object) = (listed.item, listed.found.object);
        let mut datum = self.datum(object);
        let section = self.checked_section(listed, &datum);
        let is_all = !listed.found.is_part
            && (item.section.is_empty()
                || section.as_ref().is_some_and(Extent::is_known) && section == datum.section);
        match datum.fresh {
            _ if !is_all || !datum.is_mapped() => {}
            _ if item.movement.to_host => self.check_overwriting(listed, &datum),
            Fresh::OnDevice(write) if write.conditional.is_none() => {
                self.item_fault(FaultKind::OverwritesDevice, listed, Some(write.at))
            }
            _ => {}
        }
        if item.is_optional {
            datum.shutdown = None;
        } else if !datum.is_mapped() && self.objects[object].parent.is_none() {
            (datum.fewest_entries, datum.most_entries) = (1, None);
        }
        let (to_device, to_host) = (item.movement.to_device, item.movement.to_host);
        let work = Work {
            writes_device: to_device,
            reads_host: to_device,
            writes_host: to_host,
            reads_device: false,
        };
        self.enqueue(object, &item.place, self.spot(&item.span), listed.queue, work);
        (datum.fresh, datum.is_set_on_host) = (Fresh::Both, true);
        self.store(object, datum);
        self.forget_plain_members(object);
    }
}
