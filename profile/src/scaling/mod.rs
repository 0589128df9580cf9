//! A scaling study: one program, run with several numbers of threads and ranks. This module works out the
//! speed-ups and what limits them. `report::scaling` and `export::scaling` present them.

mod measurement;

use std::path::PathBuf;

pub use measurement::Measurement;
pub(crate) use measurement::{Row, Subject};

use crate::account::Part;
use crate::wording::plural;

/// A row limits the scaling if it loses this part of the run's time.
const LEAST_LOSS: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// In each rank.
    pub threads: usize,
    pub ranks: usize,
}

impl Size {
    pub(crate) fn all_threads(self) -> usize {
        self.threads.saturating_mul(self.ranks)
    }
}

impl std::fmt::Display for Size {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let threads = plural(self.threads, "thread");
        match self.ranks {
            1 => formatter.pad(&threads),
            ranks => formatter.pad(&format!("{ranks} ranks of {threads}")),
        }
    }
}

/// A size at which the program failed.
#[derive(Clone, Debug)]
pub struct Failure {
    pub size: Size,
    pub cause: String,
    /// The file that has what the program printed.
    pub output: PathBuf,
}

impl std::fmt::Display for Failure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "with {}, {}; its output is in {}", self.size, self.cause, self.output.display())
    }
}

/// All the runs of one size.
#[derive(Clone, Debug)]
pub struct Point {
    /// The run with the median time. All figures come from this one run, so that they agree with each other.
    pub(crate) median: Measurement,
    /// In the order in which they ran.
    pub(crate) all_wall_s: Vec<f64>,
}

impl Point {
    /// `None` if there are no runs. Of an even number it takes the faster of the two in the middle, since a
    /// busy machine only ever adds time.
    pub fn of(mut runs: Vec<Measurement>) -> Option<Point> {
        let all_wall_s = runs.iter().map(|run| run.wall_s).collect();
        runs.sort_by(|a, b| a.wall_s.total_cmp(&b.wall_s));
        let middle = runs.len().checked_sub(1)? / 2;
        Some(Point { median: runs.swap_remove(middle), all_wall_s })
    }

    pub(crate) fn size(&self) -> Size {
        self.median.size
    }

    /// The shortest and the longest run.
    pub(crate) fn range_s(&self) -> (f64, f64) {
        self.all_wall_s.iter().fold((f64::INFINITY, 0.0), |(least, most), &it| (it.min(least), it.max(most)))
    }
}

#[derive(Clone, Debug)]
pub struct Study {
    pub(crate) command: Vec<String>,
    /// There is at least one.
    pub(crate) points: Vec<Point>,
    pub(crate) failures: Vec<Failure>,
    pub(crate) warnings: Vec<String>,
}

/// How a time compares with the base point's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Gain {
    pub(crate) speedup: f64,
    /// The speed-up over the ideal one.
    pub(crate) efficiency: f64,
}

impl Study {
    /// `None` if there are no points.
    pub fn new(
        command: Vec<String>,
        points: Vec<Point>,
        failures: Vec<Failure>,
        warnings: Vec<String>,
    ) -> Option<Study> {
        (!points.is_empty()).then_some(Study { command, points, failures, warnings })
    }

    /// The point with the fewest threads in all, which the others are compared with.
    pub(crate) fn base(&self) -> &Point {
        self.points.iter().min_by_key(|point| point.size().all_threads()).expect("a study has a point")
    }

    pub(crate) fn largest(&self) -> &Point {
        self.points.iter().max_by_key(|point| point.size().all_threads()).expect("a study has a point")
    }

    pub(crate) fn ideal_speedup(&self, point: &Point) -> f64 {
        point.size().all_threads() as f64 / self.base().size().all_threads() as f64
    }

    fn gain(&self, point: &Point, base_s: f64, seconds: f64) -> Gain {
        Gain { speedup: base_s / seconds, efficiency: base_s / seconds / self.ideal_speedup(point) }
    }

    pub(crate) fn gain_of_run(&self, point: &Point) -> Gain {
        self.gain(point, self.base().median.wall_s, point.median.wall_s)
    }

    /// `None` if the row took no time here, or at the base point.
    pub(crate) fn gain_of_row(&self, point: &Point, row: &Row) -> Option<Gain> {
        let base_s = self.base().median.row(&row.subject)?.inclusive_s;
        (base_s > 0.0 && row.inclusive_s > 0.0).then(|| self.gain(point, base_s, row.inclusive_s))
    }

    /// How much longer a row's own code took than it would with the ideal speed-up.
    pub(crate) fn lost_s(&self, point: &Point, row: &Row) -> f64 {
        let base_s = self.base().median.row(&row.subject).map_or(0.0, |base| base.exclusive_s);
        row.exclusive_s - base_s / self.ideal_speedup(point)
    }

    /// The rows that keep the largest point from the ideal speed-up, with what each loses, the worst first.
    pub(crate) fn limits(&self) -> Vec<(&Row, f64)> {
        let point = self.largest();
        let rows = point.median.rows.iter().filter(|row| !row.is_in_serial_code);
        let mut limits: Vec<_> = rows.map(|row| (row, self.lost_s(point, row))).collect();
        limits.retain(|(_, lost_s)| *lost_s >= LEAST_LOSS * point.median.wall_s);
        limits.sort_by(|a, b| b.1.total_cmp(&a.1));
        limits
    }

    /// The part of the base point's work that is outside all parallel regions, as in Amdahl's law.
    pub(crate) fn serial_share(&self) -> Option<f64> {
        let ranks = &self.base().median.account.as_ref()?.ranks;
        let serial_s: f64 = ranks.iter().map(|rank| rank.parts[Part::SerialWork]).sum();
        let work_s: f64 = ranks.iter().flat_map(|rank| &rank.useful_s).sum();
        (work_s > 0.0).then(|| (serial_s / work_s).min(1.0))
    }

    /// Whether some point differs from the base point in its threads.
    pub(crate) fn varies_threads(&self) -> bool {
        self.points.iter().any(|point| point.size().threads != self.base().size().threads)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(threads: usize, serial_s: f64, loop_s: f64) -> Measurement {
        let row = |part, seconds| Row::of_part(part, seconds);
        Measurement {
            size: Size { threads, ranks: 1 },
            folder: PathBuf::new(),
            wall_s: serial_s + loop_s,
            account: None,
            rows: vec![row(Part::SerialWork, serial_s), row(Part::ParallelWork, loop_s)],
            cores_if_too_few: None,
        }
    }

    #[test]
    fn a_point_is_its_median_run() {
        let wall_s = |times: &[f64]| Point::of(times.iter().map(|&it| run(1, it, 0.0)).collect());
        assert_eq!(wall_s(&[9.0, 1.0, 2.0]).unwrap().median.wall_s, 2.0);
        assert_eq!(wall_s(&[4.0, 9.0, 3.0, 1.0]).unwrap().median.wall_s, 3.0);
        assert!(wall_s(&[]).is_none());
    }

    #[test]
    fn a_base_of_several_threads_has_an_efficiency_of_one() {
        let points = [run(2, 2.0, 8.0), run(8, 2.0, 2.0)].map(|it| Point::of(vec![it]).unwrap());
        let study = Study::new(Vec::new(), points.to_vec(), Vec::new(), Vec::new()).unwrap();
        let gains = points.map(|point| study.gain_of_run(&point));
        assert_eq!(gains.map(|it| (it.speedup, it.efficiency)), [(1.0, 1.0), (2.5, 0.625)]);
        let limits: Vec<_> = study.limits().into_iter().map(|(row, lost_s)| (row.label(), lost_s)).collect();
        assert_eq!(limits, [("serial code".to_owned(), 1.5)]);
    }
}
