//! What the directives for a device do, around their data clauses.

use super::accesses::Kernel;
use super::clauses::Listed;
use super::queues::OnQueue;
use super::state::Datum;
use super::{FaultKind, Side, Walk};
use crate::analysis::behaviour::{DeviceStep, DeviceStepKind, Step};
use crate::analysis::whole::Spot;

/// A GPU has some hundred multiprocessors, and each gang runs on one.
const FEW_GANGS: i64 = 16;

impl<'a> Walk<'_, 'a> {
    pub(super) fn device_step(&mut self, step: &'a DeviceStep) {
        use DeviceStepKind::*;
        if !matches!(self.side, Side::Host) {
            return self.steps(&step.steps);
        }
        // The other model's directives may be in this build, or only in another.
        let is_own_model = self.part().is_acc == self.whole.is_acc;
        match self.number(&step.condition).filter(|_| is_own_model) {
            Some(0) => return self.steps(&step.steps),
            Some(_) => self.waits(step),
            None => return self.may_not_act(step),
        }
        let queue = self.queue_of(step);
        let mut items: Vec<Listed> = step
            .items
            .iter()
            .map(|item| Listed { item, step, found: self.find(&item.place), queue })
            .collect();
        items.retain(|listed| self.can_follow(listed));
        match &step.kind {
            Enter => items.iter().for_each(|it| self.enter(it)),
            Exit => items.iter().for_each(|it| self.exit(it)),
            Update => items.iter().for_each(|it| self.update(it)),
            Shutdown => self.shut_down(self.spot(&step.span)),
            OtherDevice => self.lose_all(),
            Wait => {}
            Addresses | Region | Kernel { .. } => {
                let (addresses, mapped): (Vec<_>, Vec<_>) =
                    items.into_iter().partition(|it| it.item.movement.is_address);
                mapped.iter().for_each(|it| self.enter(it));
                addresses.iter().for_each(|it| self.take_address(it));
                self.body(step, queue);
                addresses
                    .iter()
                    .for_each(|it| self.change(it.found.object, |datum| datum.is_device_address = false));
                if !self.state.is_dead {
                    mapped.iter().for_each(|it| self.exit(it));
                }
            }
        }
    }

    fn body(&mut self, step: &'a DeviceStep, queue: Option<OnQueue<'a>>) {
        let DeviceStepKind::Kernel { needs_present, gangs } = &step.kind else {
            self.steps(&step.steps);
            // Since OpenMP 6.0, `target data` waits for the tasks in it.
            return if !self.part().is_acc {
                self.wait_for_all()
            };
        };
        match gangs.as_ref().and_then(|it| self.number(it)).filter(|count| (1..=FEW_GANGS).contains(count)) {
            Some(count) => {
                self.report(self.new_fault(FaultKind::FewGangs(count), String::new(), self.spot(&step.span)))
            }
            None => _ = self.log.satisfied.insert(self.spot(&step.span)),
        }
        let (guard, depth) = (self.guard, self.frames.len());
        self.side = Side::Device(Kernel { start: self.tick(), depth, needs_present: *needs_present, queue });
        self.steps(&step.steps);
        (self.side, self.guard) = (Side::Host, guard);
    }

    /// `if(on_gpu)`, with a condition that is not known.
    fn may_not_act(&mut self, step: &'a DeviceStep) {
        if !step.waits.is_empty() {
            self.wait_for_all();
        }
        for item in &step.items {
            self.log.satisfied.insert(self.spot(&item.span));
            self.lose_place(&item.place);
        }
        match step.kind {
            DeviceStepKind::Kernel { .. } => return self.on_either_side(&step.steps),
            DeviceStepKind::Shutdown | DeviceStepKind::OtherDevice => self.lose_all(),
            _ => {}
        }
        self.steps(&step.steps);
    }

    pub(super) fn on_either_side(&mut self, steps: &'a [Step]) {
        let side = self.side;
        if let Side::Host = side {
            self.side = Side::Either;
        }
        self.steps(steps);
        self.side = side;
    }

    fn shut_down(&mut self, directive: Spot<'a>) {
        for (object, datum) in self.state.data.clone().into_iter().filter(|(_, datum)| datum.is_mapped()) {
            self.store(object, Datum { shutdown: Some(directive), target: datum.target, ..Datum::default() });
        }
        self.wait_for_all();
    }

    /// Each device has its own data, and which one is in use is not followed.
    pub(super) fn lose_all(&mut self) {
        for (object, _) in self.state.data.clone().into_iter().filter(|(_, datum)| datum.is_mapped()) {
            // Choosing a device at the start leaves what `declare` keeps there as it is.
            let is_resident = self.objects[object].variable.is_some_and(|(_, it)| it.residence.is_some());
            self.change(object, |datum| datum.is_lost = !is_resident);
        }
        self.wait_for_all();
    }
}
