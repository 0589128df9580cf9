//! What reads and writes do, on the host and in a kernel.

use accinst_grammars::program::Shape;

use super::objects::{Found, ObjectId};
use super::queues::{OnQueue, Work};
use super::state::{Datum, Fresh, Storage, Write};
use super::{Fault, FaultKind, Side, Time, Walk};
use crate::analysis::behaviour::{Effect, Place, Start, Touch, Touched};
use crate::analysis::whole::Spot;

#[derive(Clone, Copy)]
pub(super) struct Kernel<'a> {
    pub(super) start: Time,
    /// How many frames there were when it started.
    pub(super) depth: usize,
    pub(super) needs_present: bool,
    pub(super) queue: Option<OnQueue<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct Use<'a> {
    pub(super) found: Found,
    pub(super) place: &'a Place,
    pub(super) effect: Effect,
    pub(super) at: Spot<'a>,
    /// `None` for a library's.
    pub(super) touched: Option<&'a Touched>,
    pub(super) is_guarded: bool,
}

impl<'a> Use<'a> {
    fn is_indexed(&self) -> bool {
        self.touched.is_none_or(|it| !it.starts.is_empty())
    }

    /// Whether the subscripts suggest that it is to another part of the array than a write was.
    fn is_apart_from(&self, write: &Write) -> bool {
        let starts = |touched: Option<&'a Touched>| touched.map_or(&[][..], |it| &it.starts);
        let written = write.touched.map_or(&[][..], |it| &it.starts);
        self.found.is_part
            || starts(self.touched).iter().zip(written).any(|pair| match pair {
                (Start::Only(a), Start::Only(b)) => a != b,
                (Start::Only(only), Start::From(first)) | (Start::From(first), Start::Only(only)) => {
                    only < first
                }
                (Start::Somewhere, _) | (_, Start::Somewhere) => true,
                _ => false,
            })
    }
}

impl<'a> Walk<'_, 'a> {
    pub(super) fn access(&mut self, touch: &'a Touch) {
        let (place, at) = (&touch.what.place, self.spot(&touch.span));
        let found = self.find(place);
        self.objects[found.object].is_array |=
            !touch.what.starts.is_empty() && !found.is_part && self.objects[found.object].parent.is_some();
        self.use_data(Use {
            found,
            place,
            effect: touch.what.effect,
            at,
            touched: Some(&touch.what),
            is_guarded: touch.is_guarded,
        });
    }

    pub(super) fn use_data(&mut self, used: Use<'a>) {
        let guard = self.guard;
        if used.is_guarded {
            self.guard = self.tick();
        }
        match self.side {
            Side::Host => self.host_use(used),
            Side::Device(kernel) if self.objects[used.found.object].born < kernel.start => {
                self.device_use(used, kernel)
            }
            Side::Device(_) => {}
            Side::Either => self.forget_contents(used.found.object),
        }
        self.guard = guard;
    }

    fn fault(&mut self, kind: FaultKind<'a>, used: &Use<'a>, cause: Option<Spot<'a>>) {
        let (fault, mapped_at) =
            (self.new_fault(kind, self.name(used.place), used.at), self.datum(used.found.object).mapped_at);
        self.report(Fault { cause, mapped_at, ..fault });
    }

    fn new_write(&mut self, used: &Use<'a>) -> Write<'a> {
        Write { at: used.at, touched: used.touched, conditional: used.is_guarded.then(|| self.tick()) }
    }

    /// Whether the device has a copy of it, or of the structure that it is a plain member of.
    fn has_copy(&self, used: &Use, datum: &Datum) -> bool {
        let object = used.found.object;
        let is_plain_member =
            !used.is_indexed() && !self.objects[object].is_array && !datum.is_lost && !datum.is_allocated();
        datum.is_mapped()
            || is_plain_member && self.objects[object].parent.is_some_and(|it| self.datum(it).is_mapped())
    }

    fn shows(&self, used: &Use<'a>, write: &Write<'a>) -> bool {
        self.can_trust(write.conditional) && !used.is_apart_from(write)
    }

    fn host_use(&mut self, used: Use<'a>) {
        let object = used.found.object;
        self.objects[object].last_host_use = self.tick();
        // Most of what a program does is to data of which nothing is recorded.
        let own = &self.objects[object];
        let may_have_copy =
            own.parent.is_some() || own.global.is_some_and(|it| self.whole.resident.contains(it));
        let is_worth_recording = used.effect != Effect::Read && (own.is_array || may_have_copy);
        if !is_worth_recording && !self.state.data.contains_key(&object) && used.effect != Effect::Unknown {
            return;
        }
        let mut datum = self.datum(object);
        if datum.is_lost {
            return;
        } else if used.effect == Effect::Unknown || datum.is_device_address {
            return self.forget_contents(object);
        }
        self.check_host_against_queue(&used);
        let has_copy = self.has_copy(&used, &datum);
        match (used.effect, datum.fresh) {
            (Effect::Read, Fresh::OnDevice(write) | Fresh::Discarded(write, _))
                if used
                    .touched
                    .zip(write.touched)
                    .is_some_and(|(read, write)| read.may_probe && write.may_probe) =>
            {
                self.log.probing.extend(self.frames.iter().map(|frame| frame.procedure));
            }
            (Effect::Read, Fresh::OnDevice(write) | Fresh::PartlyOnDevice(write))
                if self.shows(&used, &write) =>
            {
                self.fault(FaultKind::StaleOnHost, &used, Some(write.at))
            }
            (Effect::Read, Fresh::Discarded(write, clause)) if self.shows(&used, &write) => {
                self.fault(FaultKind::NotCopiedBack(clause), &used, Some(write.at))
            }
            (Effect::Read, _) => {}
            (_, Fresh::OnHost(earlier)) if used.is_guarded && earlier.conditional.is_none() => {}
            (_, Fresh::OnDevice(_) | Fresh::PartlyOnDevice(_) | Fresh::Discarded(..)) => {
                datum.fresh = Fresh::Unknown
            }
            _ if used.found.is_part => datum.fresh = Fresh::Unknown,
            _ if has_copy => datum.fresh = Fresh::OnHost(self.new_write(&used)),
            _ => {}
        }
        if used.effect != Effect::Read {
            datum.is_set_on_host |= !used.is_guarded && !used.found.is_part;
            if used.effect == Effect::Replace {
                datum.bounds = None;
                datum.storage = if datum.is_allocated() { datum.storage } else { Storage::Unknown };
            }
            self.store(object, datum);
            self.forget_relatives(object, used.is_indexed());
        }
    }

    /// A store to all of a structure changes its members, and one to a member changes the structure.
    pub(super) fn forget_relatives(&mut self, object: ObjectId, is_indexed: bool) {
        let members = if is_indexed && self.objects[object].members.is_empty() {
            Vec::new()
        } else {
            self.objects.family(object).split_off(1)
        };
        for relative in members.into_iter().chain(self.objects.holders(object).collect::<Vec<_>>()) {
            if self.state.data.get(&relative).is_some_and(|it| it.fresh != Fresh::Unknown) {
                self.change(relative, |datum| datum.fresh = Fresh::Unknown);
            }
        }
    }

    fn device_use(&mut self, used: Use<'a>, kernel: Kernel<'a>) {
        let object = used.found.object;
        if used.effect == Effect::LostWrite {
            let write = self.new_write(&used);
            return self.change(object, |datum| datum.fresh = Fresh::Discarded(write, None));
        }
        for holder in self.objects.holders(object).collect::<Vec<_>>() {
            self.change(holder, |datum| datum.may_be_used_on_device = true);
        }
        let mut datum = self.datum(object);
        if !datum.is_absent() {
            self.log.satisfied.insert(used.at);
        }
        if datum.is_lost {
            return;
        }
        let is_pointer = self.variable(used.place.variable).shape == Shape::Pointer;
        if let Some(shutdown) = datum.shutdown.filter(|_| kernel.needs_present || is_pointer) {
            self.fault(FaultKind::AfterShutdown, &used, Some(shutdown));
            return self.lose(object);
        }
        let has_copy = self.has_copy(&used, &datum);
        if datum.is_absent() && !has_copy {
            self.use_without_clause(&used, &datum, kernel);
        } else if has_copy {
            self.check_reach(&used, &datum);
        }
        match datum.fresh {
            _ if used.effect != Effect::Read || !has_copy => {}
            Fresh::OnHost(write) if self.shows(&used, &write) => {
                self.fault(FaultKind::StaleOnDevice, &used, Some(write.at))
            }
            Fresh::Unfilled(clause) => self.fault(FaultKind::NotCopiedIn, &used, Some(clause)),
            _ => {}
        }
        let is_write = matches!(used.effect, Effect::Write | Effect::Replace);
        // What no clause maps is copied back at the end. If a caller holds it, a read is no better off.
        let work = Work {
            writes_device: is_write,
            reads_device: !is_write,
            writes_host: is_write && !has_copy,
            reads_host: false,
        };
        self.enqueue(object, used.place, used.at, kernel.queue, work);
        datum.fresh = match datum.fresh {
            _ if used.effect == Effect::Unknown || !has_copy => Fresh::Unknown,
            fresh if !is_write => fresh,
            Fresh::OnHost(_) => Fresh::Unknown,
            _ if used.found.is_part => Fresh::Unknown,
            Fresh::Unfilled(_) if self.leaves_out_elements(&used, &datum) => {
                Fresh::PartlyOnDevice(self.new_write(&used))
            }
            Fresh::OnDevice(earlier) if used.is_guarded && earlier.conditional.is_none() => {
                Fresh::OnDevice(earlier)
            }
            _ => Fresh::OnDevice(self.new_write(&used)),
        };
        datum.may_be_used_on_device = true;
        self.store(object, datum);
        if used.effect.may_write() {
            self.forget_relatives(object, used.is_indexed());
        }
    }

    /// A kernel uses what is not on the device. It gets a copy, unless it must be there or lies behind a
    /// pointer.
    fn use_without_clause(&mut self, used: &Use<'a>, datum: &Datum<'a>, kernel: Kernel<'a>) {
        let (object, part) = (&self.objects[used.found.object], self.part());
        let is_member = !used.place.members.is_empty();
        let is_in_kernel_itself = self.frames.len() == kernel.depth;
        let is_behind_pointer = match is_member {
            // OpenMP maps the allocatable components of what it maps.
            true if part.is_fortran => datum.is_allocated() && part.is_acc,
            true => datum.is_allocated() && used.is_indexed(),
            false => {
                self.variable(used.place.variable).shape == Shape::Pointer
                    && used.is_indexed()
                    && !part.infers_sections
            }
        };
        let allocation = if let Storage::Allocated(at) = datum.storage { Some(at) } else { None };
        let is_whole_array = object.is_array && object.parent.is_none() && is_in_kernel_itself;
        // Compilers read the `n(1)` of a loop's bounds on the host.
        let is_one_element = used.touched.is_some_and(|it| matches!(it.starts[..], [Start::Only(_)]));
        if kernel.needs_present && (is_whole_array && !is_one_element || is_behind_pointer && is_member) {
            self.fault(FaultKind::NotPresent, used, datum.removed_at.or(allocation));
        } else if is_behind_pointer && (is_member || is_in_kernel_itself && datum.storage != Storage::None) {
            self.fault(FaultKind::PointerNotMapped, used, datum.removed_at.or(allocation));
        } else if is_whole_array {
            self.note_transfer(used.found.object, used.place, used.at);
        }
    }

    fn reach_of(&mut self, used: &Use<'a>) -> Option<super::extents::Extent<'a>> {
        let reach = &used.touched.filter(|it| !it.reach.is_empty())?.reach;
        let view = self.view(used.place, used.found, reach.len()).filter(|it| !it.is_reshaped)?;
        self.extent(&view, reach, used.at)
    }

    fn check_reach(&mut self, used: &Use<'a>, datum: &Datum<'a>) {
        let Some(section) = datum.section.as_ref().filter(|it| self.can_trust(it.conditional)) else {
            return;
        };
        if self.reach_of(used).is_some_and(|reach| reach.exceeds(section)) {
            self.fault(FaultKind::PastSection, used, Some(section.at));
        }
    }

    fn leaves_out_elements(&mut self, used: &Use<'a>, datum: &Datum<'a>) -> bool {
        let section = datum.section.as_ref().filter(|_| datum.is_set_on_host);
        section.is_some_and(|section| self.reach_of(used).is_some_and(|reach| section.exceeds(&reach)))
    }
}
