//! What `async`, `nowait` and the waits for them do.

use super::accesses::Use;
use super::objects::ObjectId;
use super::{Fault, FaultKind, Walk};
use crate::analysis::behaviour::{DeviceStep, Effect, Place, Queue};
use crate::analysis::whole::Spot;

/// The queue that a directive works on.
#[derive(Clone, Copy)]
pub(super) struct OnQueue<'a> {
    /// `None` when it is not known.
    number: Option<i64>,
    /// Whether the work is surely asynchronous. A variable may hold `acc_async_sync`.
    is_sure: bool,
    clause: Spot<'a>,
    queue: &'a Queue,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Work {
    pub(super) writes_device: bool,
    pub(super) reads_device: bool,
    pub(super) writes_host: bool,
    pub(super) reads_host: bool,
}

/// Work that nothing has waited for.
#[derive(Clone, Copy)]
pub(super) struct Queued<'a> {
    on: OnQueue<'a>,
    work: Work,
}

impl PartialEq for Queued<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.on.number, self.work) == (other.on.number, other.work)
    }
}

impl From<Effect> for Work {
    fn from(effect: Effect) -> Work {
        Work { writes_device: effect.may_write(), reads_device: !effect.may_write(), ..Work::default() }
    }
}

impl<'a> Walk<'_, 'a> {
    pub(super) fn queue_of(&mut self, step: &'a DeviceStep) -> Option<OnQueue<'a>> {
        let queue = step.queue.as_ref()?;
        let number = queue.number.as_ref().and_then(|it| self.number(it)).filter(|&it| it >= 0);
        Some(OnQueue {
            number,
            is_sure: queue.number.is_none() || number.is_some(),
            clause: self.spot(&queue.clause),
            queue,
        })
    }

    pub(super) fn wait_for_all(&mut self) {
        if !self.state.queued.is_empty() {
            self.state.queued.clear();
        }
    }

    pub(super) fn waits(&mut self, step: &'a DeviceStep) {
        if step.waits.is_empty() {
            return;
        }
        let numbers: Option<Vec<i64>> = step.waits.iter().map(|it| self.number(it)).collect();
        // An asynchronous wait hands the work on to its own queue.
        let is_handed_on = step.queue.is_some() && self.part().is_acc;
        if numbers.is_none() && !is_handed_on {
            return self.wait_for_all();
        }
        for (object, mut queued) in self.state.queued.clone() {
            // A queue whose number is not known may be any of those that are named, and the other way round.
            if queued.on.number.zip(numbers.as_ref()).is_none_or(|(own, numbers)| numbers.contains(&own)) {
                queued.on.number = None;
                match is_handed_on {
                    true => self.state.queued.insert(object, queued),
                    false => self.state.queued.remove(&object),
                };
            }
        }
    }

    fn report_queued(&mut self, kind: FaultKind<'a>, place: &Place, at: Spot<'a>, queued: Queued<'a>) {
        let fault = self.new_fault(kind, self.name(place), at);
        self.report(Fault { cause: Some(queued.on.clause), ..fault });
    }

    pub(super) fn check_host_against_queue(&mut self, used: &Use<'a>) {
        let conflicts = |it: &&Queued| it.work.writes_host || it.work.reads_host && used.effect.may_write();
        if let Some(&queued) = self.state.queued.get(&used.found.object).filter(conflicts) {
            self.state.queued.remove(&used.found.object);
            if !used.found.is_part {
                self.report_queued(
                    FaultKind::StillQueued(&queued.on.queue.wait),
                    used.place,
                    used.at,
                    queued,
                );
            }
        }
    }

    /// A data region that is not asynchronous itself ends with a copy.
    pub(super) fn check_region_end(&mut self, object: ObjectId, place: &Place, at: Spot<'a>) {
        if let Some(queued) = self.state.queued.remove(&object).filter(|it| it.work.writes_device) {
            self.report_queued(FaultKind::EndsTooSoon(&queued.on.queue.wait), place, at, queued);
        }
    }

    /// A kernel on a queue copies back at its end.
    pub(super) fn copy_back_later(&mut self, object: ObjectId) {
        self.state.queued.get_mut(&object).into_iter().for_each(|queued| queued.work.writes_host = true);
    }

    /// Reports work on data that another queue still uses, and puts the new work on its own queue.
    pub(super) fn enqueue(
        &mut self,
        object: ObjectId,
        place: &Place,
        at: Spot<'a>,
        own: Option<OnQueue<'a>>,
        work: Work,
    ) {
        let earlier = self.state.queued.get(&object).copied();
        let is_unordered = |earlier: &Queued| match own {
            // `update self(a)` after `parallel async`, or `update device(a)` while that still reads `a`.
            None => earlier.work.writes_device || earlier.work.reads_device && work.writes_device,
            // `update self(a) async(2)` after `parallel async(1)`. Two `nowait` constructs share no queue.
            Some(own) => {
                let is_other_queue =
                    !self.part().is_acc || own.number.zip(earlier.on.number).is_some_and(|(a, b)| a != b);
                is_other_queue
                    && earlier.work.writes_device
                    && !work.writes_device
                    && earlier.on.clause != own.clause
            }
        };
        let is_fault = earlier.as_ref().is_some_and(is_unordered);
        if let Some(earlier) = earlier.filter(|_| is_fault) {
            self.report_queued(FaultKind::StillQueued(&earlier.on.queue.wait), place, at, earlier);
        }
        // Work that only reads leaves the earlier queue as the one to wait for.
        let only_reads = !work.writes_device && !work.writes_host;
        if only_reads && earlier.is_some() && !is_fault {
            return;
        }
        let Some(mut on) = own.filter(|it| it.is_sure) else {
            return earlier.into_iter().for_each(|_| _ = self.state.queued.remove(&object));
        };
        // Work from two queues is done when either has been waited for, as far as this can tell.
        on.number = on.number.filter(|_| earlier.is_none_or(|it| it.on.number == on.number));
        let had = earlier.map(|it| it.work).unwrap_or_default();
        let work = Work {
            writes_device: work.writes_device || had.writes_device,
            writes_host: work.writes_host || had.writes_host,
            ..work
        };
        self.state.queued.insert(object, Queued { on, work });
    }
}
