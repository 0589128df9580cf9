//! Each strategy on made-up costs.

mod surfaces;

use accinst_tuner::{Strategy, points};
use surfaces::surfaces;

#[test]
fn automatic_comes_within_5_percent_on_a_quarter_of_the_space() {
    for surface in surfaces() {
        for seed in 0..3 {
            let tried = surface.search(Strategy::Automatic, seed, None, 0.02);
            assert!(4 * tried.len() <= points(&surface.axes).count(), "{}", surface.name);
            assert!(surface.runs_needed(&tried).is_some(), "{}, seed {seed}", surface.name);
        }
    }
}

#[test]
fn each_is_seeded_keeps_its_budget_and_never_tries_a_point_twice() {
    let surface = &surfaces()[5];
    for (strategy, name) in Strategy::ALL {
        let mut tried = surface.search(strategy, 1, Some(40), 0.0);
        assert_eq!(tried, surface.search(strategy, 1, Some(40), 0.0), "{name}");
        tried.sort();
        tried.dedup();
        assert_eq!(tried.len(), 40, "{name}");
    }
    assert_ne!(
        surface.search(Strategy::Random, 1, None, 0.0),
        surface.search(Strategy::Random, 2, None, 0.0)
    );
}

#[test]
fn each_finds_a_bowl_and_those_that_learn_beat_chance() {
    let surface = &surfaces()[3];
    let total = |strategy| {
        (0..10)
            .map(|seed| surface.runs_needed(&surface.search(strategy, seed, Some(100), 0.0)).unwrap())
            .sum::<usize>()
    };
    assert_eq!(total(Strategy::Exhaustive), 740);
    for strategy in [Strategy::SimulatedAnnealing, Strategy::Genetic, Strategy::NelderMead] {
        assert!(total(strategy) < total(Strategy::Random), "{strategy:?}");
    }
}
