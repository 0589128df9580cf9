//! Which procedures run in a team or on a device, and what they store to when they do.

use accinst_grammars::Span;
use rustc_hash::FxHashSet;

use super::{Callee, GlobalId, ProcedureId, Spot, Whole};
use crate::analysis::behaviour::{Argument, Call, Procedure, THIS, Threads, VariableId};
use crate::finding::MOST_CALLS;

/// A procedure's first stores to this many variables are kept. More would only repeat the finding.
const MOST_STORES: usize = 4;

/// Something that a procedure does, itself or through its callees.
#[derive(Clone)]
pub(crate) struct Below<'a, T> {
    pub(crate) what: T,
    pub(crate) at: Spot<'a>,
    /// The first calls on the way to it, from the innermost.
    pub(crate) calls: Vec<Spot<'a>>,
}

impl<'a, T> Below<'a, T> {
    fn add_call(&mut self, call: Spot<'a>) {
        self.calls.extend((self.calls.len() < MOST_CALLS).then_some(call));
    }
}

/// A store that every call of a procedure makes.
type Store<'a> = Below<'a, Stored>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stored {
    Global(GlobalId),
    Parameter(VariableId),
}

impl<'a> Whole<'a> {
    /// The stores of each procedure, at any depth.
    pub(crate) fn stores(&self) -> Vec<Vec<Store<'a>>> {
        let mut all: Vec<Vec<Store>> = vec![Vec::new(); self.procedures.len()];
        for id in self.callees_first() {
            let (linked, mut stores) = (&self.procedures[id], Vec::new());
            for (variable, span) in &linked.procedure.stores {
                let store =
                    |target| Store { what: target, at: self.spot(linked.file, span), calls: Vec::new() };
                stores.extend(self.stored(id, *variable).map(store));
            }
            for (call, _) in linked.calls.iter().filter(|(call, _)| call.is_certain) {
                let Callee::One(callee) = *self.callee(linked.file, call) else { continue };
                for mut store in all[callee].iter().cloned() {
                    let whole_variable = |argument: &Argument| {
                        argument
                            .place
                            .as_ref()
                            .filter(|it| !it.is_of_element && !argument.is_part)
                            .map(|it| it.variable)
                    };
                    let target = match store.what {
                        // A method that is called without an object works on its caller's.
                        Stored::Parameter(THIS) if call.object.is_none() => {
                            Some(store.what).filter(|_| self.is_sibling(id, callee))
                        }
                        Stored::Parameter(parameter) => self
                            .argument_for(callee, call, parameter)
                            .and_then(whole_variable)
                            .and_then(|it| self.stored(id, it)),
                        global => Some(global),
                    };
                    store.add_call(self.spot(linked.file, &call.span));
                    let is_new = |target: &Stored| !stores.iter().any(|it: &Store| it.what == *target);
                    stores.extend(target.filter(is_new).map(|target| Store { what: target, ..store }));
                }
            }
            // A lock that one callee takes may guard any of them.
            stores.truncate(if linked.reach.takes_lock { 0 } else { MOST_STORES });
            all[id] = stores;
        }
        all
    }

    /// Whether two procedures are methods of one C++ class.
    pub(crate) fn is_sibling(&self, one: ProcedureId, other: ProcedureId) -> bool {
        let [one, other] = [one, other].map(|id| self.procedures[id].procedure);
        !one.owner.is_empty() && one.owner == other.owner && other.name != other.owner
    }

    fn stored(&self, procedure: ProcedureId, id: VariableId) -> Option<Stored> {
        let linked = &self.procedures[procedure];
        let variable = self.variable(linked.file, id);
        match self.global_id(linked.file, id) {
            Some(global) => {
                let is_shared = !self.globals[global].is_thread_private
                    && !variable.may_be_hidden
                    && global < self.first_unsure;
                is_shared.then_some(Stored::Global(global))
            }
            None => {
                let is_callers = linked.procedure.parameters.contains(&id)
                    && (variable.is_reference || variable.is_dynamic);
                (is_callers || id == THIS).then_some(Stored::Parameter(id))
            }
        }
    }

    pub(crate) fn argument_for(
        &self,
        callee: ProcedureId,
        call: &'a Call,
        parameter: VariableId,
    ) -> Option<&'a Argument> {
        let linked = &self.procedures[callee];
        let receiver = if self.part(linked.file).is_fortran {
            linked.procedure.parameters.first().copied()
        } else {
            Some(THIS)
        };
        if let Some(object) = call.object.as_ref().filter(|_| receiver == Some(parameter)) {
            return Some(object);
        }
        let position =
            (0..call.arguments.len()).find(|&at| self.parameter(callee, call, at) == Some(parameter))?;
        Some(&call.arguments[position])
    }

    /// The procedures that a main program calls, and that nothing can call from a team.
    pub(crate) fn never_in_team(&self) -> Vec<ProcedureId> {
        let ids = || 0..self.procedures.len();
        let in_team = self.procedures.iter().flat_map(|linked| {
            let calls = linked.calls.iter().filter(|(call, _)| {
                !matches!(call.threads, Threads::Callers) || linked.procedure.has_hidden_text
            });
            calls.flat_map(|(call, _)| self.callee(linked.file, call).candidates()).copied()
        });
        let is_main = |id: &ProcedureId| self.procedures[*id].procedure.is_main;
        // What nothing here calls may be a library's entry, which its users may call from a team.
        let unknown = ids().filter(|id| {
            !is_main(id) && (!self.procedures[*id].has_callers || self.may_have_unseen_callers(*id))
        });
        let may_be_in_team: FxHashSet<_> = self.reached_from(in_team.chain(unknown)).into_iter().collect();
        let mut called = self.reached_from(ids().filter(is_main));
        called.retain(|id| !may_be_in_team.contains(id) && !is_main(id));
        called
    }

    /// For each procedure, what `own` finds in it, or else in a callee that `leads_out` lets it come from.
    pub(crate) fn first_at_any_depth<T: Clone>(
        &self,
        own: impl Fn(&'a Procedure) -> Option<(T, &'a Span)>,
        leads_out: impl Fn(&Call) -> bool,
    ) -> Vec<Option<Below<'a, T>>> {
        let mut found: Vec<Option<Below<T>>> = vec![None; self.procedures.len()];
        for id in self.callees_first() {
            let linked = &self.procedures[id];
            let here = own(linked.procedure).map(|(what, span)| Below {
                what,
                at: self.spot(linked.file, span),
                calls: Vec::new(),
            });
            found[id] = here.or_else(|| {
                linked.calls.iter().filter(|(call, _)| leads_out(call)).find_map(|(call, _)| {
                    let Callee::One(callee) = self.callee(linked.file, call) else { return None };
                    let mut below = found[*callee].clone()?;
                    below.add_call(self.spot(linked.file, &call.span));
                    Some(below)
                })
            });
        }
        found
    }

    /// The procedures that some caller, at any depth, calls inside a `try`.
    pub(crate) fn guarded_by_try(&self) -> FxHashSet<ProcedureId> {
        let guarded = self.procedures.iter().flat_map(|linked| {
            let calls = linked.calls.iter().filter(|(call, _)| call.is_in_try);
            calls.flat_map(|(call, _)| self.callee(linked.file, call).candidates()).copied()
        });
        self.reached_from(guarded).into_iter().collect()
    }

    /// The procedures that a directive anywhere declares for a device.
    pub(crate) fn declared_for_device(&self) -> FxHashSet<&'a str> {
        self.files.iter().flat_map(|(_, part)| &part.device_procedures).map(|name| name.as_str()).collect()
    }

    /// Each call that a device makes, with its caller and its callee. A callee's own calls count if
    /// `is_built`.
    pub(crate) fn device_calls(
        &self,
        is_built: impl Fn(ProcedureId, ProcedureId) -> bool,
    ) -> Vec<(ProcedureId, &'a Call, ProcedureId)> {
        let calls_of = |caller: ProcedureId, in_kernel_only: bool| {
            let linked = &self.procedures[caller];
            let calls = linked.calls.iter().filter(move |(_, kernel)| kernel.is_some() == in_kernel_only);
            calls.filter_map(move |&(call, _)| match self.callee(linked.file, call) {
                Callee::One(callee) => Some((caller, call, *callee)),
                _ => None,
            })
        };
        let mut found: Vec<_> = (0..self.procedures.len()).flat_map(|id| calls_of(id, true)).collect();
        let (mut next, mut seen) = (0, FxHashSet::default());
        while let Some(&(caller, _, callee)) = found.get(next) {
            if is_built(caller, callee) && seen.insert(callee) {
                found.extend(calls_of(callee, false));
            }
            next += 1;
        }
        found
    }
}
