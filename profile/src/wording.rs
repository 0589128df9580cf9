//! The ways of writing a figure or a name that warnings, advice, reports and the dashboard share.

use crate::Region;

/// Three significant digits and a unit.
pub fn duration(seconds: f64) -> String {
    match [(1.0, "s"), (1e-3, "ms"), (1e-6, "us")].into_iter().find(|(scale, _)| seconds >= 0.9995 * scale) {
        Some((scale, unit)) => three_digits(seconds / scale, unit),
        None => format!("{:.0} ns", seconds * 1e9),
    }
}

/// One of a region's times, with `~` before it if it is an estimate.
pub fn time_of(region: &Region, seconds: f64) -> String {
    format!("{}{}", if region.is_estimate { "~" } else { "" }, duration(seconds))
}

/// A region's directive or its function's name, and whether its times are only those of a launch.
pub fn title(region: &Region) -> String {
    region.title()
}

pub fn percent(part: f64) -> String {
    format!("{:.1}%", 100.0 * part)
}

/// A gain over an earlier time, with its sign. From double on, it is a factor.
pub fn change(ratio: f64) -> String {
    match 1.0 + ratio {
        factor @ 100.0.. => format!("x{factor:.0}"),
        factor @ 2.0.. => format!("x{factor:.1}"),
        _ => format!("{:+.1}%", 100.0 * ratio),
    }
}

/// Three significant digits and a decimal unit.
pub fn bytes(number: u64) -> String {
    let units = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    match units.into_iter().find(|(scale, _)| number as f64 >= 0.9995 * scale) {
        Some((scale, unit)) => three_digits(number as f64 / scale, unit),
        None => format!("{number} B"),
    }
}

fn three_digits(value: f64, unit: &str) -> String {
    format!("{value:.0$} {unit}", usize::from(value < 99.95) + usize::from(value < 9.995))
}

/// With commas between the thousands.
pub fn count(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

/// A count with its noun, such as `2 files`.
pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Such as `1 call` or `1,200 calls`.
pub(crate) fn number_of_calls(calls: u64) -> String {
    format!("{} call{}", count(calls), if calls == 1 { "" } else { "s" })
}

/// Replaces control characters, so that a name cannot move a terminal's cursor.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_round_into_the_next_unit() {
        let written = [0.0, 42e-9, 999.7e-6, 0.012_34, 9.996, 4321.0].map(duration);
        assert_eq!(written, ["0 ns", "42 ns", "1.00 ms", "12.3 ms", "10.0 s", "4321 s"]);
        assert_eq!(count(1_002_030), "1,002,030");
        assert_eq!([1, 1200].map(number_of_calls), ["1 call", "1,200 calls"]);
        assert_eq!([999, 8_000, 999_700].map(bytes), ["999 B", "8.00 kB", "1.00 MB"]);
    }
}
