//! Expressions.

use serde::{Deserialize, Serialize};

use super::{Name, Symbol, SymbolId, SymbolKind};
use crate::Span;

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ExprKind {
    Name(SymbolId),
    Integer(i64),
    Real(Name),
    /// Any other literal, or an operand that is not evaluated, as in `sizeof a`.
    Literal,
    /// `a[i]`, or Fortran's `a(i, j)` where `a` is not known to be a function.
    Index(Box<Expr>, Vec<Expr>),
    Call(Box<Expr>, Vec<Expr>),
    /// `a.b` and `a%b`. `a->b` is a member of a dereference.
    Member(Box<Expr>, Name),
    /// The parts that an array section spells out.
    Section(Vec<Expr>),
    Unary(Operator, Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    /// With its operator, if it is compound. `i++` is `i += 1`.
    Assign(Option<Operator>, Box<Expr>, Box<Expr>),
    /// Fortran's `p => a`.
    Associate(Box<Expr>, Box<Expr>),
    Conditional(Box<[Expr; 3]>),
    Cast(Box<Expr>),
    /// A Fortran argument with its keyword.
    Keyword(Name, Box<Expr>),
    /// An initializer, an array constructor or the members of a common block.
    List(Vec<Expr>),
    /// Fortran's `(a(i), i = 1, n)`: the index, and everything else.
    ImpliedLoop(SymbolId, Vec<Expr>),
    /// Text that was not understood, with the names in it. It may do anything to them.
    Unknown(Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    ShiftLeft,
    ShiftRight,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Equivalent,
    NotEquivalent,
    Comma,
    Not,
    Dereference,
    AddressOf,
    /// Concatenation, a complement, or an operator that the program defines.
    Other,
}

impl Operator {
    pub fn is_order(self) -> bool {
        matches!(self, Self::Less | Self::LessOrEqual | Self::Greater | Self::GreaterOrEqual)
    }
}

impl Expr {
    /// The symbol, if the expression is a bare name.
    pub fn symbol(&self) -> Option<SymbolId> {
        if let ExprKind::Name(id) = self.kind { Some(id) } else { None }
    }

    /// The name that an element, a member or a dereference starts from.
    pub fn root(&self) -> Option<SymbolId> {
        match &self.kind {
            ExprKind::Index(base, _)
            | ExprKind::Member(base, _)
            | ExprKind::Unary(Operator::Dereference, base) => base.root(),
            _ => self.symbol(),
        }
    }

    /// What stands before and after the colon of an array section. `None` if it has a stride, or is no
    /// section.
    #[doc(hidden)]
    pub fn section_parts(&self) -> Option<(Option<&Expr>, Option<&Expr>)> {
        let ExprKind::Section(parts) = &self.kind else { return None };
        match &parts[..] {
            [] => Some((None, None)),
            [only] if only.span.start == self.span.start => Some((Some(only), None)),
            [only] => Some((None, Some(only))),
            [first, second] if first.span.start == self.span.start => Some((Some(first), Some(second))),
            _ => None,
        }
    }

    pub fn without_casts(&self) -> &Expr {
        if let ExprKind::Cast(inner) = &self.kind { inner.without_casts() } else { self }
    }

    pub fn children(&self) -> impl Iterator<Item = &Expr> {
        use ExprKind::*;
        let (first, rest): (Option<&Expr>, &[Expr]) = match &self.kind {
            Name(_) | Integer(_) | Real(_) | Literal => (None, &[]),
            Member(inner, _) | Unary(_, inner) | Cast(inner) | Keyword(_, inner) => (Some(inner), &[]),
            Binary(_, left, right) | Assign(_, left, right) | Associate(left, right) => {
                (Some(left), std::slice::from_ref(right))
            }
            Index(base, list) | Call(base, list) => (Some(base), list),
            Conditional(parts) => (None, &parts[..]),
            Section(list) | List(list) | ImpliedLoop(_, list) | Unknown(list) => (None, list),
        };
        first.into_iter().chain(rest)
    }

    /// Whether the test holds for the expression or for any part of it.
    pub fn any(&self, test: &mut impl FnMut(&Expr) -> bool) -> bool {
        test(self) || self.children().any(|child| child.any(test))
    }

    pub fn mentions(&self, symbol: SymbolId) -> bool {
        self.any(&mut |part| part.symbol() == Some(symbol))
    }

    pub fn is_understood(&self) -> bool {
        !self.any(&mut |part| matches!(part.kind, ExprKind::Unknown(_)))
    }

    /// Whether two expressions are written alike, but for brackets and blanks.
    pub fn is_like(&self, other: &Expr) -> bool {
        use ExprKind::*;
        let has_same_head = match (&self.kind, &other.kind) {
            (Name(a), Name(b)) => a == b,
            (Integer(a), Integer(b)) => a == b,
            (Real(a), Real(b)) | (Member(_, a), Member(_, b)) => a == b,
            (Unary(a, _), Unary(b, _)) | (Binary(a, ..), Binary(b, ..)) => a == b,
            (Assign(a, ..), Assign(b, ..)) => a == b,
            (Unknown(_), _) => false,
            (a, b) => std::mem::discriminant(a) == std::mem::discriminant(b),
        };
        has_same_head
            && self.children().count() == other.children().count()
            && self.children().zip(other.children()).all(|(a, b)| a.is_like(b))
    }

    pub(super) fn constant(&self, symbols: &[Symbol]) -> Option<i64> {
        use Operator::*;
        match &self.kind {
            ExprKind::Integer(value) => Some(*value),
            ExprKind::Name(id) => match symbols[id.index()].kind {
                SymbolKind::Constant(value) => value,
                _ => None,
            },
            ExprKind::Unary(Subtract, inner) => inner.constant(symbols)?.checked_neg(),
            ExprKind::Unary(Add, inner) => inner.constant(symbols),
            ExprKind::Unary(Not, inner) => Some((inner.constant(symbols)? == 0).into()),
            ExprKind::Binary(operator, left, right) => {
                let (a, b) = (left.constant(symbols)?, right.constant(symbols)?);
                match operator {
                    Add => a.checked_add(b),
                    Subtract => a.checked_sub(b),
                    Multiply => a.checked_mul(b),
                    Divide => a.checked_div(b),
                    Remainder => a.checked_rem(b),
                    Power => a.checked_pow(b.try_into().ok()?),
                    ShiftLeft => a.checked_mul(2i64.checked_pow(b.try_into().ok()?)?),
                    Less => Some((a < b).into()),
                    LessOrEqual => Some((a <= b).into()),
                    Greater => Some((a > b).into()),
                    GreaterOrEqual => Some((a >= b).into()),
                    Equal => Some((a == b).into()),
                    NotEqual => Some((a != b).into()),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
