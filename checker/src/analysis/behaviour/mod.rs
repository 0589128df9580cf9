//! What a file's procedures do with data, as plain steps that can be cached and followed from file to file.
//!
//! A step keeps only what the rules about the whole program need, and holds no part of the [`Program`].

mod accesses;
mod calls;
mod directives;
mod pointers;
mod record;
mod routines;
mod step;
mod stores;
mod terms;
mod variables;

use accinst_grammars::program::{
    FunctionKind, Name, Program, Readings, StatementKind, Surroundings, SymbolKind,
};
use accinst_grammars::{Language, Model, Source, Span};
pub(crate) use pointers::RESULT;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
pub(crate) use step::*;
pub(crate) use variables::{Home, Residence, THIS, Variable, VariableId};

use self::variables::Variables;
use super::{Body, File, Unit};
use crate::{Compiler, Options};

/// A file's procedures, once for each model that it uses.
#[doc(hidden)]
#[derive(Default, Serialize, Deserialize)]
pub struct Behaviour(pub(crate) Vec<Part>);

/// A file in one choice of `#if` branches, with the directives of one model.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Part {
    pub(crate) is_acc: bool,
    pub(crate) is_fortran: bool,
    pub(crate) is_cpp: bool,
    /// The files that it includes, as it names them.
    pub(crate) includes: Vec<Name>,
    pub(crate) has_directives: bool,
    pub(crate) has_unified_memory: bool,
    /// Whether it declares a mapper, which maps members that no clause names.
    pub(crate) has_mapper: bool,
    /// Whether the compiler may work out how much of a bare pointer a kernel needs, as NVIDIA's does for
    /// OpenACC.
    pub(crate) infers_sections: bool,
    pub(crate) variables: Vec<Variable>,
    pub(crate) procedures: Vec<Procedure>,
    pub(crate) call_count: usize,
    /// Generic names and renames, each with what it stands for.
    pub(crate) aliases: Vec<(Name, Name)>,
    /// Whether one of its Fortran modules uses all of one that is not seen, or has other unread text.
    pub(crate) has_open_module: bool,
    /// The names that it takes one by one from modules that are not seen.
    pub(crate) unseen_imports: Vec<Name>,
    pub(crate) bindings: Vec<(Name, Name)>,
    /// The procedures that it, or one of its headers, declares for a device.
    pub(crate) device_procedures: Vec<Name>,
    /// The names that may be procedures, and that it mentions other than in a call.
    pub(crate) loose_names: Vec<Name>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Procedure {
    /// Without its module or its class.
    pub(crate) name: Name,
    /// Its Fortran module or its C++ class.
    pub(crate) owner: Name,
    /// The index of its function in the program, which is how its variables know it.
    pub(crate) function: usize,
    pub(crate) heading: Span,
    pub(crate) end: usize,
    pub(crate) is_main: bool,
    /// A constructor, a destructor or an operator of C++.
    pub(crate) is_special: bool,
    pub(crate) takes_lock: bool,
    /// Whether only its own file can call it.
    pub(crate) is_internal: bool,
    /// Whether it holds procedures, or is held by one, so that calls reach variables that are not passed.
    pub(crate) shares_locals: bool,
    /// Whether it has text that was not read or not understood, which may hold a directive.
    pub(crate) has_hidden_text: bool,
    /// Whether such text, or a module that is not seen, may declare any name for it.
    pub(crate) sees_unread_text: bool,
    pub(crate) parameters: Vec<VariableId>,
    pub(crate) has_unknown_parameters: bool,
    /// The parameters whose values it reads before it stores to them.
    pub(crate) inputs: Vec<VariableId>,
    /// Its first call of a library's generator of random numbers, which all threads share, with the name.
    pub(crate) draw: Option<(Name, Span)>,
    /// If it has text that only other builds have, the variables that its steps name and that are not global.
    pub(crate) locals: Vec<VariableId>,
    pub(crate) steps: Vec<Step>,
    /// What every call of it stores to, with nothing to keep other threads away.
    pub(crate) stores: Vec<(VariableId, Span)>,
    /// A `throw` that it does not catch.
    pub(crate) throw: Option<Span>,
    /// Where it keeps the result of `omp_get_num_threads`, outside any construct.
    pub(crate) team_sizes: Vec<Span>,
    /// Its worksharing loops that count on a caller's team, each with its directive's name.
    pub(crate) orphans: Vec<(Name, Span)>,
}

impl Behaviour {
    /// Each model gets the reading with most of its directives. What other builds have instead is unknown
    /// code.
    pub fn of(source: &Source, surroundings: &Surroundings, options: &Options) -> Behaviour {
        let mut readings = Readings::of_any_file(source, surroundings);
        let mut chosen: [Option<(usize, usize, Program)>; 2] = [None, None];
        for (number, reading) in readings.by_ref().enumerate() {
            for program in reading.programs {
                let (count, best) = (directive_count(&program), &mut chosen[program.model as usize]);
                if best.as_ref().is_none_or(|(most, ..)| count > *most) {
                    *best = Some((count, number, program));
                }
            }
        }
        let file = File::new(source, options);
        let part = |(count, number, program): (usize, usize, Program)| {
            let skipped = readings.skipped(number, program.model);
            Part { has_directives: count > 0, ..Part::of(&Unit::new(&file, &program), &skipped) }
        };
        Behaviour(chosen.into_iter().flatten().map(part).collect())
    }
}

fn directive_count(program: &Program) -> usize {
    let mut count = 0;
    program.visit(&mut |_, statement| {
        count += usize::from(matches!(statement.kind, StatementKind::Construct(_)))
    });
    count
}

impl Part {
    fn empty(unit: &Unit) -> Part {
        Part {
            is_acc: unit.program.model == Model::OpenAcc,
            is_fortran: unit.program.language.is_fortran(),
            is_cpp: unit.program.language == Language::Cpp,
            has_unified_memory: unit.has_unified_memory,
            infers_sections: unit.program.model == Model::OpenAcc
                && unit.file.options.compiler.is_none_or(|it| it == Compiler::Nvhpc),
            has_mapper: unit.declares_mapper,
            ..Part::default()
        }
    }

    /// One function, as if nothing were known of any other.
    pub(crate) fn of_function(body: &Body) -> Part {
        let (mut part, mut variables) = (Part::empty(body.unit), Variables::new(body.unit));
        let mut callees = Vec::new();
        // A call of itself is not followed either.
        let procedure = record::procedure(body, &[], &mut variables, &mut callees);
        part.procedures.push(Procedure { name: Name::default(), ..procedure });
        Part { variables: variables.into_list(), call_count: callees.len(), ..part }
    }

    fn of<'a>(unit: &'a Unit<'a>, skipped: &[Span]) -> Part {
        let (program, mut variables, mut callees) = (unit.program, Variables::new(unit), Vec::new());
        let mut part = Part::empty(unit);
        variables.add_globals();
        let mut holders: Vec<usize> = Vec::new();
        for (index, function) in program.functions.iter().enumerate() {
            while holders.pop_if(|&mut it| program.functions[it].span.end <= function.span.start).is_some() {}
            let holder = holders.last().map(|&it: &usize| &program.functions[it]);
            holders.push(index);
            if function.kind == FunctionKind::Declarations || function.is_interface {
                continue;
            }
            let [from, to] = [function.span.start, function.span.end]
                .map(|at| skipped.partition_point(|it| it.start < at));
            let body = Body::new(unit, index);
            let mut procedure =
                record::procedure(&body, &skipped[from..to.max(from)], &mut variables, &mut callees);
            match holder.filter(|_| part.is_fortran) {
                Some(module) if module.kind == FunctionKind::Declarations => {
                    procedure.owner = module.name.clone()
                }
                Some(_) => (procedure.is_internal, procedure.shares_locals) = (true, true),
                None => {}
            }
            part.procedures.push(procedure);
        }
        let is_procedure = |kind: SymbolKind| matches!(kind, SymbolKind::Procedure | SymbolKind::Unseen);
        let procedures = || program.symbols.iter().filter(|it| it.kind == SymbolKind::Procedure);
        let internal: FxHashSet<&Name> =
            procedures().filter(|it| it.is_internal).map(|it| &it.name).collect();
        part.procedures.iter_mut().for_each(|it| it.is_internal |= internal.contains(&it.name));
        let by_headers = procedures().filter(|it| it.is_on_device).map(|it| it.name.clone());
        part.device_procedures = program.device_procedures().map(Name::from).chain(by_headers).collect();
        part.call_count = callees.len();
        part.includes = unit.file.source.includes().iter().map(|it| Name::from(&it.name)).collect();
        let called: FxHashSet<usize> = callees.into_iter().collect();
        let mentions = program.mentions().iter().filter(|(_, span)| !called.contains(&span.start));
        let loose = mentions.map(|(id, _)| &program[*id]).filter(|it| is_procedure(it.kind));
        // A constructor's list of initialisers is not lowered.
        let constructors = program.functions.iter().filter(|it| record::is_special(it));
        let headings = constructors
            .map(|it| it.span.start..it.body.first().map_or(it.span.end, |first| first.span.start));
        let unread = skipped.iter().cloned().chain(headings).flat_map(|span| record::names_in(unit, &span));
        part.loose_names = loose.map(|it| record::last_part(&it.name).into()).chain(unread).collect();
        part.loose_names.sort();
        part.loose_names.dedup();
        part.has_open_module = part.is_fortran
            && program
                .functions
                .iter()
                .any(|it| it.sees_unread_text && it.kind == FunctionKind::Declarations);
        let unseen =
            program.symbols.iter().filter(|it| it.is_imported && it.may_be_hidden && it.origin().is_empty());
        part.unseen_imports = unseen.map(|it| it.name.clone()).collect();
        (part.aliases, part.bindings) = (program.aliases.clone(), program.bindings.clone());
        Part { variables: variables.into_list(), ..part }
    }
}
