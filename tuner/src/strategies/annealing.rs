//! Simulated annealing: a walk that takes a worse neighbour less and less readily.

use crate::{Search, Stop};

/// At first, a neighbour that is slower by this part is taken about once in three times.
const FIRST_TEMPERATURE: f64 = 0.15;

pub(super) fn search(search: &mut Search) -> Result<(), Stop> {
    let (mut cost, mut point) = search.best.clone();
    loop {
        // A walk that finds nothing new jumps elsewhere.
        let is_stuck = search.repeats > 30;
        let other = if is_stuck { search.any_point() } else { search.neighbour(&point) };
        let other_cost = search.cost(&other)?;
        let temperature = FIRST_TEMPERATURE * 0.05f64.powf(search.tried.len() as f64 / search.budget as f64);
        if is_stuck
            || other_cost <= cost
            || search.random.f64() < (-(other_cost / cost).ln() / temperature).exp()
        {
            (cost, point) = (other_cost, other);
        }
    }
}
