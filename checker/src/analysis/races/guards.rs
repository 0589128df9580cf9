//! Whether the conditions around an access may keep most iterations of a parallel loop away from it.

use accinst_grammars::program::{Expr, ExprKind, Operator, SymbolId, Type};

use crate::analysis::NodeId;
use crate::analysis::affine::Frame;

/// The conditions inside `region` on which an access to `symbol` in `node` runs.
pub(super) struct Guards<'b, 'a> {
    pub(super) frame: &'b Frame<'b, 'a>,
    pub(super) region: NodeId,
    pub(super) node: NodeId,
    pub(super) symbol: SymbolId,
}

impl<'a> Guards<'_, 'a> {
    /// `if (i > 0)`, as opposed to `if (n > 0)`.
    pub(super) fn vary(&self) -> bool {
        self.conditions().any(|condition| !self.is_fixed(condition))
    }

    /// `if (i == n - 1)`. Many iterations may pass `if (a[i] == 0)` or `if (i % 2 == 0)`.
    pub(super) fn may_pick_one_iteration(&self) -> bool {
        let picks = |part: &Expr| match &part.kind {
            ExprKind::Binary(Operator::Equal, left, right) => {
                self.may_be_unique(left) || self.may_be_unique(right)
            }
            _ => false,
        };
        self.conditions().any(|condition| condition.any(&mut { picks }))
    }

    /// `if (i % 2)` or `if (colour[i] == red)`, whose iterations may never be neighbours.
    pub(super) fn may_pick_some_iterations(&self) -> bool {
        self.conditions().any(|condition| {
            self.is_varying_flag(condition)
                || self.frame.body.is_doubtful(condition)
                || condition.any(&mut |part| self.sorts_counts(part))
        })
    }

    /// `if (is_odd)`, where the loop sets `is_odd`.
    fn is_varying_flag(&self, condition: &Expr) -> bool {
        condition.symbol().is_some_and(|id| id != self.symbol) && !self.is_fixed(condition)
    }

    /// `i == k`, `i != k`, `i % 2` or `i & 1`.
    fn sorts_counts(&self, expr: &Expr) -> bool {
        use Operator::{BitAnd, Equal, NotEqual, Remainder};
        let ExprKind::Binary(Equal | NotEqual | Remainder | BitAnd, left, right) = &expr.kind else {
            return false;
        };
        self.has_count(left) || self.has_count(right)
    }

    /// `i + 1` or `me`: it holds another variable, not a real one, that differs among iterations or threads.
    fn has_count(&self, expr: &Expr) -> bool {
        let may_count = |id: SymbolId| id != self.symbol && self.frame.body.program[id].element != Type::Real;
        expr.any(&mut |part| part.symbol().is_some_and(may_count) && !self.is_fixed(part))
    }

    /// `i + 1` or `i + offset[k]`: it comes to a count before anything that may repeat.
    fn may_be_unique(&self, expr: &Expr) -> bool {
        if self.frame.is_thread_number(expr, self.node) {
            return true;
        }
        let mut has_repeated = false;
        expr.any(&mut |part| {
            has_repeated |= self.may_repeat(part);
            !has_repeated && part.symbol().is_some() && self.has_count(part)
        })
    }

    /// `a[i]`, `p.kind`, `i % 2` or the `mod` of `mod(i, 2)`, which many iterations may give the same value.
    fn may_repeat(&self, expr: &Expr) -> bool {
        match expr.kind {
            ExprKind::Index(..) | ExprKind::Member(..) => true,
            ExprKind::Binary(Operator::Remainder | Operator::BitAnd, ..) => true,
            ExprKind::Name(id) => matches!(self.frame.body.program[id].name.as_str(), "mod" | "modulo"),
            _ => false,
        }
    }

    fn conditions(&self) -> impl Iterator<Item = &'a Expr> {
        self.frame.body.conditions(self.node, self.region)
    }

    fn is_fixed(&self, expr: &Expr) -> bool {
        self.frame.is_fixed(expr, self.node)
    }
}
