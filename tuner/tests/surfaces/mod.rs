//! Made-up costs of known shape, for the tests and for the `runs` benchmark.

use std::collections::HashMap;

use accinst_tuner::{Axis, Point, Problem, Strategy, points};

pub(crate) struct Surface {
    pub(crate) name: &'static str,
    pub(crate) axes: Vec<Axis>,
    start: Point,
    cost: fn(&[usize]) -> f64,
}

/// A loop of 20,000 iterations, by schedule, chunk and threads, with the cost of a fork, a dispatch and the
/// imbalance.
fn parallel_loop(point: &[usize], work: f64, slope: f64) -> f64 {
    let (count, threads) = (20_000.0, 2f64.powi(point[2] as i32));
    let chunk = if point[1] > 0 {
        2f64.powi(point[1] as i32 - 1)
    } else if point[0] == 0 {
        count / threads
    } else {
        1.0
    };
    let largest = if point[0] == 2 { chunk.max(count / threads) } else { chunk };
    let dispatches = [0.02 * count / chunk, count / chunk, 8.0 * threads][point[0]];
    let imbalance = (threads - 1.0) * largest / count * (slope + 0.1);
    work / threads * (1.0 + imbalance) + 0.03 * dispatches + 1.5 * threads
}

pub(crate) fn surfaces() -> Vec<Surface> {
    let axes = |lengths: &[usize], first_is_ordered: bool| {
        let axis = |(at, &length): (usize, &usize)| Axis { length, is_ordered: at > 0 || first_is_ordered };
        lengths.iter().enumerate().map(axis).collect()
    };
    let of_loop = |name, cost| Surface { name, axes: axes(&[3, 12, 6], false), start: vec![0, 0, 5], cost };
    let ordered = |name, lengths: &[usize], cost| Surface {
        name,
        axes: axes(lengths, true),
        start: vec![0; lengths.len()],
        cost,
    };
    fn from(point: &[usize], at: usize, best: f64) -> f64 {
        point[at] as f64 - best
    }
    vec![
        of_loop("triangular load", |point| parallel_loop(point, 40_000.0, 1.0)),
        of_loop("too small for threads", |point| parallel_loop(point, 12.0, 0.0)),
        of_loop("a slow thread", |point| {
            parallel_loop(point, 40_000.0, 0.0) * if point[0] == 0 { 1.5 } else { 1.0 }
        }),
        ordered("bowl", &[10, 10], |it| 1.0 + 0.06 * (from(it, 0, 7.0).powi(2) + from(it, 1, 3.0).powi(2))),
        ordered("slanted valley", &[16, 16], |it| {
            1.0 + 0.08 * (it[0] as f64 - it[1] as f64).powi(2)
                + 0.01 * (from(it, 0, 11.0) + from(it, 1, 11.0)).powi(2)
        }),
        ordered("a cliff of failures", &[8, 6, 6], |it| {
            if it[1] + it[2] > 7 {
                f64::INFINITY
            } else {
                1.0 + 0.1 * (from(it, 0, 5.0).abs() + from(it, 1, 3.0).abs() + from(it, 2, 4.0).abs())
            }
        }),
        ordered("ripples", &[20, 20], |it| {
            1.0 + 0.004 * (from(it, 0, 14.0).powi(2) + from(it, 1, 6.0).powi(2))
                + 0.07 * ((it[0] % 2) + (it[1] % 3).min(1)) as f64
        }),
    ]
}

impl Surface {
    /// Each point that a strategy tries, when each cost that it is told is up to `noise` too high.
    pub(crate) fn search(
        &self,
        strategy: Strategy,
        seed: u64,
        budget: Option<usize>,
        noise: f64,
    ) -> Vec<Point> {
        let (mut costs, mut order, mut random) =
            (HashMap::new(), Vec::new(), fastrand::Rng::with_seed(!seed));
        loop {
            let known = |point: &[usize]| costs.get(point).copied();
            let Some(point) =
                strategy.next(&Problem { axes: &self.axes, start: &self.start, seed, budget, known: &known })
            else {
                return order;
            };
            costs.insert(point.clone(), (self.cost)(&point) * (1.0 + noise * random.f64()));
            order.push(point);
        }
    }

    /// How many of those it took to come within 5% of the optimum.
    pub(crate) fn runs_needed(&self, tried: &[Point]) -> Option<usize> {
        let best = points(&self.axes).map(|point| (self.cost)(&point)).fold(f64::INFINITY, f64::min);
        Some(1 + tried.iter().position(|point| (self.cost)(point) <= 1.05 * best)?)
    }
}
