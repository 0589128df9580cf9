//! Searches a space of choices for the cheapest, and judges a gain. Knows nothing of directives, programs or
//! time.
//!
//! A strategy is an ordinary loop that asks for costs. It is seeded, so [`Strategy::next`] runs it again from
//! its start over the costs that are known, up to the first that is not. Several searches can so share each
//! run of a program, and any search resumes from its costs alone.

mod gain;
mod strategies;

use std::collections::HashSet;

pub use gain::Gain;
use itertools::Itertools;
pub use strategies::Strategy;

/// One choice's values, by their number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    pub length: usize,
    /// Whether neighbouring values are likely to cost about the same.
    pub is_ordered: bool,
}

/// An index on each axis.
pub type Point = Vec<usize>;

/// What a search needs to know.
pub struct Problem<'a> {
    pub axes: &'a [Axis],
    /// A point that is likely to be good.
    pub start: &'a [usize],
    pub seed: u64,
    /// How many points may be tried. By default that is all for `exhaustive`, and for the others a quarter,
    /// or 25.
    pub budget: Option<usize>,
    /// The cost of a point if it is known, which is infinite for one that failed.
    pub known: &'a dyn Fn(&[usize]) -> Option<f64>,
}

/// Why a strategy cannot go on.
enum Stop {
    Wants(Point),
    IsSpent,
}

/// All that a strategy sees.
struct Search<'a> {
    problem: &'a Problem<'a>,
    random: fastrand::Rng,
    tried: HashSet<Point>,
    best: (f64, Point),
    budget: usize,
    /// How often it has asked in a row for points that it had tried.
    repeats: usize,
}

impl Search<'_> {
    fn axes(&self) -> &[Axis] {
        self.problem.axes
    }

    fn cost(&mut self, point: &[usize]) -> Result<f64, Stop> {
        let is_new = !self.tried.contains(point);
        self.repeats = if is_new { 0 } else { self.repeats + 1 };
        if (is_new && self.tried.len() >= self.budget) || self.repeats > 10_000 {
            return Err(Stop::IsSpent);
        }
        let cost = (self.problem.known)(point).ok_or_else(|| Stop::Wants(point.to_vec()))?;
        self.tried.insert(point.to_vec());
        if cost < self.best.0 {
            self.best = (cost, point.to_vec());
        }
        Ok(cost)
    }

    fn any_point(&mut self) -> Point {
        self.problem.axes.iter().map(|axis| self.random.usize(..axis.length)).collect()
    }

    /// The point with one axis changed: by a step or two if it is ordered, and otherwise to any other value.
    fn neighbour(&mut self, point: &[usize]) -> Point {
        let (mut point, at) = (point.to_vec(), self.random.usize(..point.len()));
        let Axis { length, is_ordered } = self.axes()[at];
        let reach = if is_ordered { 2 } else { length };
        let others = (point[at].saturating_sub(reach)..length.min(point[at] + reach + 1))
            .filter(|&it| it != point[at]);
        point[at] = self.random.choice(others.collect_vec()).unwrap_or(point[at]);
        point
    }
}

/// Every point, in order.
pub fn points(axes: &[Axis]) -> impl Iterator<Item = Point> + use<> {
    axes.iter().map(|axis| 0..axis.length).collect_vec().into_iter().multi_cartesian_product()
}

fn size(axes: &[Axis]) -> usize {
    axes.iter().fold(1, |size, axis| size.saturating_mul(axis.length))
}
