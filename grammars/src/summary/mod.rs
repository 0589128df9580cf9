//! What other files need to know of a file: its modules, its procedures, and what each of those mentions.
//!
//! A summary depends on nothing but the file and its headers, so it can be cached by their text.

mod calls;
mod modules;

use std::collections::{BTreeMap, BTreeSet};

pub use calls::CallGraph;
pub(crate) use modules::{Access, Export};
pub use modules::{Entity, Module, Modules, Use};
use serde::{Deserialize, Serialize};

use crate::program::{
    Function, FunctionKind, Name, Program, Purpose, Readings, StatementKind, Surroundings, SymbolId,
    SymbolKind,
};
use crate::tables::ClauseName;
use crate::{Model, Source, Span};

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub modules: Vec<Module>,
    pub procedures: Vec<Procedure>,
    /// Names that stand for others: macros, generic interfaces, and what a USE statement renames.
    pub aliases: BTreeSet<(Name, Name)>,
    /// The variables of which each thread has its own, with the members of such common blocks.
    pub thread_private: BTreeSet<Name>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Procedure {
    /// The identifiers whose mention may mean a call of it.
    pub called_as: Vec<Name>,
    /// The identifiers in its text, in any `#if` branch, that are not its own variables.
    pub mentions: BTreeSet<Name>,
    /// Whether one of its directives has a `nowait` clause.
    pub has_nowait: bool,
}

impl Summary {
    pub fn of(source: &Source, surroundings: &Surroundings) -> Summary {
        let mut summary = Summary::default();
        let mut procedures = BTreeMap::new();
        let mut readings = Readings::with_purpose(source, surroundings, Purpose::Summary);
        let mut modules_of_readings = Vec::new();
        for reading in readings.by_ref() {
            let mut modules: Vec<Module> = Vec::new();
            for mut program in reading.programs {
                summary.add(source, &program, &mut procedures);
                // Each model's program knows what its own directives say about a variable.
                let own = program.take_modules();
                if modules.is_empty() {
                    modules = own;
                } else {
                    modules.iter_mut().zip(own).for_each(|(module, other)| module.add_directives_of(&other));
                }
            }
            modules_of_readings.push(modules);
        }
        // A template may compute any name.
        if readings.refusal().is_none() && !source.is_template() {
            let is_fortran = source.dialect().language.is_fortran();
            summary.modules = if is_fortran { modules::agreed } else { modules::united }(modules_of_readings);
        }
        summary.procedures = procedures.into_values().collect();
        summary.add_macros(source);
        summary
    }

    /// `procedures` are those so far, by their start.
    fn add(&mut self, source: &Source, program: &Program, procedures: &mut BTreeMap<usize, Procedure>) {
        self.aliases.extend(program.aliases.iter().cloned());
        self.thread_private
            .extend(program.symbols.iter().filter(|it| it.is_thread_private).map(|it| it.name.clone()));
        let nowaits = program.nowaits();
        for function in
            program.functions.iter().filter(|it| it.kind != FunctionKind::Declarations && !it.is_interface)
        {
            let procedure = procedures.entry(function.span.start).or_insert_with(|| Procedure {
                called_as: function.heading.called_as.iter().map(Name::from).collect(),
                mentions: source.identifiers(function.span.clone()).into_iter().map(Name::from).collect(),
                has_nowait: false,
            });
            let next = nowaits.get(nowaits.partition_point(|span| span.start < function.span.start));
            procedure.has_nowait |= next.is_some_and(|span| span.start < function.span.end);
            for parameter in
                function.parameters.iter().map(|&id| &program[id]).filter(|it| !it.is_procedure_by_use)
            {
                procedure.mentions.remove(&parameter.name);
            }
        }
    }

    fn add_macros(&mut self, source: &Source) {
        let is_fortran = source.dialect().language.is_fortran();
        let spelt = |name: &[u8]| {
            if is_fortran {
                Name::from_utf8_lossy(name).to_ascii_lowercase()
            } else {
                Name::from_utf8_lossy(name)
            }
        };
        for (name, body) in source.macros() {
            self.aliases.extend(crate::words(body).map(|word| (spelt(name.as_bytes()), spelt(word))));
        }
    }
}

impl Program {
    /// The directives that have a `nowait` clause, in order.
    #[doc(hidden)]
    pub fn nowaits(&self) -> Vec<Span> {
        let mut spans = Vec::new();
        self.visit(&mut |_, statement| {
            if let (StatementKind::Construct(construct), Model::OpenMp) = (&statement.kind, self.model) {
                let directives = std::iter::once(&construct.directive).chain(&construct.end);
                spans.extend(
                    directives.filter(|it| it.has_clause(ClauseName::Nowait)).map(|it| it.span.clone()),
                );
            }
        });
        spans.sort_by_key(|span| span.start);
        spans
    }

    fn take_modules(&mut self) -> Vec<Module> {
        let on_device = self.device_variables();
        let device_procedures: BTreeSet<String> = self.device_procedures().collect();
        let mut definitions: BTreeMap<&str, Option<&Function>> = BTreeMap::new();
        let mut modules = std::mem::take(&mut self.modules);
        let levels = self.routine_levels();
        for function in self.functions.iter().filter(|it| it.kind == FunctionKind::Procedure) {
            definitions.entry(&function.name).and_modify(|it| *it = None).or_insert(Some(function));
        }
        let entity = |(name, id): &(Name, SymbolId)| {
            let is_procedure = self[*id].kind == SymbolKind::Procedure;
            let is_on_device =
                on_device.contains(id) || is_procedure && device_procedures.contains(name.as_str());
            let mut entity = Entity::of(&self[*id], is_on_device);
            let is_specific = is_procedure && !self.generics.iter().any(|generic| generic.name == *name);
            if let (Some(Some(function)), true) = (definitions.get(name.as_str()), is_specific) {
                entity.arguments = self.argument_uses(function);
                entity.routine_level = levels.get(name.as_str()).copied().unwrap_or_default().into();
            }
            (name.clone(), entity)
        };
        for (module, symbols) in &mut modules {
            module.entities = symbols.iter().map(entity).collect();
        }
        modules.into_iter().map(|(module, _)| module).collect()
    }
}
