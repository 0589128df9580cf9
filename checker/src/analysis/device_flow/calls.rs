//! Calls: into the callee where that is worth it, and otherwise past it.

use accinst_grammars::program::Shape;

use super::accesses::Use;
use super::objects::{Found, Object};
use super::{Frame, Side, Walk};
use crate::analysis::behaviour::{Argument, Call, CalleeName, Effect, THIS, VariableId};
use crate::analysis::library;
use crate::analysis::whole::{Callee, ProcedureId, Reach};

/// Deeper calls are not followed, which bounds the walk's own stack.
const DEEPEST_CALL: usize = 24;

impl<'a> Walk<'_, 'a> {
    pub(super) fn call(&mut self, call: &'a Call) {
        let whole = self.whole;
        let callee = whole.callee(self.frame().file, call);
        if !matches!(callee, Callee::Library) {
            self.forget_unsure();
        }
        match callee {
            Callee::One(callee) if self.is_worth_following(*callee, call) => self.follow(*callee, call),
            Callee::Library => self.library_call(call),
            Callee::Unknown => self.pass_by(call, &whole.everything),
            Callee::Among(candidates) => {
                // It may be a library's namesake, too.
                self.library_call(call);
                candidates.iter().for_each(|&id| self.pass_by(call, &whole.procedures[id].reach))
            }
            Callee::One(callee) => self.pass_by(call, &whole.procedures[*callee].reach),
        }
    }

    fn forget_unsure(&mut self) {
        for object in self.frame().unsure.clone() {
            self.forget_contents(object);
            self.state.queued.remove(&object);
        }
    }

    fn is_worth_following(&mut self, callee: ProcedureId, call: &'a Call) -> bool {
        let reach = &self.whole.procedures[callee].reach;
        let is_recursive = self.frames.iter().any(|frame| frame.procedure == callee);
        if is_recursive || self.frames.len() == DEEPEST_CALL || self.budget.is_spent(callee) {
            return false;
        }
        let mut places = call.places();
        let may_matter = self.budget.is_ample
            || reach.uses_device
            || !self.state.with_contents.is_disjoint(&reach.touched)
            || places.any(|place| {
                let object = self.find(place).object;
                self.state
                    .data
                    .get(&object)
                    .is_some_and(|datum| datum.is_mapped() || datum.fresh.write().is_some())
            });
        may_matter && self.budget.spend(callee, self.whole.procedures[callee].step_count)
    }

    fn follow(&mut self, callee: ProcedureId, call: &'a Call) {
        let (whole, guard) = (self.whole, self.guard);
        let linked = &whole.procedures[callee];
        let mut frame = Frame::new(whole, callee, Some(self.spot(&call.span)), self.tick());
        frame.given.extend(linked.procedure.parameters.iter().map(|&id| (id, false)));
        let object = match &call.object {
            Some(object) => object.place.as_ref().map(|place| self.find(place).object),
            // A method that is called without an object works on its caller's.
            None => (!self.part().is_fortran && matches!(call.callee, CalleeName::Plain { .. }))
                .then(|| self.variable_object(THIS)),
        };
        let receiver =
            if self.part().is_fortran { linked.procedure.parameters.first().copied() } else { Some(THIS) };
        if let Some((receiver, object)) = receiver.zip(object) {
            frame.objects.insert(receiver, object);
            frame.given.insert(receiver, true);
        }
        for (position, argument) in call.arguments.iter().enumerate() {
            match whole.parameter(callee, call, position) {
                Some(parameter) => self.bind(&mut frame, parameter, argument),
                None => argument.place.iter().for_each(|place| self.lose_place(place)),
            }
        }
        self.frames.push(frame);
        self.steps(&linked.procedure.steps);
        let frame = self.frames.pop().expect("it has just been pushed");
        self.result = frame.result.map(|object| self.followed(Found { object, is_part: false }).object);
        if let Some(result) = self.result.take_if(|_| frame.has_several_results) {
            self.lose(result);
        }
        let ended = frame
            .own
            .iter()
            .filter(|&&id| !self.objects[id].is_aliased)
            .flat_map(|&id| self.objects.family(id));
        for id in ended.filter(|&id| !self.objects[id].is_aliased) {
            self.state.data.remove(&id);
            self.state.values.remove(&id);
            self.state.queued.remove(&id);
        }
        self.guard = guard;
    }

    fn bind(&mut self, frame: &mut Frame<'a>, id: VariableId, argument: &'a Argument) {
        let parameter = self.whole.variable(frame.file, id);
        let slot = argument.place.as_ref().map(|place| self.slot(place));
        // An optional argument that is passed on is given only if the caller's own is.
        let own = argument.place.as_ref().filter(|it| it.members.is_empty()).map(|it| it.variable);
        let is_own_parameter = own.is_some_and(|it| {
            self.whole.procedures[self.frame().procedure].procedure.parameters.contains(&it)
        });
        let is_given = if is_own_parameter {
            own.and_then(|it| self.frame().given.get(&it).copied())
        } else {
            Some(true)
        };
        match is_given {
            Some(is_given) => frame.given.insert(id, is_given),
            None => frame.given.remove(&id),
        };
        if let Some(slot) = slot.filter(|it| parameter.is_reference && !argument.is_part && !it.is_part) {
            frame.objects.insert(id, slot.object);
            return;
        }
        let is_array = parameter.shape != Shape::Scalar;
        let may_be_address = is_array || parameter.is_record || parameter.is_reference;
        let variable = Some((frame.file, parameter));
        let object =
            self.new_object(Object { variable, is_array, is_foreign: may_be_address, ..Object::default() });
        frame.objects.insert(id, object);
        frame.own.push(object);
        let value = self.value(&argument.value);
        if let Some(value) = value.filter(|_| !argument.is_address) {
            self.give_value(object, Some(value));
        }
        let Some((slot, place)) = slot.zip(argument.place.as_ref()).filter(|_| may_be_address) else {
            return;
        };
        // `set_up(&p)` may point `p` elsewhere, and so may `set_up(&s.p)`.
        let may_be_pointer =
            self.variable(place.variable).shape == Shape::Pointer || !place.members.is_empty();
        let is_repointed = argument.is_address && !argument.is_part && may_be_pointer;
        if is_repointed && self.whole.procedures[frame.procedure].reach.may_repoint() {
            self.lose(slot.object);
        }
        let target = self.followed(slot);
        let is_part = target.is_part || argument.is_part;
        self.change(object, |datum| (datum.target, datum.is_offset) = (Some(target.object), is_part));
    }

    /// Forgets all that a call which is not followed may have done.
    fn pass_by(&mut self, call: &'a Call, reach: &Reach) {
        let may_move = reach.uses_device || reach.may_repoint();
        let is_on_host = matches!(self.side, Side::Host);
        let mut objects: Vec<_> = call.places().map(|it| self.slot(it).object).collect();
        objects.extend(self.frame().objects.get(&THIS));
        for object in objects {
            if may_move && is_on_host {
                self.forget_mapping(object, reach.uses_device || reach.is_open)
            } else {
                self.forget_contents(object)
            }
        }
        self.lose_addresses(call, may_move);
        if self.is_alone {
            self.forget_global_values();
        }
        if self.whole.procedures[self.frame().procedure].procedure.shares_locals {
            self.forget_shared_locals(may_move);
        }
        self.forget_globals(reach);
        let waits_in_destructor = reach.destroys && self.whole.destructors_may_wait;
        if (reach.uses_device || reach.is_open || waits_in_destructor) && is_on_host {
            self.wait_for_all();
        }
    }

    /// A contained procedure can reach the variables of its host.
    fn forget_shared_locals(&mut self, may_move: bool) {
        let file = self.frame().file;
        let hosts = self
            .frames
            .iter()
            .filter(|it| it.file == file && self.whole.procedures[it.procedure].procedure.shares_locals);
        let mut objects: Vec<_> = hosts.flat_map(|frame| frame.objects.values().copied()).collect();
        objects.sort_unstable();
        objects
            .into_iter()
            .for_each(|id| if may_move { self.forget_mapping(id, true) } else { self.forget_contents(id) });
        // It may be the first to name some of them.
        self.frames
            .iter_mut()
            .filter(|it| it.file == file)
            .for_each(|frame| frame.has_unseen_uses |= may_move);
    }

    /// `allocate_aligned(&p)` gives `p` storage that is not followed.
    fn lose_addresses(&mut self, call: &'a Call, may_repoint: bool) {
        let addresses = call.arguments.iter().filter(|it| may_repoint && it.is_address && !it.is_part);
        for place in addresses.flat_map(|it| &it.place) {
            if self.variable(place.variable).shape == Shape::Pointer || !place.members.is_empty() {
                self.lose_place(place);
            }
        }
    }

    fn library_call(&mut self, call: &'a Call) {
        let name = call.name();
        let is_runtime = library::is_device_routine(name);
        for (position, argument) in call.arguments.iter().enumerate() {
            let Some(place) = &argument.place else { continue };
            let slot = self.slot(place);
            let found = self.followed(slot);
            let is_by_value = !self.part().is_fortran
                && !argument.is_address
                && !self.variable(place.variable).is_record
                && self.variable(place.variable).shape == Shape::Scalar;
            match library::buffer_effect(name, position) {
                _ if is_by_value => {}
                _ if is_runtime && !library::keeps_mappings(name) || library::takes_address(name) => {
                    self.lose(slot.object)
                }
                _ if self.datum(found.object).is_device_address => {
                    self.device_buffer(found.object, place, argument, name)
                }
                Some(effect) if argument.keyword.is_empty() => {
                    let found = Found { is_part: found.is_part || argument.is_part, ..found };
                    self.use_data(Use {
                        found,
                        place,
                        effect,
                        at: self.spot(&argument.span),
                        touched: None,
                        is_guarded: false,
                    });
                    self.forget_value(found.object);
                }
                _ if library::is_known(name) => self.forget_contents(found.object),
                _ => self.forget_mapping(found.object, true),
            }
        }
        if let Some(place) = call.object.as_ref().and_then(|it| it.place.as_ref()) {
            let object = self.find(place).object;
            self.forget_mapping(object, true);
        }
        self.lose_addresses(call, !library::is_known(name));
        if library::changes_device(name) {
            self.lose_all();
        }
        if is_runtime || library::waits_for_device(name) {
            self.wait_for_all();
        }
    }

    /// A library works on the device's copy, inside `host_data`.
    fn device_buffer(
        &mut self,
        object: usize,
        place: &'a crate::analysis::behaviour::Place,
        argument: &'a Argument,
        name: &str,
    ) {
        // A library for the device may be on the same stream as a queue, but MPI never is.
        if library::is_mpi(name) {
            self.enqueue(object, place, self.spot(&argument.span), None, Effect::Read.into());
        }
        self.forget_contents(object);
    }
}
