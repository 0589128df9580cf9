//! Subscripts as polynomials in loop indices and in values that do not change.

use std::cell::RefCell;

use accinst_grammars::program::{Expr, ExprKind, Operator, SymbolId, SymbolKind, Type};

use super::body::Use;
use super::dependence::{members, subscripts};
use super::{Attribute, Body, Mode, NodeId};

/// Larger numbers and longer polynomials are not followed, so that nothing overflows.
const LARGEST: i64 = 1 << 40;
const MOST_TERMS: usize = 24;
const HIGHEST_DEGREE: usize = 7;
/// How many assignments, as in `k = j + 1; j = 2 * i`, a subscript is followed through.
const MOST_DEFINITIONS: usize = 4;
/// Each new opaque expression is compared with all the earlier ones. A subscript that is given up, here or at
/// any limit above, is evidence of nothing, so these limits can only lose a finding.
const MOST_OPAQUE: usize = 256;
/// A component is only taken to be fixed if its record has no more stores than this, as each is looked at.
const MOST_STORES_TO_RECORD: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Atom {
    /// The index of the loop at this node.
    Index(NodeId),
    Symbol(SymbolId),
    /// An expression that does not change and is not looked into.
    Opaque(usize),
}

/// Terms in order, none of them zero. Each is a sorted product of atoms, and its factor.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Polynomial(pub(super) Vec<(Vec<Atom>, i64)>);

impl Polynomial {
    pub(super) fn number(value: i64) -> Polynomial {
        Polynomial::of([(Vec::new(), value)])
    }

    fn atom(atom: Atom) -> Polynomial {
        Polynomial(vec![(vec![atom], 1)])
    }

    pub(super) fn of(terms: impl IntoIterator<Item = (Vec<Atom>, i64)>) -> Polynomial {
        let mut terms: Vec<_> = terms.into_iter().collect();
        terms.sort();
        terms.dedup_by(|next, kept| next.0 == kept.0 && (kept.1 = kept.1.saturating_add(next.1), true).1);
        terms.retain(|(_, factor)| *factor != 0);
        Polynomial(terms)
    }

    /// `self + factor * other`.
    pub(super) fn plus(&self, factor: i64, other: &Polynomial) -> Polynomial {
        let scaled = other.0.iter().map(|(atoms, own)| (atoms.clone(), own.saturating_mul(factor)));
        Polynomial::of(self.0.iter().cloned().chain(scaled))
    }

    pub(super) fn times(&self, other: &Polynomial) -> Polynomial {
        Polynomial::of(self.0.iter().flat_map(|(left, a)| {
            other.0.iter().map(move |(right, b)| {
                let mut atoms = [&left[..], right].concat();
                atoms.sort();
                (atoms, a.saturating_mul(*b))
            })
        }))
    }

    fn is_small(&self) -> bool {
        let is_small = |(atoms, factor): &(Vec<Atom>, i64)| {
            atoms.len() <= HIGHEST_DEGREE && (-LARGEST..LARGEST).contains(factor)
        };
        self.0.len() <= MOST_TERMS && self.0.iter().all(is_small)
    }

    pub(super) fn as_number(&self) -> Option<i64> {
        match &self.0[..] {
            [] => Some(0),
            [(atoms, value)] if atoms.is_empty() => Some(*value),
            _ => None,
        }
    }

    pub(super) fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.0.iter().flat_map(|(atoms, _)| atoms.iter().copied())
    }

    pub(super) fn indices(&self) -> Vec<NodeId> {
        let mut indices: Vec<_> =
            self.atoms().filter_map(|it| if let Atom::Index(id) = it { Some(id) } else { None }).collect();
        indices.sort();
        indices.dedup();
        indices
    }

    /// What an index is multiplied by, and the rest.
    pub(super) fn split(&self, index: NodeId) -> (Polynomial, Polynomial) {
        let (mut factor, mut rest) = (Vec::new(), Vec::new());
        for (mut atoms, value) in self.0.iter().cloned() {
            match atoms.iter().position(|&atom| atom == Atom::Index(index)) {
                Some(at) => {
                    atoms.remove(at);
                    factor.push((atoms, value));
                }
                None => rest.push((atoms, value)),
            }
        }
        (Polynomial::of(factor), Polynomial(rest))
    }

    pub(super) fn with(&self, index: NodeId, value: &Polynomial) -> Polynomial {
        let (factor, rest) = self.split(index);
        rest.plus(1, &factor.times(value))
    }
}

#[derive(PartialEq, Eq)]
pub(super) struct Range {
    pub(super) first: Polynomial,
    pub(super) last: Polynomial,
    pub(super) step: i64,
}

impl Range {
    /// How many iterations it has, if that is a known number.
    pub(super) fn count(&self) -> Option<i64> {
        Some(self.last.plus(-1, &self.first).as_number()? / self.step + 1)
    }
}

/// A region in which values that nothing writes count as fixed.
pub(super) struct Frame<'b, 'a> {
    pub(super) body: &'b Body<'a>,
    pub(super) region: NodeId,
    opaque: RefCell<Vec<&'a Expr>>,
}

impl<'b, 'a> Frame<'b, 'a> {
    pub(super) fn new(body: &'b Body<'a>, region: NodeId) -> Frame<'b, 'a> {
        Frame { body, region, opaque: RefCell::default() }
    }

    fn changes(&self, symbol: SymbolId) -> impl Iterator<Item = Use<'a>> {
        self.body.changes_of(symbol, self.body.extent(self.region))
    }

    /// The plain assignment to a variable, if nothing else in the region may change it.
    fn only_assignment(&self, symbol: SymbolId) -> Option<Use<'a>> {
        let mut changes = self.changes(symbol);
        let only = changes.next().filter(|_| changes.next().is_none())?;
        let is_plain = only.mode == Mode::Write && only.value.is_some() && only.update.is_none();
        (is_plain && only.expr.children().next().is_none()).then_some(only)
    }

    /// Whether every thread and every iteration sees one value.
    pub(super) fn is_fixed(&self, expr: &Expr, node: NodeId) -> bool {
        let body = self.body;
        let name = |callee: &Expr| callee.symbol().map_or("", |id| body.program[id].name.as_str());
        match &expr.kind {
            ExprKind::Name(id) => self.changes(*id).next().is_none() && self.is_common(*id, node),
            ExprKind::Member(..) if self.is_untouched_component(expr, node) => true,
            ExprKind::Call(callee, arguments) => match (name(callee), &callee.kind) {
                ("size" | "ubound" | "lbound" | "omp_get_num_threads" | "omp_get_num_teams", _) => true,
                ("min" | "max" | "std::min" | "std::max", _) => {
                    arguments.iter().all(|it| self.is_fixed(it, node))
                }
                (_, ExprKind::Member(_, method)) => method == "size",
                _ => false,
            },
            ExprKind::Unknown(_) | ExprKind::Assign(..) => false,
            _ => expr.children().all(|child| self.is_fixed(child, node)),
        }
    }

    /// Whether all threads start with the same value in a variable.
    fn is_common(&self, id: SymbolId, node: NodeId) -> bool {
        let is_threads_own = |copy: super::sharing::Copy| {
            copy.node >= self.region.max(1) && copy.attribute != Attribute::FirstPrivate
        };
        !self.body.program[id].is_thread_private && !self.body.copy_of(node, id).is_some_and(is_threads_own)
    }

    /// `grid->n`, where the region stores only to other components, such as `grid->cells[i]`.
    fn is_untouched_component(&self, component: &Expr, node: NodeId) -> bool {
        let Some(record) = component.root().filter(|&id| self.is_common(id, node)) else { return false };
        let path = members(component);
        let is_elsewhere = |change: &Use| members(change.expr).iter().zip(&path).any(|(a, b)| a != b);
        let mut changes = self.changes(record).enumerate();
        changes.all(|(count, change)| count < MOST_STORES_TO_RECORD && is_elsewhere(&change))
            && subscripts(component).iter().all(|subscript| self.is_fixed(subscript, node))
    }

    /// The 4 of `int m = 4;`, if the function stores nothing else in `m`.
    fn only_value(&self, id: SymbolId, node: NodeId, at: usize) -> Option<i64> {
        let body = self.body;
        let is_integer = body.program[id].element == Type::Integer && body.is_plain_scalar(id);
        (is_integer && body.is_unshared_local(id) && !body.function.is_host).then_some(())?;
        let mut changes = body.changes_of(id, 0..body.events.len());
        let only = changes.next().filter(|_| changes.next().is_none())?;
        let value = only.value.filter(|_| only.at < at && body.holds(only.node, node))?;
        body.program.constant(value)
    }

    /// What the region's one assignment to a variable stores, if it has just one.
    pub(super) fn definition(&self, symbol: SymbolId) -> Option<&'a Expr> {
        self.only_assignment(symbol)?.value
    }

    /// The value of `expr` at the event `at`, in the region `node`.
    pub(super) fn polynomial(&self, expr: &'a Expr, node: NodeId, at: usize) -> Option<Polynomial> {
        self.expand(expr, node, at, 0)
    }

    fn expand(&self, expr: &'a Expr, node: NodeId, at: usize, depth: usize) -> Option<Polynomial> {
        let inner = |expr| self.expand(expr, node, at, depth);
        let result = match &expr.kind {
            ExprKind::Integer(value) => Polynomial::number(*value),
            ExprKind::Cast(operand) | ExprKind::Unary(Operator::Add, operand) => inner(operand)?,
            ExprKind::Unary(Operator::Subtract, operand) => Polynomial::default().plus(-1, &inner(operand)?),
            ExprKind::Binary(Operator::Add, left, right) => inner(left)?.plus(1, &inner(right)?),
            ExprKind::Binary(Operator::Subtract, left, right) => inner(left)?.plus(-1, &inner(right)?),
            ExprKind::Binary(Operator::Multiply, left, right) => inner(left)?.times(&inner(right)?),
            _ if self.body.program.constant(expr).is_some() => {
                Polynomial::number(self.body.program.constant(expr)?)
            }
            ExprKind::Name(symbol) => self.variable(*symbol, expr, node, at, depth)?,
            _ if self.is_fixed(expr, node) => Polynomial::atom(self.opaque_atom(expr)?),
            _ => return None,
        };
        Some(result).filter(Polynomial::is_small)
    }

    fn opaque_atom(&self, expr: &'a Expr) -> Option<Atom> {
        let mut known = self.opaque.borrow_mut();
        let index = known.iter().position(|other| other.is_like(expr)).unwrap_or(known.len());
        if index == known.len() && index < MOST_OPAQUE {
            known.push(expr);
        }
        (index < MOST_OPAQUE).then_some(Atom::Opaque(index))
    }

    fn variable(
        &self,
        symbol: SymbolId,
        expr: &Expr,
        node: NodeId,
        at: usize,
        depth: usize,
    ) -> Option<Polynomial> {
        let body = self.body;
        let counts =
            |id: &NodeId| body.loops_of.get(&symbol).is_some_and(|loops| loops.binary_search(id).is_ok());
        // A DO CONCURRENT is its own frame, and so its first index counts as inside.
        let own_loop = body.concurrent_loop(self.region).map(|it| it.id).filter(|&id| body.holds(id, node));
        if let Some(id) = body.between(node, self.region).chain(own_loop).find(counts) {
            return Some(Polynomial::atom(Atom::Index(id)));
        }
        match self.only_assignment(symbol) {
            Some(definition)
                if definition.at < at && body.holds(definition.node, node) && depth < MOST_DEFINITIONS =>
            {
                self.expand(definition.value?, definition.node, definition.at, depth + 1)
            }
            _ if self.is_fixed(expr, node) => Some(match self.only_value(symbol, node, at) {
                Some(value) => Polynomial::number(value),
                None => Polynomial::atom(Atom::Symbol(symbol)),
            }),
            _ => None,
        }
    }

    pub(super) fn range(&self, node: NodeId) -> Option<Range> {
        let counted = self.body.counted_index(node)?;
        let bound =
            |expr| self.polynomial(expr, self.body.nodes[node].parent, self.body.nodes[node].events.start);
        let last = bound(counted.limit)?.plus(1, &Polynomial::number(counted.to_last));
        Some(Range { first: bound(counted.first)?, last, step: counted.step })
    }

    /// Whether no atom can be a thread's own value that a header or a module declares.
    pub(super) fn is_seen(&self, polynomial: &Polynomial) -> bool {
        let is_unseen = |id: SymbolId| {
            self.body.program[id].kind == SymbolKind::Unseen
                && self.body.program[id].name.chars().any(char::is_lowercase)
        };
        !polynomial.atoms().any(|atom| match atom {
            Atom::Symbol(id) => is_unseen(id),
            Atom::Opaque(index) => {
                self.opaque.borrow()[index].any(&mut |part| part.symbol().is_some_and(is_unseen))
            }
            Atom::Index(_) => false,
        })
    }
}
