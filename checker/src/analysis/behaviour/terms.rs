//! Expressions as places and terms.

use accinst_grammars::program::{Expr, ExprKind, Operator, Shape, Storage, SymbolKind, Type};

use super::variables::{THIS, Variables};
use super::{Bounds, Place, Term};
use crate::analysis::dependence::members;

/// Whether a subscript comes before a member, as in `a(i)%x`. The `[0:1]` of `p[0:1].x` is none.
fn is_of_element(expr: &Expr, has_member: bool) -> bool {
    match &expr.kind {
        ExprKind::Index(..) if has_member => true,
        ExprKind::Member(base, _) => is_of_element(base, true),
        _ => expr.children().next().is_some_and(|base| is_of_element(base, has_member)),
    }
}

/// The subscripts after the last member.
pub(super) fn last_subscripts(expr: &Expr) -> Vec<&Expr> {
    match &expr.kind {
        ExprKind::Index(base, subscripts) => last_subscripts(base).into_iter().chain(subscripts).collect(),
        _ => Vec::new(),
    }
}

impl Variables<'_> {
    pub(super) fn place(&mut self, expr: &Expr) -> Option<Place> {
        let root = expr.root()?;
        let symbol = &self.unit.program[root];
        (!matches!(symbol.kind, SymbolKind::Procedure | SymbolKind::Type)).then_some(())?;
        let is_member = symbol.storage == Storage::Member;
        let is_this = symbol.name == "this" && !self.unit.program.language.is_fortran();
        let own_name = is_member.then_some(&symbol.name);
        Some(Place {
            variable: if is_member || is_this { THIS } else { self.id(root) },
            members: own_name.into_iter().chain(members(expr)).cloned().collect(),
            is_of_element: is_of_element(expr, false),
        })
    }

    /// Whether it is a whole variable or member that may hold an integer or a logical value.
    pub(super) fn may_hold_term(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Name(id) => {
                let symbol = &self.unit.program[*id];
                symbol.shape == Shape::Scalar && matches!(symbol.element, Type::Integer | Type::Logical)
                    || symbol.kind == SymbolKind::Unseen
            }
            ExprKind::Member(..) => expr.root().is_some() && !is_of_element(expr, false),
            _ => false,
        }
    }

    pub(super) fn term(&mut self, expr: &Expr) -> Term {
        use Operator::*;
        let program = self.unit.program;
        if let Some(value) = program.constant(expr) {
            return Term::Number(value);
        }
        match &expr.kind {
            ExprKind::Literal => match self.unit.file.quote(&expr.span).to_ascii_lowercase().as_str() {
                "true" | ".true." => Term::Number(1),
                "false" | ".false." => Term::Number(0),
                text if text.starts_with("sizeof") => Term::ElementSize,
                _ => Term::Unknown,
            },
            ExprKind::Cast(inner) | ExprKind::Keyword(_, inner) | ExprKind::Unary(Add, inner) => {
                self.term(inner)
            }
            ExprKind::Unary(Subtract, inner) => Term::binary(Subtract, Term::Number(0), self.term(inner)),
            ExprKind::Unary(Not, inner) => Term::binary(Equal, self.term(inner), Term::Number(0)),
            ExprKind::Binary(operator, left, right) => {
                Term::binary(*operator, self.term(left), self.term(right))
            }
            // In a clause it is read as an element.
            ExprKind::Call(callee, arguments) | ExprKind::Index(callee, arguments)
                if program.language.is_fortran() =>
            {
                let is_present = callee
                    .symbol()
                    .is_some_and(|id| program[id].name == "present" && program[id].shape == Shape::Scalar);
                let dummy = arguments.first().and_then(Expr::symbol).filter(|_| is_present);
                dummy.map_or(Term::Unknown, |id| Term::IsGiven(self.id(id)))
            }
            _ if self.may_hold_term(expr) => self.place(expr).map_or(Term::Unknown, Term::Value),
            _ => Term::Unknown,
        }
    }

    pub(super) fn counted_from_zero(&mut self, count: &Expr) -> Bounds {
        from_zero(self.term(count))
    }

    /// `n`, `0:n`, `0:` or `:`, in a declaration or in ALLOCATE.
    pub(super) fn fortran_extent(&mut self, extent: &Expr) -> Bounds {
        let (first, last) = extent.section_parts().unwrap_or((None, Some(extent)));
        let first = first.map_or(Term::Number(1), |it| self.term(it));
        Bounds { first: Some(first), last: last.map(|it| self.term(it)) }
    }

    /// The section that an item of a data clause names.
    pub(super) fn section(&mut self, item: &Expr) -> Vec<Bounds> {
        let is_fortran = self.unit.program.language.is_fortran();
        let bounds = |subscript: &Expr| {
            let Some((first, second)) = subscript.section_parts() else {
                let only = Some(self.term(subscript));
                return Bounds { first: only.clone(), last: only };
            };
            let [first, second] = [first, second].map(|part| part.map(|it| self.term(it)));
            if is_fortran {
                return Bounds { first, last: second };
            }
            let first = first.unwrap_or(Term::Number(0));
            let end = second.map(|length| Term::binary(Operator::Add, first.clone(), length));
            Bounds { first: Some(first), last: end.and_then(|end| from_zero(end).last) }
        };
        last_subscripts(item).into_iter().map(bounds).collect()
    }
}

pub(super) fn from_zero(count: Term) -> Bounds {
    Bounds {
        first: Some(Term::Number(0)),
        last: Some(Term::binary(Operator::Subtract, count, Term::Number(1))),
    }
}
