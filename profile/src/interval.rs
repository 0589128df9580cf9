//! How much slower one set of repeats is than another, with a confidence interval.
//!
//! This is Yuen's test: Welch's, on means that leave out the fastest and the slowest fifth of each side, so
//! that a cold first run or one stall does not decide the matter.

use distrs::StudentsT;

/// The chance that the true change is outside an interval, or outside any of a family of them.
pub(crate) const RISK: f64 = 0.05;

/// The standard deviation of the machine's speed between one side's repeats and the other's, as a part of it.
/// The repeats of a side run one after another and share that speed, so their spread cannot show it.
const DRIFT: f64 = 0.015;

/// The times of one side's repeats, in seconds.
pub(crate) struct Sample {
    pub(crate) mean: f64,
    /// That of the mean, and not of one repeat.
    variance: f64,
    degrees_of_freedom: f64,
}

impl Sample {
    /// It needs two times. `resolution` is the step of their clock: times that are equal may differ by that.
    pub(crate) fn of(mut times: Vec<f64>, resolution: f64) -> Option<Sample> {
        if times.len() < 2 {
            return None;
        }
        times.sort_by(f64::total_cmp);
        let left_out = times.len() / 5;
        let kept = &times[left_out..times.len() - left_out];
        let clamped = Vec::from_iter(times.iter().map(|it| it.max(kept[0]).min(kept[kept.len() - 1])));
        let (centre, count) = (mean(&clamped), kept.len() as f64);
        let squares: f64 = clamped.iter().map(|time| (time - centre).powi(2)).sum();
        let variance_of_rounding = resolution.powi(2) / 12.0;
        Some(Sample {
            mean: mean(kept),
            variance: (squares / (count - 1.0)).max(variance_of_rounding) / count,
            degrees_of_freedom: count - 1.0,
        })
    }
}

fn mean(times: &[f64]) -> f64 {
    times.iter().sum::<f64>() / times.len() as f64
}

/// A change of 0.1 is 10% slower.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub(crate) struct Interval {
    pub(crate) before_s: f64,
    pub(crate) after_s: f64,
    pub(crate) change: f64,
    pub(crate) least: f64,
    pub(crate) most: f64,
}

impl Interval {
    /// `family` is how many intervals share the risk. There is none if the earlier side took no time.
    pub(crate) fn between(before: &Sample, after: &Sample, family: usize) -> Option<Interval> {
        let ratio = Some(after.mean / before.mean).filter(|it| it.is_finite())?;
        // Both variances in the terms of the ratio.
        let [old, new] = [ratio.powi(2) * before.variance, after.variance].map(|it| it / before.mean.powi(2));
        let drift = (DRIFT * ratio).powi(2);
        let variance = old + new + drift;
        // By Welch and Satterthwaite. The drift is assumed and not estimated, so it costs no freedom.
        let doubt = old.powi(2) / before.degrees_of_freedom + new.powi(2) / after.degrees_of_freedom;
        let freedom = if doubt > 0.0 { (variance.powi(2) / doubt).clamp(1.0, 1000.0) } else { 1000.0 };
        let margin = StudentsT::ppf(1.0 - RISK / 2.0 / family as f64, freedom) * variance.sqrt();
        Some(Interval {
            before_s: before.mean,
            after_s: after.mean,
            change: ratio - 1.0,
            least: (ratio - margin).max(0.0) - 1.0,
            most: ratio + margin - 1.0,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn interval(before: &[f64], after: &[f64], family: usize) -> Option<Interval> {
        Interval::between(&Sample::of(before.to_vec(), 0.0)?, &Sample::of(after.to_vec(), 0.0)?, family)
    }

    #[test]
    fn the_interval_holds_the_truth_95_times_in_100_on_a_machine_that_drifts() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut normal = || (0..12).map(|_| random.f64()).sum::<f64>() - 6.0;
        let mut side = |seconds: f64| {
            let speed = 1.0 + DRIFT / 2f64.sqrt() * normal();
            Vec::from_iter((0..9).map(|_| seconds * speed * (1.0 + 0.04 * normal())))
        };
        let trials = (0..4000).map(|_| interval(&side(1.0), &side(1.2), 1).unwrap());
        let misses = trials.filter(|it| !(it.least..it.most).contains(&0.2)).count();
        assert!((130..270).contains(&misses), "{misses}");
    }

    #[test]
    fn one_stall_changes_nothing() {
        let found = interval(&[1.0; 9], &[1.0, 1.0, 1.0, 1.0, 30.0, 1.0, 1.0, 1.0, 1.0], 1).unwrap();
        assert!(found.change == 0.0 && (0.029..0.030).contains(&found.most), "{found:?}");
    }

    #[test]
    fn a_larger_family_has_wider_intervals_and_too_little_data_has_none() {
        let [alone, among_many] = [1, 50].map(|it| interval(&[1.0, 1.1, 1.2], &[1.3, 1.4, 1.5], it).unwrap());
        assert!(among_many.least < alone.least - 0.1, "{alone:?} {among_many:?}");
        assert_eq!((interval(&[1.0], &[1.0, 2.0], 1), interval(&[0.0, 0.0], &[1.0, 2.0], 1)), (None, None));
    }
}
