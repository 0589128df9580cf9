//! What the conditions around a place say of the iterations that reach it.

use accinst_grammars::program::{Expr, ExprKind, Operator};

use super::affine::{Frame, Polynomial};
use super::body::Use;
use super::{Body, NodeId, NodeKind};

/// A test that has been made on the way to a place.
#[derive(Clone, Copy)]
pub(super) struct Fact<'a> {
    pub(super) test: &'a Expr,
    /// `None` where it is not known which way the test went, as in a `switch`.
    outcome: Option<bool>,
}

impl<'a> Fact<'a> {
    /// The comparison that holds, which is `i >= n` in the `else` of `if (i < n)`.
    pub(super) fn comparison(self) -> Option<(&'a Expr, Operator, &'a Expr)> {
        use Operator::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
        let ExprKind::Binary(operator, left, right) = &self.test.kind else { return None };
        let opposite = match operator {
            Less => GreaterOrEqual,
            LessOrEqual => Greater,
            Greater => LessOrEqual,
            GreaterOrEqual => Less,
            Equal => NotEqual,
            NotEqual => Equal,
            _ => return None,
        };
        Some((left, if self.outcome? { *operator } else { opposite }, right))
    }
}

/// Takes `a && b` apart where it is true, and `a || b` where it is false.
fn add_parts<'a>(test: &'a Expr, outcome: bool, facts: &mut Vec<Fact<'a>>) {
    match (&test.kind, outcome) {
        (ExprKind::Unary(Operator::Not, inner), _) => add_parts(inner, !outcome, facts),
        (ExprKind::Binary(Operator::And, ..), true) | (ExprKind::Binary(Operator::Or, ..), false) => {
            test.children().for_each(|part| add_parts(part, outcome, facts))
        }
        _ => facts.push(Fact { test, outcome: Some(outcome) }),
    }
}

impl<'a> Body<'a> {
    /// The tests inside `outer` that lead to `node`.
    pub(super) fn facts(&self, node: NodeId, outer: NodeId) -> Vec<Fact<'a>> {
        let mut facts = Vec::new();
        for id in self.between(node, outer) {
            match self.nodes[id].kind {
                NodeKind::Arm(arms) => {
                    for (at, arm) in arms.iter().enumerate() {
                        let is_taken = at + 1 == arms.len();
                        arm.condition.iter().for_each(|test| add_parts(test, is_taken, &mut facts));
                    }
                }
                NodeKind::Masked(test) => add_parts(test, true, &mut facts),
                NodeKind::Guarded(test) | NodeKind::Switch(test) => facts.push(Fact { test, outcome: None }),
                _ => {}
            }
        }
        facts
    }
}

/// The values from `low` to `high`, with both.
struct Interval {
    low: Polynomial,
    high: Polynomial,
}

impl Interval {
    /// Keeps the values `i` for which `i operator bound` holds.
    fn narrow(&mut self, operator: Operator, bound: Polynomial) -> Option<()> {
        let moved = |value: &Polynomial, by: i64| value.plus(1, &Polynomial::number(by));
        let (low, high) = match operator {
            Operator::Less => (None, Some(moved(&bound, -1))),
            Operator::LessOrEqual => (None, Some(bound)),
            Operator::Greater => (Some(moved(&bound, 1)), None),
            Operator::GreaterOrEqual => (Some(bound), None),
            Operator::Equal => (Some(bound.clone()), Some(bound)),
            Operator::NotEqual if bound == self.low => (Some(moved(&bound, 1)), None),
            Operator::NotEqual if bound == self.high => (None, Some(moved(&bound, -1))),
            _ => return None,
        };
        if let Some(low) = low
            && is_at_most(&self.low, &low)?
        {
            self.low = low;
        }
        if let Some(high) = high
            && is_at_most(&high, &self.high)?
        {
            self.high = high;
        }
        Some(())
    }

    /// The values that a subscript which rises with the index takes on these iterations.
    fn through(&self, subscript: &Polynomial, index: NodeId) -> Interval {
        Interval { low: subscript.with(index, &self.low), high: subscript.with(index, &self.high) }
    }

    fn overlaps(&self, other: &Interval) -> Option<bool> {
        Some(is_at_most(&self.low, &other.high)? && is_at_most(&other.low, &self.high)?)
    }

    /// Whether it is a single value, which is surely not this one.
    fn is_one_value_other_than(&self, value: &Polynomial) -> bool {
        self.low == self.high && self.low.plus(-1, value).as_number().is_some_and(|gap| gap != 0)
    }
}

/// A size such as `n` is taken to be larger than any number. Two sizes cannot be compared.
fn is_at_most(one: &Polynomial, other: &Polynomial) -> Option<bool> {
    let gap = other.plus(-1, one);
    let mut signs = gap.0.iter().filter(|(atoms, _)| !atoms.is_empty()).map(|(_, factor)| *factor > 0);
    match signs.next() {
        Some(first) => signs.all(|sign| sign == first).then_some(first),
        None => gap.as_number().map(|gap| gap >= 0),
    }
}

/// `>` for `<`: what holds with the operands swapped.
fn mirrored(operator: Operator) -> Operator {
    match operator {
        Operator::Less => Operator::Greater,
        Operator::LessOrEqual => Operator::GreaterOrEqual,
        Operator::Greater => Operator::Less,
        Operator::GreaterOrEqual => Operator::LessOrEqual,
        symmetric => symmetric,
    }
}

impl<'a> Frame<'_, 'a> {
    /// The values of a loop's index that reach an access, if each test on the way is fixed or bounds it.
    fn iterations(&self, index: NodeId, used: &Use<'a>) -> Option<Interval> {
        let range = self.range(index).filter(|range| range.step == 1)?;
        let mut interval = Interval { low: range.first, high: range.last };
        let facts = self.body.facts(used.node, index);
        for fact in facts.into_iter().filter(|fact| !self.is_fixed(fact.test, used.node)) {
            let (left, operator, right) = fact.comparison()?;
            let value = |expr| self.polynomial(expr, used.node, used.at);
            let (factor, rest) = value(left)?.plus(-1, &value(right)?).split(index);
            match factor.as_number().filter(|_| rest.indices().is_empty())? {
                1 => interval.narrow(operator, Polynomial::default().plus(-1, &rest))?,
                -1 => interval.narrow(mirrored(operator), rest)?,
                _ => return None,
            }
        }
        Some(interval)
    }

    /// Whether two iterations of a loop that pass the tests around two accesses reach one element. They do
    /// in `a[i] = x; if (i == 1) a[0] = y;`, and not in `if (i < 4) a[i + 4] = a[i];`.
    pub(super) fn meet_under_tests(&self, one: &Use<'a>, other: &Use<'a>, index: NodeId) -> Option<bool> {
        let mut pairs = self.dimensions(one, other)?;
        pairs.retain(|(a, b)| a != b || a.indices().contains(&index));
        let [(a, b)] = &pairs[..] else { return None };
        let ((a_factor, a_rest), (b_factor, b_rest)) = (a.split(index), b.split(index));
        (a_rest.indices().is_empty() && b_rest.indices().is_empty()).then_some(())?;
        let (own, others) = (self.iterations(index, one)?, self.iterations(index, other)?);
        let are_two_iterations = match (a_factor.as_number()?, b_factor.as_number()?) {
            (1, 1) => b_rest.plus(-1, &a_rest).as_number()? != 0,
            (1, 0) => others.is_one_value_other_than(&b_rest.plus(-1, &a_rest)),
            (0, 1) => own.is_one_value_other_than(&a_rest.plus(-1, &b_rest)),
            _ => return None,
        };
        let overlap = own.through(a, index).overlaps(&others.through(b, index))?;
        (are_two_iterations || !overlap).then_some(overlap)
    }
}
