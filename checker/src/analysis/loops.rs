//! Counted loops, and the loops that a directive governs.

use accinst_grammars::Association;
use accinst_grammars::program::{Expr, ExprKind, Header, Loop, Operator, Statement, StatementKind, SymbolId};

use super::{Body, NodeId, NodeKind, Site};

/// A loop with a larger step is not counted, so that no product with its step overflows.
const LARGEST_STEP: u64 = 1 << 32;
/// A `collapse` that asks for more loops is taken to ask for this many, which no nest has either.
const DEEPEST_NEST: i64 = 1000;

pub(crate) struct Counted<'a> {
    pub(crate) index: SymbolId,
    pub(crate) first: &'a Expr,
    pub(crate) limit: &'a Expr,
    /// What to add to the limit for the last value that the test admits.
    pub(crate) to_last: i64,
    pub(crate) step: i64,
}

/// The statements that do something, with plain blocks opened.
pub(crate) fn flattened(statements: &[Statement]) -> Vec<&Statement> {
    let mut found = Vec::new();
    for statement in statements {
        match &statement.kind {
            StatementKind::Block(_, inner) => found.extend(flattened(inner)),
            StatementKind::Empty | StatementKind::Label(_) => {}
            _ => found.push(statement),
        }
    }
    found
}

/// The variable that a `for` loop starts, with its first value.
pub(crate) fn for_start(header: &Header) -> Option<(SymbolId, &Expr)> {
    let Header::For { start, .. } = header else { return None };
    let mut expr = match &start.first()?.kind {
        StatementKind::Declare { symbol, value, .. } => return Some((*symbol, value.as_ref()?)),
        StatementKind::Expression(expr) => expr,
        _ => return None,
    };
    while let ExprKind::Binary(Operator::Comma, first, _) = &expr.kind {
        expr = first;
    }
    let ExprKind::Assign(None, target, value) = &expr.kind else { return None };
    Some((target.symbol()?, value))
}

pub(crate) fn for_index(header: &Header) -> Option<SymbolId> {
    for_start(header).map(|(index, _)| index).or_else(|| match header {
        Header::For { step: Some(Expr { kind: ExprKind::Assign(_, target, _), .. }), .. } => target.symbol(),
        _ => None,
    })
}

/// What a step adds to the index, and whether it subtracts it instead.
pub(crate) fn stride(index: SymbolId, step: &Expr) -> Option<(&Expr, bool)> {
    let ExprKind::Assign(operator, target, value) = &step.kind else { return None };
    let is_index = |expr: &Expr| expr.symbol() == Some(index);
    match (operator, &value.kind) {
        _ if !is_index(target) => None,
        (Some(sign @ (Operator::Add | Operator::Subtract)), _) => Some((value, *sign == Operator::Subtract)),
        (None, ExprKind::Binary(sign @ (Operator::Add | Operator::Subtract), left, right))
            if is_index(left) =>
        {
            Some((right, *sign == Operator::Subtract))
        }
        (None, ExprKind::Binary(Operator::Add, left, right)) if is_index(right) => Some((left, false)),
        _ => None,
    }
}

impl<'a> Body<'a> {
    pub(crate) fn repeated(&self, node: NodeId) -> Option<&'a Loop> {
        if let NodeKind::Loop(repeated) = self.nodes[node].kind { Some(repeated) } else { None }
    }

    /// The loop at `node`, if its step is a known number.
    pub(crate) fn counted(&self, node: NodeId) -> Option<Counted<'a>> {
        let header = &self.repeated(node)?.header;
        let counted = match header {
            Header::Do { index, first, last, step } => {
                let step = step.as_ref().map_or(Some(1), |step| self.program.constant(step))?;
                Counted { index: index.symbol()?, first, limit: last, to_last: 0, step }
            }
            Header::For { test: Some(test), step: Some(step), .. } => {
                let (index, first) = for_start(header)?;
                let (amount, is_down) = stride(index, step)?;
                let step = self.program.constant(amount)?.checked_mul(if is_down { -1 } else { 1 })?;
                let ExprKind::Binary(operator, left, right) = &test.kind else { return None };
                let limit =
                    [(left, right), (right, left)].into_iter().find(|(it, _)| it.symbol() == Some(index))?.1;
                let to_last = match operator {
                    Operator::LessOrEqual | Operator::GreaterOrEqual => 0,
                    Operator::Less | Operator::Greater | Operator::NotEqual => -step.signum(),
                    _ => return None,
                };
                Counted { index, first, limit, to_last, step }
            }
            _ => return None,
        };
        (counted.step != 0 && counted.step.unsigned_abs() < LARGEST_STEP).then_some(counted)
    }

    /// The same, or else the index of a DO CONCURRENT or a FORALL that the region stands for.
    pub(super) fn counted_index(&self, node: NodeId) -> Option<Counted<'a>> {
        let (header, position) = match self.nodes[node].kind {
            NodeKind::Loop(repeated) => (&repeated.header, 0),
            NodeKind::LaterIndex(repeated, position) => (&repeated.header, position),
            _ => return None,
        };
        let Header::Concurrent { indices, bounds, .. } = header else { return self.counted(node) };
        let ExprKind::Section(parts) = &bounds.get(position)?.children().next()?.kind else { return None };
        let (first, limit, step) = match &parts[..] {
            [first, limit] => (first, limit, 1),
            [first, limit, step] => (first, limit, self.program.constant(step)?),
            _ => return None,
        };
        let counted = Counted { index: *indices.get(position)?, first, limit, to_last: 0, step };
        (step != 0 && step.unsigned_abs() < LARGEST_STEP).then_some(counted)
    }

    /// The loops that the construct at `id` governs, as far as they are there. When a macro hides how many it
    /// asks for, all that are nested count.
    pub(super) fn find_associated(&self, id: NodeId) -> Vec<NodeId> {
        let Some(site) = self.site(id).filter(|site| site.directive.association() == Association::Loop)
        else {
            return Vec::new();
        };
        let is_on_the_way = |node: NodeId| {
            use NodeKind::{Block, Construct, LaterIndex, Masked};
            matches!(self.nodes[node].kind, Block(_) | Construct(_) | LaterIndex(..) | Masked(_))
        };
        let inner = |&outer: &NodeId| {
            (outer + 1..self.nodes[outer].end).find(|&node| {
                self.repeated(node).is_some()
                    && self.between(self.nodes[node].parent, outer).all(is_on_the_way)
            })
        };
        let wanted = site.depth().map_or(usize::MAX, |(depth, _)| depth);
        std::iter::successors(inner(&id), inner).take(wanted).collect()
    }
}

impl<'a> Site<'_, 'a> {
    /// How many loops it asks for, with the clause that does, or `None` if a macro hides that.
    pub(crate) fn depth(self) -> Option<(usize, Option<&'a accinst_grammars::program::Clause>)> {
        let mut deepest = (1, None);
        for clause in &self.directive.clauses {
            let depth = match (clause.name.as_str(), clause.items()) {
                _ if clause.may_be_macro => return None,
                ("collapse" | "ordered", [item, ..]) => {
                    self.program().constant(item.expr.as_ref()?)?.clamp(1, DEEPEST_NEST) as usize
                }
                ("tile" | "sizes" | "permutation", items) => items.len(),
                _ => 1,
            };
            if depth > deepest.0 {
                deepest = (depth, Some(clause));
            }
        }
        Some(deepest)
    }

    pub(crate) fn loops(self) -> impl Iterator<Item = (NodeId, &'a Loop)> {
        let sure = if self.depth().is_some() { usize::MAX } else { 1 };
        self.body.nodes[self.id]
            .associated
            .iter()
            .take(sure)
            .filter_map(move |&id| Some((id, self.body.repeated(id)?)))
    }
}
