//! A steady-state genetic search: a child of two good points, often mutated, takes the place of the worst.

use crate::{Point, Search, Stop};

pub(super) fn search(search: &mut Search) -> Result<(), Stop> {
    let mut population: Vec<(f64, Point)> = vec![search.best.clone()];
    while population.len() < (search.budget / 5).clamp(4, 12) {
        let point = search.any_point();
        population.push((search.cost(&point)?, point));
    }
    loop {
        population.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut parent = || {
            &population[search.random.usize(..population.len()).min(search.random.usize(..population.len()))]
                .1
        };
        let genes = parent().iter().zip(parent());
        let mut child: Point = genes.map(|(&a, &b)| if search.random.bool() { a } else { b }).collect();
        // A population that has become alike needs larger mutations.
        for _ in 0..usize::from(search.random.bool()) + search.repeats / 8 {
            child = search.neighbour(&child);
        }
        let cost = search.cost(&child)?;
        let is_new = population.iter().all(|(_, point)| *point != child);
        if let Some(worst) = population.last_mut().filter(|worst| is_new && cost < worst.0) {
            *worst = (cost, child);
        }
    }
}
