//! Reports of a profile, and the ways of writing a figure that they share with the dashboard.

mod json;
mod text;

pub use json::json;
pub use text::{headline, notes, summary, text};

/// Three significant digits and a unit.
pub fn duration(seconds: f64) -> String {
    let (value, unit) = [(1.0, "s"), (1e-3, "ms"), (1e-6, "us")]
        .into_iter()
        .find(|(scale, _)| seconds >= 0.9995 * scale)
        .map_or((seconds * 1e9, "ns"), |(scale, unit)| (seconds / scale, unit));
    let decimals = if unit == "ns" { 0 } else { usize::from(value < 99.95) + usize::from(value < 9.995) };
    format!("{value:.decimals$} {unit}")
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
    }
}
