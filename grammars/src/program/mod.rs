//! One reading of a file as symbols, statements and expressions, in the same terms for all three languages.
//!
//! It is lowered from tree-sitter's trees, and needs no header or module. What the grammars do not understand
//! becomes an `Unknown` that lists the variables in it, so that a rule can tell when to say nothing.

mod arguments;
mod builder;
pub(crate) mod c;
mod device;
mod directive;
mod directive_name;
mod directive_parser;
mod expression;
mod expression_lowering;
mod fortran;
mod glossary;
mod imports;
mod readings;
mod sentinel_typos;
mod statement;
mod symbol;

#[doc(hidden)]
pub use arguments::ArgumentUse;
#[doc(hidden)]
pub use device::DeviceDeclaration;
pub use directive::{Arguments, Clause, Directive, Item, Misspelling};
#[doc(hidden)]
pub use directive::{Token, TokenKind};
pub use directive_name::nearest;
pub use expression::{Expr, ExprKind, Operator};
#[doc(hidden)]
pub use glossary::{Component, ComponentPath, GlobalName, Glossary, Import, Record};
pub(crate) use readings::{Context, Layout, Purpose};
pub use readings::{Reading, Readings, Surroundings};
pub use sentinel_typos::{SentinelTypo, SentinelTypoKind, Slip, SlipKind};
pub use statement::{Arm, Construct, Header, Jump, Loop, Statement, StatementKind};
#[doc(hidden)]
pub use statement::{Locality, LocalityKind};
pub use symbol::{Shape, Storage, Symbol, SymbolId, SymbolKind, Type};

use crate::summary::Module;
use crate::{Language, Model, Span};

/// An identifier or an operator, in lower case for Fortran.
pub type Name = compact_str::CompactString;

/// A file in one choice of `#if` branches, with the directives of one model.
#[derive(Debug)]
#[non_exhaustive]
pub struct Program {
    pub model: Model,
    pub language: Language,
    pub symbols: Vec<Symbol>,
    pub functions: Vec<Function>,
    /// Where directives of the other model stand.
    pub foreign: Vec<Span>,
    /// Fortran continuation lines that continue nothing of their own model.
    pub orphans: Vec<Orphan>,
    pub(crate) generics: Vec<Generic>,
    /// Generic names with their procedures, and the local names of USE statements with what they rename.
    #[doc(hidden)]
    pub aliases: Vec<(Name, Name)>,
    /// The type-bound procedures of Fortran that are passed their object first, each with what it stands for.
    /// The procedures of operators are among them, with no name.
    #[doc(hidden)]
    pub bindings: Vec<(Name, Name)>,
    /// The blocks that C++'s `try` guards, in the order of their ends.
    #[doc(hidden)]
    pub try_blocks: Vec<Span>,
    #[doc(hidden)]
    pub glossary: Glossary,
    /// For a summary, its Fortran modules or its C++ classes and top level, each with the symbols that it
    /// declares.
    pub(crate) modules: Vec<(Module, Vec<(Name, SymbolId)>)>,
    /// The offsets, in order, of what gfortran would read differently inside a BLOCK construct.
    pub(crate) block_hazards: Vec<usize>,
    mentions: Vec<(SymbolId, Span)>,
}

/// A Fortran interface block that has a name.
#[derive(Debug)]
pub(crate) struct Generic {
    pub(crate) name: Name,
    pub(crate) span: Span,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Function {
    pub name: Name,
    pub span: Span,
    pub kind: FunctionKind,
    pub parameters: Vec<SymbolId>,
    pub body: Vec<Statement>,
    /// Whether its brackets or blocks do not match, so that what lies inside what is a guess.
    pub is_broken: bool,
    /// Whether it holds procedures, which can use its variables unseen.
    pub is_host: bool,
    /// Whether it only declares a Fortran procedure's interface.
    pub is_interface: bool,
    /// Whether a module, a header or an include may declare things for it.
    pub sees_hidden: bool,
    /// Whether some of its own text was not read or understood, such as an INCLUDE, and may declare things.
    #[doc(hidden)]
    pub may_lack_declarations: bool,
    /// Whether that is so, or it or its host uses all of a module that was not found.
    #[doc(hidden)]
    pub sees_unread_text: bool,
    /// Whether its Fortran heading says PURE or SIMPLE, or ELEMENTAL without IMPURE.
    #[doc(hidden)]
    pub is_declared_pure: bool,
    /// Whether its Fortran heading says ELEMENTAL.
    #[doc(hidden)]
    pub is_elemental: bool,
    pub(crate) heading: Heading,
}

impl Function {
    /// Its name, or the one before its brackets if its heading was not understood.
    #[doc(hidden)]
    pub fn likely_name(&self) -> &str {
        if self.name.is_empty() { &self.heading.full_name } else { &self.name }
    }

    /// The C++ class or namespace that it belongs to, without those around that.
    #[doc(hidden)]
    pub fn class(&self) -> &str {
        let mut scopes = self.heading.full_name.rsplit("::").skip(1);
        scopes.next().map_or("", |scope| scope.split('<').next().unwrap_or(scope))
    }
}

/// What timers need to know of a function.
#[derive(Debug, Default)]
pub(crate) struct Heading {
    /// With its classes and namespaces in C++. It is empty for what cannot be called.
    pub(crate) full_name: String,
    /// The identifiers whose mention may mean a call of it.
    pub(crate) called_as: Vec<String>,
    pub(crate) is_pure: bool,
    pub(crate) is_recursive: bool,
    /// Whether it is in a C++ template, or has `auto` in its heading.
    pub(crate) is_generic: bool,
    /// Whether it is a Fortran `module procedure`, of which only the interface says whether it is pure.
    pub(crate) is_separate: bool,
    /// Whether a word before SUBROUTINE or FUNCTION is no keyword, and so may be a macro for PURE.
    pub(crate) has_unknown_prefix: bool,
    /// In C, the offset after its opening brace. In Fortran, the row of its CONTAINS or END, if all its
    /// statements have been read.
    pub(crate) edge: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Main,
    Procedure,
    /// A C file's top level, or a Fortran module.
    Declarations,
    /// A lambda, or statements whose function is in another file.
    Fragment,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Orphan {
    /// The three letters of its sentinel.
    pub sentinel: Span,
    /// The other model's directive just before it.
    pub after: Option<Span>,
}

impl std::ops::Index<SymbolId> for Program {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id.index()]
    }
}

impl Program {
    /// Visits every statement with its function, outer ones first.
    #[doc(hidden)]
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Function, &'a Statement)) {
        for function in &self.functions {
            function.body.iter().for_each(|outer| outer.visit(&mut |statement| visitor(function, statement)));
        }
    }

    /// Each name in the text that is not from a macro, with its place.
    #[doc(hidden)]
    pub fn mentions(&self) -> &[(SymbolId, Span)] {
        &self.mentions
    }

    #[doc(hidden)]
    pub fn symbol_ids(&self) -> impl Iterator<Item = SymbolId> {
        (0..self.symbols.len()).map(SymbolId::new)
    }

    /// The value of an integer expression that the compiler knows.
    pub fn constant(&self, expr: &Expr) -> Option<i64> {
        expr.constant(&self.symbols)
    }

    /// The symbol whose name stands at an offset, with the name's place.
    pub fn name_at(&self, offset: usize) -> Option<(SymbolId, Span)> {
        let (id, span) = self
            .mentions
            .iter()
            .filter(|(_, span)| (span.start..=span.end).contains(&offset))
            .min_by_key(|(_, span)| span.len())?;
        Some((*id, span.clone()))
    }

    /// The variables that can be named at an offset, without those that others hide.
    pub fn variables_at(&self, offset: usize) -> Vec<SymbolId> {
        let is_visible = |id: &SymbolId| {
            matches!(self[*id].kind, SymbolKind::Variable | SymbolKind::Constant(_))
                && self[*id].scope.contains(&offset)
        };
        let mut visible: Vec<_> = (0..self.symbols.len()).map(SymbolId::new).filter(is_visible).collect();
        visible.sort_by_key(|&id| (&self[id].name, std::cmp::Reverse(self[id].scope.start)));
        visible.dedup_by_key(|id| &self[*id].name);
        visible
    }
}
