//! The variables that `acc declare` and `omp declare target` keep on a device for the whole run.

use std::collections::HashSet;
use std::path::Path;

use accinst_grammars::program::{
    DeviceDeclaration, Expr, ExprKind, FunctionKind, Item, Program, Readings, StatementKind, Storage, Symbol,
    SymbolId, SymbolKind,
};
use accinst_grammars::tables::{ClauseName, LeafName};
use accinst_grammars::{LineIndex, Model, Source};
use anyhow::Result;
use bstr::ByteSlice;

use crate::{Workspace, files, original};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DeviceVariable {
    /// For a COMMON block, the block's name.
    pub name: String,
    pub home: Home,
    pub kind: Kind,
    /// The line of the directive, or that of the variable if the directive is in a header.
    pub line: usize,
    pub is_fortran: bool,
    pub is_openacc: bool,
    /// Whether its directive is in a header, so that its kind is a guess.
    pub is_declared_in_header: bool,
    /// The bounds of each dimension of a Fortran array, if all are constant.
    pub bounds: Vec<(i64, i64)>,
}

/// Where a variable is defined, which decides what the compiler calls it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Home {
    /// The top level of C and C++, with the namespace if it has one.
    Global(String),
    /// The same, but `static`.
    File,
    Function(String),
    Module(String),
    CommonBlock,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// `acc declare copyin` and `omp declare target`: the device starts with the static initial value.
    Mirrored,
    /// `acc declare create`.
    Created,
    /// `acc declare device_resident`.
    DeviceOnly,
    Link,
    /// A Fortran allocatable or pointer, whose symbol is its descriptor.
    Allocatable,
}

impl Workspace {
    /// What one file declares for a device, in any of its builds.
    pub fn device_variables(&self, path: &Path) -> Result<Vec<DeviceVariable>> {
        let mut file = self.prepare(path, original(files::read(path)?)?, None)?;
        let headers = file.surroundings().headers;
        if !file.has_directives() && !headers.iter().any(|header| header.may_hold_directives(&[])) {
            return Ok(Vec::new());
        }
        self.add_declarations(path, &mut file);
        let (source, lines) = (file.source(), LineIndex::new(file.source()));
        let mut found = Vec::new();
        for reading in Readings::of_any_file(source, &file.surroundings()) {
            for program in &reading.programs {
                found.extend(Search { source, program, lines: &lines }.all());
            }
        }
        let mut seen = HashSet::new();
        found.retain(|variable| seen.insert(variable.clone()));
        Ok(found)
    }

    /// Whether a file has a `requires` directive that lets devices use the host's memory.
    pub fn requires_shared_memory(&self, path: &Path) -> Result<bool> {
        let text = original(files::read(path)?)?;
        if !text.to_ascii_lowercase().contains_str("requires") {
            return Ok(false);
        }
        let file = self.prepare(path, text, None)?;
        let mut is_required = false;
        for reading in Readings::of_any_file(file.source(), &file.surroundings()) {
            for program in &reading.programs {
                program.visit(&mut |_, statement| {
                    let StatementKind::Construct(construct) = &statement.kind else { return };
                    is_required |= construct.directive.has_clause(ClauseName::UnifiedSharedMemory)
                        || construct.directive.has_clause(ClauseName::SelfMaps);
                });
            }
        }
        Ok(is_required)
    }
}

struct Search<'a> {
    source: &'a Source,
    program: &'a Program,
    lines: &'a LineIndex<'a>,
}

impl Search<'_> {
    fn all(&self) -> Vec<DeviceVariable> {
        let mut found = match self.program.model {
            Model::OpenAcc => self.in_declare(),
            Model::OpenMp => {
                let declarations = self.program.device_declarations();
                let is_for_device =
                    |it: &&DeviceDeclaration| it.directive.keyword(ClauseName::DeviceType) != Some("host");
                declarations.iter().filter(is_for_device).flat_map(|it| self.in_declare_target(it)).collect()
            }
        };
        found.extend(self.statics_of_device_functions());
        found.extend(self.declared_in_headers());
        found
    }

    fn in_declare(&self) -> Vec<DeviceVariable> {
        let mut found = Vec::new();
        self.program.visit(&mut |function, statement| {
            let StatementKind::Construct(construct) = &statement.kind else { return };
            let directive = &construct.directive;
            // In a Fortran procedure, `declare copyin` copies at each call, as a data region does.
            let copies_once =
                function.kind == FunctionKind::Declarations || !self.program.language.is_fortran();
            for clause in directive.clauses.iter().filter(|_| directive.is(LeafName::Declare)) {
                let kind = match clause.name.as_str() {
                    "copyin" if copies_once => Kind::Mirrored,
                    "create" => Kind::Created,
                    "device_resident" => Kind::DeviceOnly,
                    "link" => Kind::Link,
                    _ => continue,
                };
                found.extend(
                    clause.variables().filter_map(|(id, _)| self.describe(id, kind, directive.span.start)),
                );
            }
        });
        found
    }

    fn in_declare_target(&self, declaration: &DeviceDeclaration) -> Vec<DeviceVariable> {
        let directive = declaration.directive;
        let mut lists: Vec<(&[Item], Kind)> = Vec::new();
        lists.extend(directive.arguments.iter().map(|list| (&list.items[..], Kind::Mirrored)));
        for clause in &directive.clauses {
            match clause.name.as_str() {
                "to" | "enter" => lists.push((clause.items(), Kind::Mirrored)),
                "link" => lists.push((clause.items(), Kind::Link)),
                "local" => lists.push((clause.items(), Kind::DeviceOnly)),
                _ => {}
            }
        }
        let offset = directive.span.start;
        let enclosed =
            declaration.declared.iter().filter_map(|&id| self.describe(id, Kind::Mirrored, offset));
        let mut found: Vec<_> = enclosed.collect();
        for (items, kind) in lists {
            found.extend(items.iter().flat_map(|item| self.in_item(item, kind, offset)));
        }
        found
    }

    /// The items of `declare target` are bare words, since they may name procedures.
    fn in_item(&self, item: &Item, kind: Kind, offset: usize) -> Vec<DeviceVariable> {
        let text = String::from_utf8_lossy(&self.source.text()[item.span.clone()]);
        let block = text.strip_prefix('/').map(|rest| rest.trim_matches(['/', ' ']).to_lowercase());
        let (space, name) = text.rsplit_once("::").unwrap_or(("", &item.word));
        let is_named = |symbol: &Symbol| symbol.name == name && symbol.origin().ends_with(space);
        let is_meant = |&id: &SymbolId| match &block {
            Some(block) => self.program[id].common_block.as_deref() == Some(block),
            None => is_named(&self.program[id]),
        };
        let symbols: Vec<_> = match item.expr {
            Some(_) => item.variables().map(|(id, _)| id).collect(),
            None => self.program.variables_at(offset).into_iter().filter(is_meant).collect(),
        };
        if symbols.is_empty() && !self.program.language.is_fortran() {
            // A header declares it. If it is a function, no variable of the program has its name.
            return vec![self.variable(name.to_owned(), Home::Global(space.to_owned()), kind, offset)];
        }
        symbols.into_iter().filter_map(|id| self.describe(id, kind, offset)).collect()
    }

    /// In OpenMP, a static variable goes where its function goes.
    fn statics_of_device_functions(&self) -> Vec<DeviceVariable> {
        let procedures: HashSet<String> = self.program.device_procedures().collect();
        let is_wanted = |symbol: &Symbol| {
            let owner = &self.program.functions[symbol.owner];
            let is_own =
                symbol.kind == SymbolKind::Variable && !symbol.is_imported && !symbol.is_defined_elsewhere;
            is_own
                && self.program.model == Model::OpenMp
                && symbol.common_block.is_none()
                && owner.kind == FunctionKind::Procedure
                && procedures.contains(owner.name.as_str())
        };
        let wanted = self.program.symbol_ids().filter(|&id| is_wanted(&self.program[id]));
        wanted.filter_map(|id| self.describe(id, Kind::Mirrored, self.program[id].span.start)).collect()
    }

    /// The C and C++ definitions of what a header declares for a device.
    fn declared_in_headers(&self) -> Vec<DeviceVariable> {
        let is_wanted = |symbol: &Symbol| {
            symbol.is_on_device && !symbol.is_imported && !self.program.language.is_fortran()
        };
        let wanted = self.program.symbol_ids().filter(|&id| is_wanted(&self.program[id]));
        let found = wanted.filter_map(|id| self.describe(id, Kind::Mirrored, self.program[id].span.start));
        found.map(|variable| DeviceVariable { is_declared_in_header: true, ..variable }).collect()
    }

    /// `None` for what is no variable, or does not last for the whole run.
    fn describe(&self, id: SymbolId, kind: Kind, offset: usize) -> Option<DeviceVariable> {
        let symbol = &self.program[id];
        let is_dynamic = symbol.is_allocatable || symbol.is_fortran_pointer;
        let (name, home) = self.name_and_home(symbol)?;
        let is_in_block = home == Home::CommonBlock;
        let bounds: Option<Vec<_>> = symbol.extents().iter().map(|extent| self.bounds_of(extent)).collect();
        let kind = if is_dynamic && !is_in_block { Kind::Allocatable } else { kind };
        let bounds = bounds.filter(|_| !is_in_block).unwrap_or_default();
        Some(DeviceVariable { bounds, ..self.variable(name, home, kind, offset) })
    }

    fn variable(&self, name: String, home: Home, kind: Kind, offset: usize) -> DeviceVariable {
        DeviceVariable {
            name,
            home,
            kind,
            line: self.lines.line(offset),
            is_fortran: self.program.language.is_fortran(),
            is_openacc: self.program.model == Model::OpenAcc,
            is_declared_in_header: false,
            bounds: Vec::new(),
        }
    }

    fn name_and_home(&self, symbol: &Symbol) -> Option<(String, Home)> {
        let owner = &self.program.functions[symbol.owner];
        let (is_fortran, name) = (self.program.language.is_fortran(), symbol.name.to_string());
        let is_at_top = owner.kind == FunctionKind::Declarations;
        if matches!(symbol.kind, SymbolKind::Procedure | SymbolKind::Type)
            || symbol.storage != Storage::Static
        {
            return None;
        }
        Some(match (&symbol.common_block, symbol.origin().split_once("::")) {
            (Some(block), _) => (block.to_string(), Home::CommonBlock),
            (_, Some((module, name))) if is_fortran => (name.to_owned(), Home::Module(module.to_owned())),
            _ if is_fortran && is_at_top => (name, Home::Module(owner.name.to_string())),
            _ if !is_at_top && !symbol.is_defined_elsewhere => (name, Home::Function(owner.name.to_string())),
            _ if symbol.is_internal => (name, Home::File),
            _ => match name.rsplit_once("::") {
                Some((space, name)) => (name.to_owned(), Home::Global(space.to_owned())),
                None => (name, Home::Global(symbol.origin().trim_matches([':', '?']).to_owned())),
            },
        })
    }

    fn bounds_of(&self, extent: &Expr) -> Option<(i64, i64)> {
        if !matches!(extent.kind, ExprKind::Section(_)) {
            return Some((1, self.program.constant(extent)?));
        }
        let (lower, upper) = extent.section_parts()?;
        Some((self.program.constant(lower?)?, self.program.constant(upper?)?))
    }
}
