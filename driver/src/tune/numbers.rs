//! Decides whether two printed numbers differ for a harmless reason: rounding, or because they are timings.

use std::sync::LazyLock;

use regex::Regex;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static TIME_LABEL: LazyLock<Regex> = LazyLock::new(|| {
    let words = "time|times|timing|runtime|walltime|wall|elapsed|took|cpu|seconds|secs?";
    pattern(&format!(r"(^|[^a-zA-Z])(?i:{words})([^a-z]|$)|[a-z]Time\b|\(s\)"))
});
static TIME_UNIT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^\s*(s|secs?|seconds?)\b"));
/// Words that only a measure of a computer has, so that any value may go with them.
const SPEED: &str = r"[mun]s|[mun]secs?|(milli|micro)seconds?|speedup|[kmgt]?flops|throughput|([kmgt]i?)?(b|bytes|flop|ops?|its?|z)/s(ec)?";
static SPEED_LABEL: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?i)(^|[^a-z])({SPEED})([^a-z]|$)")));
static SPEED_UNIT: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"(?i)^[\s(]*({SPEED})\b")));

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rounding {
    /// Each result is worked out in the same order, though perhaps by other instructions.
    Alike,
    /// Real numbers are added up in another order.
    Reordered,
}

/// A number as the original prints it, and as another run does.
#[derive(Clone, Copy)]
pub(super) struct Pair<'a>(pub(super) [&'a str; 2]);

impl Pair<'_> {
    fn values(self) -> Option<(f64, f64)> {
        let [old, new] = self.0.map(|text| text.replace(['d', 'D'], "e").parse().ok());
        old.zip(new)
    }

    fn is_real(self) -> bool {
        self.0.iter().any(|text| text.contains(['.', 'e', 'E', 'd', 'D']))
    }

    fn significant_digits(self) -> usize {
        let [old, new] = self.0.map(|text| {
            let digits = text.chars().take_while(|it| !it.is_alphabetic()).filter(char::is_ascii_digit);
            digits.skip_while(|&it| it == '0').count()
        });
        old.max(new)
    }

    /// What 1 in the last digit is worth, in a number of this size.
    fn last_digit(self, size: f64) -> f64 {
        10f64.powi(size.log10().floor() as i32 + 1 - self.significant_digits() as i32)
    }

    pub(super) fn is_close(self, rounding: Rounding) -> bool {
        let Some((old, new)) = self.values().filter(|_| self.is_real()) else {
            return self.0[0] == self.0[1];
        };
        let (gap, size) = ((old - new).abs(), old.abs().max(new.abs()));
        // The least change in a sum can turn the last digit that is printed.
        let has_turned_last_digit = || self.significant_digits() >= 4 && gap < 1.5 * self.last_digit(size);
        match rounding {
            Rounding::Alike => gap <= 1e-12 * size,
            Rounding::Reordered => gap <= 1e-5 * size || has_turned_last_digit(),
        }
    }

    /// A timing with many digits differs between runs of the original too. One with few may not, and is known
    /// by the text before and after it, and by the seconds that each run took.
    pub(super) fn is_coarse_timing(self, label: &str, unit: &str, [old_wall, new_wall]: [f64; 2]) -> bool {
        const MOST_DIGITS: usize = 4;
        let Some((old, new)) = self.values().filter(|_| self.significant_digits() <= MOST_DIGITS) else {
            return false;
        };
        let last_digit = self.last_digit(old.max(new));
        // Processor time adds up over the cores.
        let cores = std::thread::available_parallelism().map_or(1, usize::from) as f64;
        let fits_in_runs = old <= cores * old_wall + last_digit && new <= cores * new_wall + last_digit;
        let is_called_seconds = TIME_LABEL.is_match(label) || TIME_UNIT.is_match(unit);
        let is_about = |value: f64, wall: f64| (value - wall).abs() <= last_digit + wall / 5.0;
        let follows_wall_time = self.is_real() && is_about(old, old_wall) && is_about(new, new_wall);
        SPEED_LABEL.is_match(label)
            || SPEED_UNIT.is_match(unit)
            || (is_called_seconds && fits_in_runs)
            || follows_wall_time
    }
}
