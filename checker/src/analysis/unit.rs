//! What holds for a whole file, and for one reading of it.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use accinst_grammars::program::{
    ArgumentUse, DeviceDeclaration, Directive, FunctionKind, Name, Program, SentinelTypo, Statement,
    StatementKind, Storage, SymbolId,
};
use accinst_grammars::tables::{ClauseName, LeafName};
use accinst_grammars::{Language, Source, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::concurrent::is_do_concurrent;
use super::races::SharedUpdate;
use crate::Options;
use crate::suppression::{self, Suppression};

/// Quoted source longer than this is cut short.
const LONGEST_QUOTE: usize = 60;

pub(crate) struct File<'a> {
    pub(crate) source: &'a Source,
    pub(crate) options: &'a Options,
    pub(crate) suppressions: Vec<Suppression<'a>>,
    sentinel_typos: OnceCell<Vec<SentinelTypo>>,
    /// Whether it mentions an atomic type.
    pub(super) has_atomic_types: OnceCell<bool>,
}

pub(crate) struct Unit<'a> {
    pub(crate) file: &'a File<'a>,
    pub(crate) program: &'a Program,
    /// The variables in `acc declare` and `omp declare target` directives.
    pub(crate) declared_on_device: FxHashSet<SymbolId>,
    /// The level of each `acc routine`, with its clause.
    pub(crate) routines: FxHashMap<&'a str, (Level, Span)>,
    /// Its `declare reduction` directives.
    reductions: Vec<&'a Directive>,
    /// Its `requires` directives.
    pub(crate) requirements: Vec<&'a Directive>,
    symbols_by_name: OnceCell<FxHashMap<&'a str, Vec<SymbolId>>>,
    pub(crate) declares_mapper: bool,
    pub(crate) has_unified_memory: bool,
    /// The procedures that the file defines once.
    pub(super) procedures: FxHashMap<&'a Name, Option<usize>>,
    pub(super) updates: RefCell<FxHashMap<usize, Vec<SharedUpdate>>>,
    argument_uses: RefCell<FxHashMap<SymbolId, ArgumentUses>>,
    with_directives: Vec<usize>,
}

type ArgumentUses = Rc<[(Name, ArgumentUse)]>;

/// OpenACC's levels of parallelism, from the finest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Seq,
    Vector,
    Worker,
    /// With its dimension.
    Gang(i64),
}

impl<'a> File<'a> {
    pub(crate) fn new(source: &'a Source, options: &'a Options) -> File<'a> {
        File {
            source,
            options,
            suppressions: suppression::find(source),
            sentinel_typos: OnceCell::new(),
            has_atomic_types: OnceCell::new(),
        }
    }

    pub(crate) fn language(&self) -> Language {
        self.source.dialect().language
    }

    pub(crate) fn sentinel_typos(&self) -> &[SentinelTypo] {
        self.sentinel_typos.get_or_init(|| self.source.slips())
    }

    /// Source text for a message, on one line.
    pub(crate) fn quote(&self, span: &Span) -> String {
        let text = String::from_utf8_lossy(self.source.text().get(span.clone()).unwrap_or_default());
        let line = text.lines().next().unwrap_or_default();
        let shown: String = line.chars().take(LONGEST_QUOTE).collect();
        if shown.len() < text.len() {
            format!("{}…", shown.trim_end_matches([' ', '&', '\\']))
        } else {
            shown
        }
    }
}

impl<'a> Unit<'a> {
    pub(crate) fn new(file: &'a File<'a>, program: &'a Program) -> Unit<'a> {
        let mut unit = Unit {
            file,
            program,
            declared_on_device: program.device_variables(),
            routines: FxHashMap::default(),
            reductions: Vec::new(),
            requirements: Vec::new(),
            symbols_by_name: OnceCell::new(),
            declares_mapper: false,
            has_unified_memory: file.options.has_unified_memory(),
            procedures: FxHashMap::default(),
            updates: RefCell::default(),
            argument_uses: RefCell::default(),
            with_directives: Vec::new(),
        };
        for (index, function) in program.functions.iter().enumerate() {
            if unit.survey(&function.body) {
                unit.with_directives.push(index);
            }
            if function.kind == FunctionKind::Procedure {
                unit.procedures.entry(&function.name).and_modify(|it| *it = None).or_insert(Some(index));
            }
        }
        program
            .device_declarations()
            .iter()
            .filter(|it| it.directive.is(LeafName::Routine))
            .for_each(|it| unit.add_routine(it));
        unit
    }

    pub(crate) fn functions_with_directives(&self) -> impl Iterator<Item = usize> {
        self.with_directives.iter().copied()
    }

    pub(crate) fn has_directives(&self, function: usize) -> bool {
        self.with_directives.binary_search(&function).is_ok()
    }

    pub(crate) fn has_concurrent_loops(&self, function: usize) -> bool {
        let is_one = |it: &Statement| matches!(&it.kind, StatementKind::Loop(it) if is_do_concurrent(it));
        self.file.source.may_hold_concurrent_loops()
            && self.program.functions[function].body.iter().any(|statement| statement.any(&is_one))
    }

    /// Whether one of the file's `declare reduction` directives may be for this operator.
    pub(crate) fn may_declare_reduction(&self, operator: &str) -> bool {
        let may_be_qualified = self.program.language == Language::Cpp;
        let declares =
            |it: &&Directive| it.argument().is_none_or(|it| it.word == operator || it.may_be_macro);
        self.reductions.iter().any(|it| may_be_qualified || declares(it))
    }

    /// The symbols of a name, in all scopes.
    pub(crate) fn symbols_named(&self, name: &str) -> &[SymbolId] {
        let by_name = self.symbols_by_name.get_or_init(|| {
            let mut by_name: FxHashMap<&str, Vec<SymbolId>> = FxHashMap::default();
            self.program
                .symbol_ids()
                .for_each(|id| by_name.entry(&self.program[id].name).or_default().push(id));
            by_name
        });
        by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The index of the function of this name, if the file has just one.
    pub(super) fn only_procedure(&self, name: &str) -> Option<usize> {
        *self.procedures.get(&Name::from(name))?
    }

    pub(crate) fn is_defined_once(&self, name: &Name) -> bool {
        matches!(self.procedures.get(name), Some(Some(_)))
    }

    /// What a procedure does with each of its arguments. It is empty if that is not known.
    pub(super) fn argument_uses(&self, procedure: SymbolId) -> ArgumentUses {
        let symbol = &self.program[procedure];
        let is_other_procedure = symbol.is_imported && self.program.language.is_fortran()
            || symbol.storage == Storage::Parameter
            || self.program.aliases.iter().any(|(generic, _)| *generic == symbol.name);
        let find = || match self.procedures.get(&symbol.name).filter(|_| !is_other_procedure) {
            Some(own) => {
                own.iter().flat_map(|&it| self.program.argument_uses(&self.program.functions[it])).collect()
            }
            None => symbol.arguments().into(),
        };
        self.argument_uses.borrow_mut().entry(procedure).or_insert_with(find).clone()
    }

    /// Notes what declarative directives say, and returns whether there is any directive.
    fn survey(&mut self, statements: &'a [Statement]) -> bool {
        let mut has_directive = false;
        for statement in statements {
            statement.visit(&mut |inner| {
                let directive = match &inner.kind {
                    StatementKind::Construct(construct) => &construct.directive,
                    StatementKind::StrayEnd(directive) => &**directive,
                    _ => return,
                };
                has_directive = true;
                self.reductions.extend(directive.is(LeafName::DeclareReduction).then_some(directive));
                self.requirements.extend(directive.is(LeafName::Requires).then_some(directive));
                self.declares_mapper |= directive.is(LeafName::DeclareMapper);
                self.has_unified_memory |= directive.is(LeafName::Requires)
                    && (directive.has_clause(ClauseName::UnifiedSharedMemory)
                        || directive.has_clause(ClauseName::SelfMaps));
            });
        }
        has_directive
    }

    fn add_routine(&mut self, declaration: &DeviceDeclaration<'a>) {
        let is_plain_name = declaration.directive.argument().is_none_or(|it| it.tokens == 1);
        if let ([name], [(level, span)], true) =
            (&declaration.names[..], &self.levels(declaration.directive)[..], is_plain_name)
        {
            // Overloads share a name, so the level that objects to least is kept for calls.
            let known = self.routines.entry(name).or_insert((*level, (*span).clone()));
            known.0 = known.0.min(*level);
        }
    }

    /// The levels that a directive names for every kind of device.
    pub(crate) fn levels<'d>(&self, directive: &'d Directive) -> Vec<(Level, &'d Span)> {
        let general = directive.clauses.iter().take_while(|clause| clause.name != ClauseName::DeviceType);
        let level = |clause: &'d accinst_grammars::program::Clause| {
            let dimension =
                clause.items().iter().find(|item| item.label.as_ref().is_some_and(|it| it.0 == "dim"));
            let level = match (clause.name.as_str(), dimension) {
                ("gang", Some(item)) => Level::Gang(self.program.constant(item.expr.as_ref()?)?),
                ("gang", None) => Level::Gang(1),
                ("worker", _) => Level::Worker,
                ("vector", _) => Level::Vector,
                ("seq", _) => Level::Seq,
                _ => return None,
            };
            Some((level, &clause.span))
        };
        general.filter_map(level).collect()
    }
}

impl Level {
    pub(crate) fn named(name: &str) -> Option<Level> {
        [Level::Seq, Level::Vector, Level::Worker, Level::Gang(1)].into_iter().find(|it| it.name() == name)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Level::Seq => "seq",
            Level::Vector => "vector",
            Level::Worker => "worker",
            Level::Gang(_) => "gang",
        }
    }
}
