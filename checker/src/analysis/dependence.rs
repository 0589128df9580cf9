//! Whether two accesses reach the same storage. The tests look for evidence that they do, and give up in
//! doubt.

use accinst_grammars::program::{Expr, ExprKind, Name};

use super::NodeId;
use super::affine::{Frame, Polynomial};
use super::body::Use;

/// How many iterations are tried when two subscripts move at different speeds.
const SAMPLED_ITERATIONS: i64 = 200;
/// A factor so large that the terms of two subscripts do not cancel when it weighs one of them.
const NO_CANCELLING: i64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Relation {
    /// Many iterations reach the very same storage.
    Same,
    /// One iteration reaches what another does, this many away if that is fixed.
    Carried(Option<i64>),
    /// Only within one iteration.
    Own,
}

enum Step<'a> {
    Member(&'a Name),
    /// `None` for a dereference.
    Subscript(Option<&'a Expr>),
}

fn steps(expr: &Expr) -> Vec<Step<'_>> {
    let mut path = expr.children().next().map(steps).unwrap_or_default();
    match &expr.kind {
        ExprKind::Index(_, subscripts) => path.extend(subscripts.iter().map(|it| Step::Subscript(Some(it)))),
        ExprKind::Member(_, name) => path.push(Step::Member(name)),
        ExprKind::Unary(..) => path.push(Step::Subscript(None)),
        _ => {}
    }
    path
}

/// The members on the way to a designator's storage.
pub(super) fn members(expr: &Expr) -> Vec<&Name> {
    steps(expr)
        .into_iter()
        .filter_map(|step| if let Step::Member(name) = step { Some(name) } else { None })
        .collect()
}

pub(super) fn subscripts(expr: &Expr) -> Vec<&Expr> {
    steps(expr)
        .into_iter()
        .filter_map(|step| if let Step::Subscript(it) = step { it } else { None })
        .collect()
}

impl<'a> Frame<'_, 'a> {
    /// The subscripts of two accesses, side by side. Those that take in a whole dimension are left out.
    pub(super) fn dimensions(&self, one: &Use<'a>, other: &Use<'a>) -> Option<Vec<(Polynomial, Polynomial)>> {
        let (left, right) = (steps(one.expr), steps(other.expr));
        if left.len() != right.len() && !self.body.is_fortran() {
            return None;
        }
        let value = |subscript: Option<&'a Expr>, used: &Use| {
            subscript.map_or(Some(Polynomial::default()), |expr| self.polynomial(expr, used.node, used.at))
        };
        let is_whole = |subscript: Option<&Expr>| {
            subscript.is_some_and(|it| matches!(&it.kind, ExprKind::Section(parts) if parts.is_empty()))
        };
        let mut pairs = Vec::new();
        for pair in left.iter().zip(&right) {
            match pair {
                (Step::Member(a), Step::Member(b)) if a == b => {}
                (&Step::Subscript(a), &Step::Subscript(b)) if is_whole(a) || is_whole(b) => {}
                (&Step::Subscript(a), &Step::Subscript(b)) => pairs.push((value(a, one)?, value(b, other)?)),
                _ => return None,
            }
        }
        Some(pairs)
    }

    /// Whether every subscript has the same value in all threads, as far as the file shows.
    pub(super) fn has_seen_subscripts(&self, used: &Use<'a>) -> bool {
        self.dimensions(used, used).is_some_and(|pairs| pairs.iter().all(|(it, _)| self.is_seen(it)))
    }

    /// Whether two accesses meet, over all the iterations of the loops around each.
    pub(super) fn overlap(&self, one: &Use<'a>, other: &Use<'a>) -> bool {
        self.dimensions(one, other).is_some_and(|pairs| pairs.iter().all(|(a, b)| self.meet(a, b, &[])))
    }

    /// Whether two loops are equally long, and their iterations of one number reach the same element.
    pub(super) fn follow_alike(
        &self,
        one: &Use<'a>,
        own: &[NodeId],
        other: &Use<'a>,
        others: &[NodeId],
    ) -> bool {
        let pairs = self.dimensions(one, other).unwrap_or_default();
        let are_alike = |(&a, &b): (&NodeId, &NodeId)| {
            let (Some(first), Some(second)) = (self.range(a), self.range(b)) else { return true };
            let follows = |(left, right): &(Polynomial, Polynomial)| {
                let (factor, start) = (left.split(a).0, left.with(a, &first.first));
                factor.as_number() != Some(0)
                    && factor == right.split(b).0
                    && (start == right.with(b, &second.first) || !start.indices().is_empty())
            };
            first.step == second.step
                && first.last.plus(-1, &first.first) == second.last.plus(-1, &second.first)
                && pairs.iter().any(follows)
        };
        own.len() == others.len() && own.iter().zip(others).all(are_alike)
    }

    /// The first and last values of a subscript, if it takes all those between or is strided from the first.
    pub(super) fn extent(
        &self,
        subscript: &Polynomial,
        excluded: &[NodeId],
    ) -> Option<(Polynomial, Polynomial, i64)> {
        let (mut low, mut high, mut stride) = (subscript.clone(), subscript.clone(), 0);
        for index in subscript.indices().into_iter().rev() {
            let range = self.range(index).filter(|it| {
                it.first.indices().is_empty() && it.last.indices().is_empty() && !excluded.contains(&index)
            })?;
            let factor = subscript.split(index).0.as_number();
            let is_down = (factor.unwrap_or(1) < 0) != (range.step < 0);
            let (least, most) =
                if is_down { (&range.last, &range.first) } else { (&range.first, &range.last) };
            (low, high) = (low.with(index, least), high.with(index, most));
            let own = factor.map_or(i64::MAX, |factor| factor.saturating_mul(range.step).saturating_abs());
            stride = if stride == 0 { own } else { stride.min(own) };
        }
        Some((low, high, stride))
    }

    fn meet(&self, one: &Polynomial, other: &Polynomial, excluded: &[NodeId]) -> bool {
        let (Some(a), Some(b)) = (self.extent(one, excluded), self.extent(other, excluded)) else {
            return false;
        };
        let gap = |from: &Polynomial, to: &Polynomial| to.plus(-1, from).as_number();
        if a.2 > 1 || b.2 > 1 || a.2 + b.2 == 0 {
            return gap(&a.0, &b.0) == Some(0);
        }
        let is_apart = [gap(&a.1, &b.0), gap(&b.1, &a.0)].iter().flatten().any(|&gap| gap > 0);
        // Ranges that start or end near each other overlap, as a loop is taken to be long.
        !is_apart
            && [gap(&a.0, &b.0), gap(&a.1, &b.1), gap(&a.0, &b.1), gap(&a.1, &b.0)]
                .iter()
                .any(Option::is_some)
    }

    /// How two accesses in the loops `parallel` relate across iterations, if that is known.
    pub(super) fn relate(&self, write: &Use<'a>, other: &Use<'a>, parallel: &[NodeId]) -> Option<Relation> {
        let mut distances: Vec<Option<Option<i64>>> = vec![None; parallel.len()];
        // The indices of loops outside the construct are the same for both.
        let is_inside = |index: &NodeId| *index >= parallel[0];
        for (one, two) in self.dimensions(write, other)? {
            let indices: Vec<NodeId> =
                one.plus(NO_CANCELLING, &two).indices().into_iter().filter(is_inside).collect();
            let found = if indices.is_empty() {
                (one == two).then(Vec::new)?
            } else if !indices.iter().any(|index| parallel.contains(index)) {
                self.meet(&one, &two, parallel).then(Vec::new)?
            } else {
                self.shifts(&one, &two, &indices, parallel)
                    .or_else(|| self.crossing(&one, &two, &indices).then(|| vec![(indices[0], None)]))?
            };
            for (index, distance) in found {
                let Some(at) = parallel.iter().position(|&it| it == index) else { continue };
                (*distances[at].get_or_insert(distance) == distance).then_some(())?;
            }
        }
        // `for (j = i; j < n; j++) a[j] = 0`: in a nest that is not rectangular, an inner index may fix the
        // outer.
        let may_be_triangular =
            |&id: &NodeId| self.range(id).is_none_or(|range| !range.first.indices().is_empty());
        let has_some_indices = distances.contains(&None) && distances.iter().any(Option::is_some);
        Some(match distances.iter().flatten().find(|&&distance| distance != Some(0)) {
            Some(&distance) => Relation::Carried(distance),
            None if has_some_indices && parallel[1..].iter().any(may_be_triangular) => return None,
            None if distances.contains(&None) => Relation::Same,
            None => Relation::Own,
        })
    }

    /// For subscripts that differ by a fixed amount, how many iterations of each loop make that up.
    fn shifts(
        &self,
        one: &Polynomial,
        other: &Polynomial,
        indices: &[NodeId],
        parallel: &[NodeId],
    ) -> Option<Vec<(NodeId, Option<i64>)>> {
        let mut rest = other.plus(-1, one);
        let leading = |factor: &Polynomial| {
            factor.0.iter().max_by_key(|(atoms, value)| (atoms.len(), value.abs())).cloned()
        };
        let mut factors: Vec<_> = indices.iter().map(|&index| (index, one.split(index).0)).collect();
        factors.sort_by_key(|(_, factor)| {
            std::cmp::Reverse(leading(factor).map(|(atoms, value)| (atoms.len(), value.abs())))
        });
        let mut shifts = Vec::new();
        for (index, factor) in factors {
            let (atoms, value) = leading(&factor)?;
            let wanted = rest.0.iter().find(|(other, _)| *other == atoms).map_or(0, |(_, value)| *value);
            let shift = (wanted as f64 / value as f64).round() as i64;
            rest = rest.plus(-shift, &factor);
            let step = self.body.counted_index(index).map(|counted| counted.step);
            let range = self.range(index);
            let length = range.as_ref().and_then(|it| it.last.plus(-1, &it.first).as_number());
            let is_own_range =
                parallel.contains(&index) || range.is_some_and(|it| it.first.indices().is_empty());
            if shift != 0 && (shift % step? != 0 || length.is_some_and(|length| length.abs() < shift.abs()))
                || !is_own_range
            {
                return None;
            }
            shifts.push((index, Some(shift / step.unwrap_or(1))));
        }
        (rest.as_number() == Some(0)).then_some(shifts)
    }

    /// Whether subscripts that move at different speeds take one value in two iterations.
    fn crossing(&self, one: &Polynomial, other: &Polynomial, indices: &[NodeId]) -> bool {
        let &[index] = indices else { return false };
        let Some(range) = self.range(index) else { return false };
        let ((a, one_rest), (b, other_rest)) = (one.split(index), other.split(index));
        let at_ends = |first: &Polynomial, last: &Polynomial| {
            range.step.abs() == 1 && first.with(index, &range.first) == last.with(index, &range.last)
        };
        if a != b && range.first != range.last && (at_ends(one, other) || at_ends(other, one)) {
            return true;
        }
        let numbers = (
            a.as_number(),
            b.as_number(),
            other_rest.plus(-1, &one_rest).as_number(),
            range.first.as_number(),
        );
        let (Some(a), Some(b), Some(offset), Some(first)) = numbers else { return false };
        let count = range
            .last
            .as_number()
            .map_or(SAMPLED_ITERATIONS, |last| ((last - first) / range.step + 1).min(SAMPLED_ITERATIONS));
        let value = |factor: i64, at: i64| i128::from(factor) * i128::from(first + at * range.step);
        a != b
            && (0..count)
                .any(|i| (0..count).any(|j| i != j && value(a, i) == value(b, j) + i128::from(offset)))
    }
}
