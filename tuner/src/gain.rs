//! The gain of one program over another, from runs in pairs.

/// The two-sided 99% points of Student's t, from 1 degree of freedom.
const STUDENT: [f64; 20] = [
    63.657, 9.925, 5.841, 4.604, 4.032, 3.707, 3.499, 3.355, 3.250, 3.169, 3.106, 3.055, 3.012, 2.977, 2.947,
    2.921, 2.898, 2.878, 2.861, 2.845,
];

/// The part of the original's time that is saved, with its 99% confidence interval.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gain {
    pub mean: f64,
    pub least: f64,
    pub most: f64,
}

impl Gain {
    /// Each pair is the original's time and the other's, from runs next to each other. It needs two pairs.
    pub fn of(pairs: &[(f64, f64)]) -> Option<Gain> {
        // A machine's slow spells multiply both times of a pair, so their ratio's logarithm is what is
        // averaged.
        let logarithms: Vec<f64> = pairs.iter().map(|(original, other)| (other / original).ln()).collect();
        let count = logarithms.len() as f64;
        let mean = logarithms.iter().sum::<f64>() / count;
        let variance = logarithms.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / (count - 1.0);
        let margin = STUDENT[pairs.len().checked_sub(2)?.min(STUDENT.len() - 1)] * (variance / count).sqrt();
        let [mean, least, most] = [mean, mean + margin, mean - margin].map(|it| 1.0 - it.exp());
        least.is_finite().then_some(Gain { mean, least, most })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_holds_the_truth_99_times_in_100() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut noise = || ((0..12).map(|_| random.f64()).sum::<f64>() / 10.0).exp();
        let mut trial = || Gain::of(&Vec::from_iter((0..6).map(|_| (noise(), 0.8 * noise())))).unwrap();
        let misses =
            (0..10_000).map(|_| trial()).filter(|gain| !(gain.least..gain.most).contains(&0.2)).count();
        assert!((60..140).contains(&misses), "{misses}");
        assert_eq!((Gain::of(&[(2.0, 1.0)]), Gain::of(&[(0.0, 1.0), (1.0, 1.0)])), (None, None));
    }
}
