//! Gives the text of an expression in a clause, if it is harmless to evaluate it once more.

use accinst_grammars::Span;
use accinst_grammars::program::{Expr, ExprKind, Operator, Shape};
use accinst_grammars::tables::ClauseName;

use super::site::Site;

/// Fortran's intrinsic functions that only ask about their argument.
const INQUIRIES: [&str; 6] = ["allocated", "associated", "lbound", "present", "size", "ubound"];

impl Site<'_> {
    /// A variable or a part of one, such as `p->rows[i]`.
    pub(super) fn spell_path(&self, path: &Expr) -> Option<String> {
        Some(match &path.kind {
            ExprKind::Name(_) => self.spell_name(path)?,
            ExprKind::Member(owner, member) => match &owner.kind {
                ExprKind::Unary(Operator::Dereference, pointer) => {
                    format!("{}->{member}", self.spell_path(pointer)?)
                }
                _ => format!(
                    "{}{}{member}",
                    self.spell_path(owner)?,
                    if self.is_fortran() { '%' } else { '.' }
                ),
            },
            ExprKind::Unary(Operator::Dereference, pointer) => format!("(*{})", self.spell_path(pointer)?),
            ExprKind::Index(base, subscripts) => {
                let is_from_one_macro = subscripts.windows(2).any(|pair| pair[0].span == pair[1].span);
                let spell =
                    |subscript| self.spell_value(subscript, &path.span).filter(|_| !is_from_one_macro);
                let subscripts = subscripts.iter().map(spell).collect::<Option<Vec<_>>>()?.join(",");
                let (open, close) = if self.is_fortran() { ('(', ')') } else { ('[', ']') };
                format!("{}{open}{subscripts}{close}", self.spell_path(base)?)
            }
            _ => return None,
        })
    }

    fn spell_name(&self, expr: &Expr) -> Option<String> {
        let (name, written) = (self.program[expr.symbol()?].name.as_str(), self.text(&expr.span));
        let mut renames = self.program.aliases.iter().filter(|(_, original)| original == name).peekable();
        if written.eq_ignore_ascii_case(name) {
            Some(written.to_owned())
        } else if renames.peek().is_some() {
            renames.any(|(local, _)| written.eq_ignore_ascii_case(local)).then(|| written.to_owned())
        } else {
            // The symbol's name lacks any template arguments.
            (!name.contains("::")).then(|| name.to_owned())
        }
    }

    /// A subscript or a condition inside `whole`. It is copied as it is written, since its macros may have
    /// other values in the build than in this reading.
    pub(super) fn spell_value(&self, value: &Expr, whole: &Span) -> Option<String> {
        if value.any(&mut |part| self.may_have_effect(part)) {
            return None;
        }
        let text = self.text(&value.span);
        let has_own_text = value.span != *whole && !self.directive().is_expanded;
        let is_plain = !text.is_empty() && !text.contains(['\n', '\'', '"']) && !text.contains("//");
        match value.kind {
            _ if has_own_text && is_plain => Some(text.to_owned()),
            ExprKind::Integer(0) => Some("0".to_owned()),
            ExprKind::Name(_) => self.spell_name(value),
            _ => None,
        }
    }

    fn may_have_effect(&self, part: &Expr) -> bool {
        let callee = |base: &Expr| base.symbol().map(|id| &self.program[id]);
        let is_inquiry = |base: &Expr| {
            self.is_fortran() && callee(base).is_some_and(|it| INQUIRIES.contains(&it.name.as_str()))
        };
        match &part.kind {
            ExprKind::Assign(..) | ExprKind::Unknown(_) => true,
            ExprKind::Call(function, _) => !is_inquiry(function),
            // What is not known to be an array may be a Fortran function, or have an `operator[]`.
            ExprKind::Index(base, _) => {
                !is_inquiry(base) && callee(base).is_some_and(|it| it.shape == Shape::Scalar)
            }
            _ => false,
        }
    }

    /// The conditions of the directive's `if` clauses, or `None` if one of them cannot be repeated.
    pub(super) fn spell_conditions(&self) -> Option<Vec<String>> {
        let clauses = self.directive().clauses.iter().filter(|it| it.name == ClauseName::If.into_str());
        clauses.map(|clause| self.spell_value(clause.items().first()?.expr.as_ref()?, &clause.span)).collect()
    }
}
