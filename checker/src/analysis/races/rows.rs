//! Subscripts that run off the end of their row, and so into the row of another iteration.

use accinst_grammars::program::{Expr, ExprKind};

use super::iterations::Iterations;
use crate::analysis::NodeId;
use crate::analysis::affine::Polynomial;
use crate::analysis::body::Use;
use crate::analysis::dependence::members;

/// The first and the last subscript of a row, as far as they are known.
type Bounds = (Polynomial, Option<Polynomial>);
/// Where in its row a store lies, where the other access does, and the row's bounds.
type InRow = (Polynomial, Polynomial, Bounds);

impl<'a> Iterations<'_, 'a> {
    /// With `j` from 0, `b[i][j] = b[i][j - 1]` or `b[i * m + j] = b[i * m + j - 1]`.
    pub(super) fn leaves_row(&self, write: &Use<'a>, other: &Use<'a>) -> Option<()> {
        let [index] = self.loops[..] else { return None };
        let body = self.body;
        let is_always_made = |used: &Use| body.conditions(used.node, self.region).next().is_none();
        let has_jumps = body.landmarks.jumps.any_in(body.extent(self.region));
        (!has_jumps && is_always_made(write) && is_always_made(other)).then_some(())?;
        let mut pairs = self.frame.dimensions(write, other)?;
        if body.is_fortran() {
            pairs.reverse();
        }
        let (stored, reached, bounds) =
            self.in_flat_array(&pairs, index).or_else(|| self.in_declared_array(&pairs, index, write))?;
        self.sweep(&stored)?;
        self.frame.range(index).filter(|range| range.step.abs() == 1)?;
        let (low, high) = self.sweep(&reached)?;
        let exceeds = |a: &Polynomial, b: &Polynomial| a.plus(-1, b).as_number().is_some_and(|gap| gap > 0);
        (exceeds(&bounds.0, &low) || bounds.1.is_some_and(|last| exceeds(&high, &last))).then_some(())
    }

    /// `b[i * m + j]`, where the store's `j` fills a row of `m` elements.
    fn in_flat_array(&self, pairs: &[(Polynomial, Polynomial)], index: NodeId) -> Option<InRow> {
        let mut moving = pairs.iter().filter(|(a, b)| a != b || !a.indices().is_empty());
        let (stored, reached) = moving.next().filter(|_| moving.next().is_none())?;
        let ((length, stored), (same, reached)) = (stored.split(index), reached.split(index));
        let (first, last) = self.sweep(&stored)?;
        let fills_row = last.plus(-1, &first).plus(1, &Polynomial::number(1)) == length;
        (fills_row && length == same).then_some((stored, reached, (first, Some(last))))
    }

    /// `b[i][j]`, where each iteration has the row after that of the one before.
    fn in_declared_array(
        &self,
        pairs: &[(Polynomial, Polynomial)],
        index: NodeId,
        write: &Use<'a>,
    ) -> Option<InRow> {
        let [outer @ .., (row, same), (stored, reached)] = pairs else { return None };
        let has_own_row = row == same && row.split(index).0.as_number() == Some(1);
        (has_own_row && stored != reached && outer.iter().all(|(a, b)| a == b)).then_some(())?;
        Some((stored.clone(), reached.clone(), self.declared_row(write, pairs.len())?))
    }

    /// The least and the greatest value of a subscript that an inner loop moves one element at a time.
    fn sweep(&self, subscript: &Polynomial) -> Option<(Polynomial, Polynomial)> {
        let (low, high, stride) = self.frame.extent(subscript, &self.loops)?;
        (stride == 1).then_some((low, high))
    }

    /// The bounds of the dimension whose elements are neighbours in memory.
    fn declared_row(&self, used: &Use<'a>, rank: usize) -> Option<Bounds> {
        let sizes = self.arrays.sizes(used.symbol);
        (sizes.len() == rank && members(used.expr).is_empty()).then_some(())?;
        let value = |bound: &'a Expr| self.frame.polynomial(bound, used.node, used.at);
        let one = Polynomial::number(1);
        if !self.body.is_fortran() {
            return Some((Polynomial::default(), value(sizes.last()?).map(|size| size.plus(-1, &one))));
        }
        match sizes[0].kind {
            ExprKind::Section(_) => {
                let (first, last) = sizes[0].section_parts()?;
                Some((first.map_or(Some(one), value)?, last.and_then(value)))
            }
            _ => Some((one, value(&sizes[0]))),
        }
    }
}
