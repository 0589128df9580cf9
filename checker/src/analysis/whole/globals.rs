//! The variables that last for the whole run, whichever files name them.

use accinst_grammars::program::Name;
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::{Callee, FileId, ProcedureId, Whole};
use crate::analysis::behaviour::{Call, Home, Place, Residence, Step, Term, Variable, VariableId};

pub(crate) type GlobalId = usize;

pub(crate) struct Global<'a> {
    /// Its definition, or else any declaration, with the file of that.
    pub(crate) variable: &'a Variable,
    pub(crate) file: FileId,
    /// Whether code that is not understood may map it or change it.
    pub(crate) is_doubtful: bool,
    pub(crate) is_thread_private: bool,
    /// Whether it has different values in turn, which matter to each other: `n = n + 2`.
    pub(crate) is_stepped: bool,
    has_unseen_stores: bool,
    pub(crate) residence: Option<(FileId, &'a Residence)>,
    /// The one value that the program gives it, with the file that does.
    pub(crate) only_value: Option<(FileId, &'a Term)>,
}

impl<'a> Whole<'a> {
    pub(super) fn link_globals(&mut self) {
        // Where several files define a name, as the variants of a program do, each has its own.
        let mut definitions: FxHashMap<&Name, usize> = FxHashMap::default();
        for variable in self.files.iter().flat_map(|(_, part)| &part.variables).filter(|it| it.is_defined) {
            if let Home::Global(key) = &variable.home {
                // Every unit that has a common block declares it.
                *definitions.entry(key).or_default() += usize::from(!key.starts_with('/'));
            }
        }
        let is_shared = |key: &Name| definitions.get(key).is_none_or(|&count| count <= 1);
        let is_unsure = |variable: &Variable| match &variable.home {
            Home::Global(key) => !is_shared(key) && !variable.is_defined,
            home => *home == Home::Unknown,
        };
        let mut shared: FxHashMap<&Name, GlobalId> = FxHashMap::default();
        self.global_ids = self.files.iter().map(|(_, part)| vec![None; part.variables.len()]).collect();
        // The unsure ones are many, and come last so that sets of the others stay small.
        for takes_unsure in [false, true] {
            self.first_unsure = self.globals.len();
            for file in 0..self.files.len() {
                let variables = self.part(file).variables.iter().enumerate();
                for (at, variable) in variables.filter(|(_, it)| is_unsure(it) == takes_unsure) {
                    let id = match &variable.home {
                        Home::Local(_) | Home::This => continue,
                        Home::Global(key) if is_shared(key) => {
                            *shared.entry(key).or_insert(self.globals.len())
                        }
                        _ => self.globals.len(),
                    };
                    self.add_declaration(id, file, variable);
                    self.global_ids[file][at] = Some(id);
                }
            }
        }
        self.resident = (0..self.globals.len()).filter(|&id| self.globals[id].residence.is_some()).collect();
        self.doubt_namesakes();
        self.doubt_other_names();
    }

    /// Units may give the members of a COMMON block different names, and what C only declares may be defined
    /// in another language.
    fn doubt_other_names(&mut self) {
        let mut layouts: FxHashMap<&Name, Option<u64>> = FxHashMap::default();
        let variables = self.files.iter().flat_map(|(_, part)| &part.variables);
        for (block, digest) in variables.filter_map(|it| it.common.as_ref()) {
            let known = layouts.entry(block).or_insert(Some(*digest));
            *known = known.filter(|it| it == digest);
        }
        for global in &mut self.globals {
            let is_renamed =
                global.variable.common.as_ref().is_some_and(|(block, _)| layouts[block].is_none());
            global.is_doubtful |=
                is_renamed || !global.variable.is_defined && !self.files[global.file].1.is_fortran;
        }
    }

    /// Constructors, finalisers and the procedures of operators are called where no step shows it.
    pub(super) fn doubt_implicit_mappings(&mut self) {
        for id in 0..self.procedures.len() {
            let linked = &self.procedures[id];
            let may_be_implicit =
                linked.procedure.is_special || self.loose_names.contains(linked.procedure.name.as_str());
            if may_be_implicit && !linked.has_callers && linked.reach.uses_device {
                linked.reach.moved.ones().for_each(|global| self.globals[global].is_doubtful = true);
                self.may_map_members = true;
            }
        }
    }

    /// The globals that have one of some names, in any letter case.
    pub(crate) fn globals_among(&self, names: &[Name]) -> impl Iterator<Item = GlobalId> {
        names.iter().filter_map(|name| self.globals_named.get(&name.to_ascii_lowercase())).flatten().copied()
    }

    fn add_declaration(&mut self, id: GlobalId, file: FileId, variable: &'a Variable) {
        if id == self.globals.len() {
            let (residence, only_value) = (None, None);
            self.globals.push(Global {
                variable,
                file,
                is_doubtful: false,
                is_thread_private: false,
                is_stepped: false,
                has_unseen_stores: false,
                residence,
                only_value,
            });
            self.globals_named.entry(variable.name.to_ascii_lowercase()).or_default().push(id);
        }
        let global = &mut self.globals[id];
        if variable.is_defined && !global.variable.is_defined {
            (global.variable, global.file) = (variable, file);
        }
        global.is_doubtful |= variable.is_doubtful && (variable.is_defined || variable.has_unseen_stores);
        global.is_stepped |= variable.is_stepped;
        global.has_unseen_stores |= variable.has_unseen_stores;
        global.is_thread_private |= variable.is_thread_private;
        let is_better = |own: &&Residence| global.residence.is_none() || **own != Residence::Unclear;
        global.residence =
            variable.residence.as_ref().filter(is_better).map(|it| (file, it)).or(global.residence);
    }

    /// A variable whose declaration is not seen may be any global of its name.
    fn doubt_namesakes(&mut self) {
        let mut changed = FixedBitSet::with_capacity(self.globals.len());
        for linked in &self.procedures {
            linked.procedure.visit(&mut |step, _| {
                if !matches!(step, Step::Access(touch) if !touch.what.effect.may_write()) {
                    changed.extend(
                        step.places().iter().filter_map(|it| self.global_id(linked.file, it.variable)),
                    );
                }
            });
        }
        changed.remove_range(..self.first_unsure);
        let mut names: Vec<Name> =
            changed.ones().map(|id| self.globals[id].variable.name.to_ascii_lowercase()).collect();
        names.sort();
        names.dedup();
        let namesakes = names.iter().flat_map(|name| &self.globals_named[name]).copied();
        for id in namesakes.chain(self.first_unsure..self.globals.len()) {
            self.globals[id].is_doubtful = true;
        }
    }

    /// Finds the scalars that get one value, from their declaration or from a statement that always runs.
    pub(super) fn find_constants(&mut self) {
        let mut values: Vec<Vec<(FileId, &'a Term)>> = self
            .globals
            .iter()
            .map(|it| Vec::from_iter(it.variable.initial.as_ref().map(|term| (it.file, term))))
            .collect();
        let changed_parameters = self.changed_parameters();
        for linked in &self.procedures {
            let file = linked.file;
            let mut note = |id: Option<GlobalId>, value: &'a Term| {
                id.into_iter().for_each(|id| values[id].push((file, value)))
            };
            let global =
                |place: &Place| self.global_id(file, place.variable).filter(|_| place.members.is_empty());
            for outer in &linked.procedure.steps {
                outer.visit(None, &mut |step, _| match step {
                    Step::Set(place, value) if std::ptr::eq(step, outer) => note(global(place), value),
                    Step::Set(place, _) | Step::Lose(place) => note(global(place), &Term::Unknown),
                    Step::Call(call) => {
                        let changed = self.changed_arguments(file, call, &changed_parameters);
                        changed.into_iter().for_each(|place| note(global(place), &Term::Unknown));
                    }
                    Step::Skipped(names) => {
                        self.globals_among(names).for_each(|id| note(Some(id), &Term::Unknown))
                    }
                    _ => {}
                });
            }
        }
        for (global, values) in self.globals.iter_mut().zip(values) {
            let is_all_seen = !global.has_unseen_stores
                && !global.is_doubtful
                && (!self.is_partial || global.variable.is_constant || global.variable.home == Home::Static);
            global.only_value = values.first().copied().filter(|_| values.len() == 1 && is_all_seen);
        }
    }

    /// For each procedure, the scalar parameters that it or its callees may store to.
    fn changed_parameters(&self) -> Vec<Vec<VariableId>> {
        let mut changed: Vec<Vec<VariableId>> = vec![Vec::new(); self.procedures.len()];
        for (linked, changed) in self.procedures.iter().zip(&mut changed) {
            linked.procedure.visit(&mut |step, _| match step {
                Step::Set(place, _) | Step::Lose(place) => changed.push(place.variable),
                Step::Access(touch) if touch.what.effect.may_write() => {
                    changed.push(touch.what.place.variable)
                }
                _ => {}
            });
            *changed =
                linked.procedure.parameters.iter().copied().filter(|it| changed.contains(it)).collect();
        }
        let order = self.callees_first();
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for &id in &order {
                let linked = &self.procedures[id];
                let passed_on = linked
                    .calls
                    .iter()
                    .flat_map(|(call, _)| self.changed_arguments(linked.file, call, &changed));
                for variable in passed_on.map(|place| place.variable).collect::<Vec<_>>() {
                    if linked.procedure.parameters.contains(&variable) && !changed[id].contains(&variable) {
                        changed[id].push(variable);
                        has_grown = true;
                    }
                }
            }
        }
        changed
    }

    fn changed_arguments(&self, file: FileId, call: &'a Call, changed: &[Vec<VariableId>]) -> Vec<&'a Place> {
        let is_fortran = self.part(file).is_fortran;
        let places = call.arguments.iter().enumerate().filter_map(|(position, argument)| {
            let is_changed = |callee: ProcedureId| {
                self.parameter(callee, call, position).is_some_and(|id| {
                    let is_reached =
                        argument.is_address || self.variable(self.procedures[callee].file, id).is_reference;
                    is_reached && changed[callee].contains(&id)
                })
            };
            let may_change = match self.callee(file, call) {
                Callee::One(callee) => is_changed(*callee),
                _ => is_fortran || argument.is_address,
            };
            argument.place.as_ref().filter(|_| may_change)
        });
        places.collect()
    }
}
