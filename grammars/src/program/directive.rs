//! A directive with the place of each of its parts.

use super::{Expr, ExprKind, Name, SymbolId};
use crate::tables::{ClauseName, LeafName};
use crate::tables::{ClauseSpec, Leaf, name_of};
use crate::{Association, Class, Language, Model, Span};

/// Generated code may give each of thousands of variables its own clause. Up to this many, a search reads
/// all.
const FEW_CLAUSES: usize = 32;

#[derive(Debug)]
#[non_exhaustive]
pub struct Directive {
    pub model: Model,
    /// From the sentinel to the last token.
    pub span: Span,
    pub name_span: Span,
    /// Empty if the name is unknown. A name that is close to a known one is read as that.
    pub leaves: Vec<&'static Leaf>,
    pub misspelling: Option<Misspelling>,
    pub is_end: bool,
    /// Whether its name has underscores or plus signs for blanks, as OpenMP 6.0 allows.
    pub has_underscores: bool,
    /// The brackets after the name.
    pub arguments: Option<Arguments>,
    pub clauses: Vec<Clause>,
    /// The first token that belongs to no clause.
    pub stray: Option<Span>,
    /// The line that should have continued it after an `&`, and does not.
    pub cut_off_by: Option<Span>,
    /// Whether it comes from a macro, `_Pragma` or an attribute, so that its parts have no places of their
    /// own.
    pub is_expanded: bool,
    /// What follows its sentinel, joined and without comments.
    #[doc(hidden)]
    pub text: Name,
    pub(crate) language: Language,
    /// Its place among the directives of both models in its reading.
    pub(crate) index: usize,
    /// Where the first clause of each name is, if it has more than `FEW_CLAUSES`.
    pub(super) first_clauses: Option<Box<[usize]>>,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Misspelling {
    pub written: String,
    /// Whether a macro that was not seen could account for it.
    pub may_be_macro: bool,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Clause {
    /// The usual name of a known clause, such as `copy` for `pcopy`.
    pub name: Name,
    pub spec: Option<&'static ClauseSpec>,
    pub name_span: Span,
    pub span: Span,
    pub arguments: Option<Arguments>,
    pub is_expanded: bool,
    /// Whether it is unknown, and may be a macro that was not seen.
    pub may_be_macro: bool,
}

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Arguments {
    /// With the brackets.
    pub span: Span,
    pub modifiers: Vec<Item>,
    pub items: Vec<Item>,
    /// Whether every bracket is closed by its own kind.
    pub is_balanced: bool,
    /// A colon that the clause has no use for.
    pub extra_colon: Option<Span>,
    /// What is between the brackets, joined and without comments.
    pub(crate) text: Name,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Item {
    pub span: Span,
    /// Its first token, which is empty if it has none.
    pub word: Name,
    /// Its last word outside brackets, such as the `f` of `space::f`.
    pub(crate) last_word: Name,
    /// The word before its colon, as in `gang(num: 4)`.
    pub label: Option<(Name, Span)>,
    /// `None` for a keyword, and for text that is not looked into.
    pub expr: Option<Expr>,
    pub tokens: usize,
    pub is_expanded: bool,
    pub may_be_macro: bool,
    /// Whether it is one word, which a USE statement of its scope shows to be a module's variable.
    #[doc(hidden)]
    pub is_used_variable: bool,
    /// Its tokens, unless it is an expression that was understood.
    #[doc(hidden)]
    pub parts: Box<[Token]>,
}

/// A piece of an argument that has a grammar of its own, such as `device={kind(gpu)}`.
#[doc(hidden)]
#[derive(Debug)]
pub struct Token {
    pub kind: TokenKind,
    /// In lower case for Fortran. For a group it is the opening bracket.
    pub text: Name,
    pub span: Span,
    pub may_be_macro: bool,
    /// What is between the brackets of a group.
    pub inside: Box<[Token]>,
}

#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    Number,
    String,
    Operator,
    Group,
}

impl Directive {
    /// The name in its usual spelling, such as `parallel for`.
    pub fn name(&self) -> String {
        name_of(&self.leaves)
    }

    /// Whether `device_type` starts a group of clauses on it.
    pub fn has_device_groups(&self) -> bool {
        self.leaves.iter().any(|leaf| !leaf.per_device.is_empty())
    }

    /// Whether `leaf` is the name, or one part of a combined name.
    pub fn has(&self, leaf: impl AsRef<str>) -> bool {
        let leaf = leaf.as_ref();
        self.leaves.iter().any(|known| known.name == leaf)
    }

    pub fn has_any(&self, leaves: &[impl AsRef<str>]) -> bool {
        self.leaves.iter().any(|known| leaves.iter().any(|leaf| leaf.as_ref() == known.name))
    }

    /// Whether `leaf` is the whole name.
    pub fn is(&self, leaf: impl AsRef<str>) -> bool {
        let leaf = leaf.as_ref();
        matches!(self.leaves[..], [only] if only.name == leaf)
    }

    /// The outermost and the innermost part of the name, which are empty for an unknown directive.
    pub fn first(&self) -> &'static str {
        self.leaves.first().map_or("", |leaf| leaf.name)
    }

    pub fn last(&self) -> &'static str {
        self.leaves.last().map_or("", |leaf| leaf.name)
    }

    pub fn class(&self) -> Option<Class> {
        self.leaves.first().map(|leaf| leaf.class)
    }

    pub fn clause(&self, name: impl AsRef<str>) -> Option<&Clause> {
        let name = name.as_ref();
        let is_named = |clause: &&Clause| clause.name == name;
        match &self.first_clauses {
            Some(places) => places.iter().filter_map(|&at| self.clauses.get(at)).find(is_named),
            None => self.clauses.iter().find(is_named),
        }
    }

    pub(super) fn find_first_clauses(&self) -> Option<Box<[usize]>> {
        let mut seen = rustc_hash::FxHashSet::default();
        let places = (0..self.clauses.len()).filter(|&at| seen.insert(&self.clauses[at].name));
        (self.clauses.len() > FEW_CLAUSES).then(|| places.collect())
    }

    pub fn has_clause(&self, name: impl AsRef<str>) -> bool {
        self.clause(name).is_some()
    }

    /// The expression in a clause that takes one.
    pub fn value(&self, clause: impl AsRef<str>) -> Option<&Expr> {
        self.clause(clause)?.items().first()?.expr.as_ref()
    }

    /// The keyword in a clause that takes one.
    pub fn keyword(&self, clause: impl AsRef<str>) -> Option<&str> {
        Some(&self.clause(clause)?.items().first()?.word)
    }

    /// The word in the brackets after the name, as in `critical (name)`.
    pub fn argument(&self) -> Option<&Item> {
        self.arguments.as_ref()?.items.first()
    }

    pub fn association(&self) -> Association {
        if self.is(LeafName::Ordered)
            && (self.has_clause(ClauseName::Depend) || self.has_clause(ClauseName::Doacross))
        {
            return Association::Standalone;
        }
        self.leaves.last().map_or(Association::Declaration, |leaf| leaf.association)
    }

    /// Whether all its clauses are known, so that what it lacks is really absent.
    pub fn is_whole(&self) -> bool {
        let is_whole = |clause: &Clause| {
            clause.spec.is_some()
                && clause.arguments.as_ref().is_none_or(|it| it.is_balanced && it.extra_colon.is_none())
        };
        !self.leaves.is_empty()
            && self.stray.is_none()
            && self.cut_off_by.is_none()
            && self.clauses.iter().all(is_whole)
    }

    /// Whether `end` is the END directive of this one.
    pub fn is_closed_by(&self, end: &Directive) -> bool {
        let names = |directive: &Directive| directive.leaves.iter().map(|leaf| leaf.name).collect::<Vec<_>>();
        end.is_end
            && (names(self) == names(end)
                || self.is(LeafName::BeginMetadirective) && end.is(LeafName::Metadirective))
    }
}

impl Clause {
    /// Its name as it is written, but in lower case for Fortran.
    pub(crate) fn spelling(&self) -> &str {
        self.spec.map_or(&self.name, |spec| spec.name)
    }

    pub fn items(&self) -> &[Item] {
        self.arguments.as_ref().map_or(&[], |arguments| &arguments.items)
    }

    pub fn modifiers(&self) -> &[Item] {
        self.arguments.as_ref().map_or(&[], |arguments| &arguments.modifiers)
    }

    pub fn has_modifier(&self, word: &str) -> bool {
        self.modifiers().iter().any(|modifier| modifier.word == word)
    }

    /// Each variable or part of one in its list, with the members of common blocks spelt out.
    pub fn variables(&self) -> impl Iterator<Item = (SymbolId, &Expr)> {
        self.items().iter().flat_map(Item::variables)
    }
}

impl Item {
    pub fn variables(&self) -> impl Iterator<Item = (SymbolId, &Expr)> {
        let exprs = match &self.expr {
            Some(Expr { kind: ExprKind::List(members), .. }) => members.as_slice(),
            other => other.as_slice(),
        };
        exprs.iter().filter_map(|expr| Some((expr.root()?, expr)))
    }
}
