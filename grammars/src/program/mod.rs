//! One reading of a file as symbols, statements and expressions, in the same terms for all three languages.
//!
//! The parsers work on tokens after macro expansion, and need no header or module. What they do not understand
//! becomes an `Unknown` that lists the variables in it, so that a rule can tell when to say nothing.

mod builder;
mod c;
mod cursor;
mod directive;
mod directive_name;
mod directive_parser;
mod expression;
mod expression_parser;
mod fortran;
mod readings;
mod slips;
mod statement;
mod symbol;
mod token;

pub use directive::{Arguments, Clause, Directive, Item, Misspelling};
pub use directive_name::nearest;
pub use expression::{Expr, ExprKind, Operator};
pub use readings::{Reading, Readings, Surroundings};
pub use slips::{Slip, SlipKind};
pub use statement::{Arm, Construct, Header, Jump, Loop, Statement, StatementKind};
pub use symbol::{Shape, Storage, Symbol, SymbolId, SymbolKind, Type};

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
    mentions: Vec<(SymbolId, Span)>,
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
