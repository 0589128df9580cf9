//! Prints how many runs each strategy needs to come within 5% of the optimum: the median and the most, over
//! 21 seeds with 2% of noise.

#[path = "../tests/surfaces/mod.rs"]
mod surfaces;

use accinst_tuner::{Strategy, points};

fn main() {
    println!("| Surface | Points | {} |", Strategy::ALL.map(|(_, name)| name).join(" | "));
    for surface in surfaces::surfaces() {
        let size = points(&surface.axes).count();
        let cell = |(strategy, _)| {
            let runs =
                |seed| surface.runs_needed(&surface.search(strategy, seed, Some(size), 0.02)).unwrap_or(size);
            let mut all: Vec<usize> = (0..21).map(runs).collect();
            all.sort();
            format!("{} ({})", all[10], all[20])
        };
        println!("| {} | {size} | {} |", surface.name, Strategy::ALL.map(cell).join(" | "));
    }
}
