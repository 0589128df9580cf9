//! The variables that steps name, and how other files know them.

use std::hash::BuildHasher;

use accinst_grammars::program::{
    Expr, ExprKind, FunctionKind, Name, Operator, Shape, StatementKind, Storage, Symbol, SymbolId,
    SymbolKind, Type,
};
use accinst_grammars::{Language, Model, Span};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::{Bounds, Term};
use crate::analysis::Unit;

/// An index into the variables of a file.
pub(crate) type VariableId = u32;

/// The object that a C++ method works on.
pub(crate) const THIS: VariableId = 0;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Variable {
    pub(crate) name: Name,
    pub(crate) span: Span,
    pub(crate) home: Home,
    pub(crate) element: Type,
    pub(crate) shape: Shape,
    pub(crate) is_record: bool,
    /// A C pointer, a Fortran pointer or an allocatable.
    pub(crate) is_dynamic: bool,
    pub(crate) is_allocatable: bool,
    /// Whether a parameter is the caller's variable, and not a copy of it.
    pub(crate) is_reference: bool,
    /// Whether this file's declaration is the one that makes it.
    pub(crate) is_defined: bool,
    pub(crate) is_constant: bool,
    /// SAVE or `static`, inside a procedure.
    pub(crate) is_local_static: bool,
    pub(crate) is_thread_private: bool,
    /// Whether it is changed in ways that no step shows: through a NAMELIST, or an address in an initialiser.
    pub(crate) has_unseen_stores: bool,
    /// Whether its value is changed by a step, as in `n = n + 2`.
    pub(crate) is_stepped: bool,
    /// Its COMMON block, with a digest of the names that this unit gives the members.
    pub(crate) common: Option<(Name, u64)>,
    /// Whether text that was not read may add to its declaration.
    pub(crate) may_be_hidden: bool,
    /// Whether what is not seen may have mapped it: a hidden directive, a constructor, or another name.
    pub(crate) is_doubtful: bool,
    pub(crate) residence: Option<Residence>,
    pub(crate) extents: Vec<Bounds>,
    pub(crate) initial: Option<Term>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Home {
    /// With the index of its function.
    Local(usize),
    /// With the name that every file knows it by.
    Global(Name),
    /// It lasts for the whole run, and only this file can name it.
    Static,
    This,
    /// Its declaration is not seen.
    #[default]
    Unknown,
}

/// How `declare` or `declare target` keeps a variable on the device.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Residence {
    /// With the `create` clause, which gives it no value there.
    Unfilled(Span),
    Copied,
    /// It is declared in another file, or in a way that is not followed.
    Unclear,
}

pub(super) struct Variables<'a> {
    pub(super) unit: &'a Unit<'a>,
    ids: FxHashMap<SymbolId, VariableId>,
    list: Vec<Variable>,
    /// For each function and COMMON block, a digest of the names in it.
    layouts: FxHashMap<(usize, &'a Name), u64>,
}

impl<'a> Variables<'a> {
    pub(super) fn new(unit: &'a Unit<'a>) -> Variables<'a> {
        let this = Variable { name: "this".into(), home: Home::This, is_record: true, ..Variable::default() };
        Variables { unit, ids: FxHashMap::default(), list: vec![this], layouts: FxHashMap::default() }
    }

    pub(super) fn into_list(self) -> Vec<Variable> {
        self.list
    }

    pub(super) fn is_local(&self, id: VariableId) -> bool {
        matches!(self.list[id as usize].home, Home::Local(_) | Home::This)
    }

    /// Takes in what the file defines outside its procedures, which other files may use.
    pub(super) fn add_globals(&mut self) {
        let program = self.unit.program;
        for symbol in &program.symbols {
            if let Some(block) = &symbol.common_block {
                let digest = self.layouts.entry((symbol.owner, block)).or_default();
                *digest = digest.wrapping_add(FxBuildHasher.hash_one(&symbol.name));
            }
        }
        for &(symbol, _) in program.mentions().iter().filter(|(id, _)| program[*id].is_in_namelist) {
            self.id(symbol);
        }
        let outside = program.functions.iter().filter(|it| it.kind == FunctionKind::Declarations);
        for statement in outside.flat_map(|it| &it.body) {
            match &statement.kind {
                StatementKind::Declare { symbol, sizes, value } if is_data(&program[*symbol]) => {
                    self.describe_c(*symbol, sizes, value.as_ref())
                }
                StatementKind::Construct(it) => {
                    for clause in &it.directive.clauses {
                        let residence = match clause.name.as_str() {
                            "create" => Residence::Unfilled(clause.span.clone()),
                            "copyin" => Residence::Copied,
                            _ => Residence::Unclear,
                        };
                        for (symbol, _) in
                            clause.variables().filter(|it| self.unit.declared_on_device.contains(&it.0))
                        {
                            let id = self.id(symbol);
                            self.list[id as usize].residence = Some(residence.clone());
                        }
                    }
                }
                _ => {}
            }
        }
    }

    /// Notes the sizes of a C declaration, and the value of one that lasts.
    pub(super) fn describe_c(&mut self, symbol: SymbolId, sizes: &[Expr], value: Option<&Expr>) {
        let (id, declared) = (self.id(symbol) as usize, &self.unit.program[symbol]);
        if declared.shape == Shape::Array && !sizes.is_empty() {
            self.list[id].extents = sizes.iter().map(|size| self.counted_from_zero(size)).collect();
        }
        if let Some(value) = value.filter(|_| declared.storage == Storage::Static) {
            self.list[id].initial = Some(self.term(value));
            self.list[id].is_doubtful |= declared.shape == Shape::Pointer && value.root().is_some();
            self.note_addresses(value);
        }
    }

    /// `double *fields[] = {u, v};` and `{"gpu", &on_gpu}` give variables names that are not followed.
    fn note_addresses(&mut self, initial: &Expr) {
        let is_array = |id: SymbolId| self.unit.program[id].shape != Shape::Scalar;
        let addressed = match &initial.kind {
            ExprKind::Unary(Operator::AddressOf, inner) => inner.root(),
            _ => initial
                .symbol()
                .filter(|&id| is_array(id) && self.unit.program[id].kind == SymbolKind::Variable),
        };
        if let Some(symbol) = addressed {
            let id = self.id(symbol) as usize;
            (self.list[id].is_doubtful, self.list[id].has_unseen_stores) = (true, true);
        }
        initial.children().for_each(|part| self.note_addresses(part));
    }

    pub(super) fn note_step(&mut self, id: VariableId) {
        self.list[id as usize].is_stepped = true;
    }

    pub(super) fn id(&mut self, symbol: SymbolId) -> VariableId {
        if let Some(&known) = self.ids.get(&symbol) {
            return known;
        }
        let (id, declared) = (self.list.len(), &self.unit.program[symbol]);
        self.ids.insert(symbol, id as VariableId);
        self.list.push(self.described(symbol));
        self.list[id].extents = declared.extents().iter().map(|it| self.fortran_extent(it)).collect();
        self.list[id].initial = declared.initial().map(|value| self.term(value));
        declared.initial().into_iter().for_each(|value| self.note_addresses(value));
        id as VariableId
    }

    fn described(&self, id: SymbolId) -> Variable {
        let (program, symbol) = (self.unit.program, &self.unit.program[id]);
        let written = self.unit.file.quote(&symbol.span);
        let is_dynamic = symbol.shape == Shape::Pointer || symbol.is_fortran_pointer || symbol.is_allocatable;
        let is_number = !matches!(symbol.element, Type::Record | Type::Unknown);
        let may_construct = program.language == Language::Cpp && !is_number && symbol.shape != Shape::Pointer;
        let is_equivalent =
            symbol.is_alias && !symbol.is_fortran_pointer && symbol.storage != Storage::Parameter;
        // A header that is missing is a library's, which may make a C variable threadprivate but hardly maps
        // it.
        let is_own_c_variable = !program.language.is_fortran()
            && symbol.kind == SymbolKind::Variable
            && !symbol.is_defined_elsewhere;
        let is_own_target = program.model == Model::OpenMp && !symbol.is_on_device && !is_dynamic;
        let residence = if is_own_target { Residence::Copied } else { Residence::Unclear };
        Variable {
            name: if written.eq_ignore_ascii_case(&symbol.name) {
                written.into()
            } else {
                symbol.name.clone()
            },
            span: symbol.span.clone(),
            home: self.home(symbol),
            element: symbol.element,
            shape: symbol.shape,
            is_record: !is_number,
            is_dynamic,
            is_allocatable: symbol.is_allocatable,
            is_reference: symbol.is_alias
                || program.language.is_fortran() && symbol.storage == Storage::Parameter,
            is_defined: !symbol.is_imported && !symbol.is_defined_elsewhere,
            is_constant: matches!(symbol.kind, SymbolKind::Constant(_))
                || symbol.is_read_only && !program.language.is_fortran(),
            is_local_static: self.home(symbol) == Home::Static
                && program.functions[symbol.owner].kind != FunctionKind::Declarations,
            is_thread_private: symbol.is_thread_private,
            has_unseen_stores: symbol.is_in_namelist,
            common: symbol
                .common_block
                .as_ref()
                .and_then(|block| Some((block.clone(), *self.layouts.get(&(symbol.owner, block))?))),
            may_be_hidden: symbol.may_be_hidden,
            is_doubtful: symbol.may_be_hidden && !is_own_c_variable || may_construct || is_equivalent,
            residence: self.unit.declared_on_device.contains(&id).then_some(residence),
            ..Variable::default()
        }
    }

    fn home(&self, symbol: &Symbol) -> Home {
        let (program, owner) = (self.unit.program, &self.unit.program.functions[symbol.owner]);
        let is_outside = owner.kind == FunctionKind::Declarations;
        match &symbol.common_block {
            _ if !is_data(symbol) => Home::Unknown,
            Some(block) => Home::Global(format!("/{block}/{}", symbol.name).into()),
            _ if symbol.storage != Storage::Static && !is_outside => Home::Local(symbol.owner),
            _ if !program.language.is_fortran() => {
                let is_linked = !symbol.is_internal && (is_outside || symbol.is_defined_elsewhere);
                if is_linked { Home::Global(symbol.name.clone()) } else { Home::Static }
            }
            _ if symbol.is_imported => Home::Global(symbol.origin().into()),
            _ if is_outside => Home::Global(format!("{}::{}", owner.name, symbol.name).into()),
            _ => Home::Static,
        }
    }
}

impl Variable {
    /// Whether neither it nor a member can lead to another variable's storage.
    pub(crate) fn has_own_storage(&self) -> bool {
        !self.is_record && (!self.is_dynamic || self.is_allocatable)
    }
}

pub(super) fn is_data(symbol: &Symbol) -> bool {
    matches!(symbol.kind, SymbolKind::Variable | SymbolKind::Constant(_))
}
