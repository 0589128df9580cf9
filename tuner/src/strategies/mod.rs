//! The strategies. Each is a function that asks [`Search::cost`] for points until that stops it.

mod annealing;
mod descent;
mod genetic;
mod simplex;

use std::collections::HashSet;

use crate::{Point, Problem, Search, Stop, points, size};

/// A space of up to this many points is cheap enough to try in full.
const SMALL: usize = 25;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strategy {
    Exhaustive,
    Random,
    SimulatedAnnealing,
    Genetic,
    NelderMead,
    #[default]
    Automatic,
}

impl Strategy {
    pub const ALL: [(Strategy, &str); 6] = [
        (Strategy::Automatic, "automatic"),
        (Strategy::Exhaustive, "exhaustive"),
        (Strategy::Random, "random"),
        (Strategy::SimulatedAnnealing, "simulated-annealing"),
        (Strategy::Genetic, "genetic"),
        (Strategy::NelderMead, "nelder-mead"),
    ];

    /// The most points that it will try.
    pub fn budget(self, problem: &Problem) -> usize {
        let size = size(problem.axes);
        let usual = if self == Strategy::Exhaustive { size } else { SMALL.max(size / 4) };
        problem.budget.unwrap_or(usual).min(size)
    }

    /// The point whose cost it needs next, or `None` once it has ended.
    pub fn next(self, problem: &Problem) -> Option<Point> {
        let (random, budget) = (fastrand::Rng::with_seed(problem.seed), self.budget(problem));
        let best = (f64::INFINITY, problem.start.to_vec());
        let search = &mut Search { problem, random, tried: HashSet::new(), best, budget, repeats: 0 };
        let strategy = match self {
            Strategy::Exhaustive => exhaustive,
            Strategy::Random => random_order,
            Strategy::SimulatedAnnealing => annealing::search,
            Strategy::Genetic => genetic::search,
            Strategy::NelderMead => simplex::search,
            Strategy::Automatic => automatic,
        };
        match search.cost(problem.start).and_then(|_| strategy(search)) {
            Err(Stop::Wants(point)) => Some(point),
            Ok(()) | Err(Stop::IsSpent) => None,
        }
    }
}

fn exhaustive(search: &mut Search) -> Result<(), Stop> {
    points(search.axes()).try_for_each(|point| search.cost(&point).map(drop))
}

fn random_order(search: &mut Search) -> Result<(), Stop> {
    loop {
        let point = search.any_point();
        search.cost(&point)?;
    }
}

/// Tries all of a small space, and descends along the axes of any other. Where those are all ordered, their
/// valley may be slanted, so a simplex goes first.
fn automatic(search: &mut Search) -> Result<(), Stop> {
    if size(search.axes()) <= SMALL.min(search.budget) {
        return exhaustive(search);
    }
    if search.axes().iter().all(|axis| axis.is_ordered) {
        simplex::contract_from(search, search.problem.start.to_vec())?;
    }
    descent::search(search)
}
