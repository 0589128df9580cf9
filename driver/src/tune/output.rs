//! Compares what a tuned program prints with what the original does, apart from timings, rounding and
//! whatever differs between runs of the original.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;
use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};

use super::numbers::{Pair, Rounding};

/// Of a longer output, this many lines are compared at each end.
const LINES_AT_EACH_END: usize = 20_000;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eEdD][-+]?[0-9]+)?").expect("the pattern is valid")
});

#[derive(Clone)]
struct Line {
    text: String,
    /// The text with no numbers and no blanks.
    words: String,
}

pub(super) struct Output {
    lines: Vec<Line>,
    wall_s: f64,
}

impl Output {
    /// `program` is the name that it ran under, which is another for each build.
    pub(super) fn new(text: &str, program: &str, wall_s: f64) -> Output {
        let lines: Vec<&str> = text.lines().collect();
        let is_kept = |at: &usize| *at < LINES_AT_EACH_END || at + LINES_AT_EACH_END >= lines.len();
        let line = |at: usize| {
            let text = lines[at].replace(program, "PROGRAM");
            Line { words: NUMBER.replace_all(&text, "#").split_whitespace().collect(), text }
        };
        Output { lines: (0..lines.len()).filter(is_kept).map(line).collect(), wall_s }
    }

    fn sorted(&self) -> Output {
        let mut lines = self.lines.clone();
        lines.sort_by(|a, b| (&a.words, &a.text).cmp(&(&b.words, &b.text)));
        Output { lines, ..*self }
    }
}

/// Something in the first run's output that another run does not have.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mismatch {
    /// The line is gone, or has other words.
    Line(usize),
    /// A line's number, and which of the numbers in it differs.
    Number(usize, usize),
    /// Lines have been added.
    Extra,
}

/// The first difference that the originals do not have among themselves, as words that follow "it prints".
/// At least one original should have run before the candidate and one after, so that they span its date and
/// time.
pub(super) fn difference(originals: &[Output], candidate: &Output, rounding: Rounding) -> Option<String> {
    let sorted: Vec<Output> = originals.iter().map(Output::sorted).collect();
    let (noise, noise_when_sorted) = (noise_in(originals, rounding), noise_in(&sorted, rounding));
    // Threads that print do so in no fixed order.
    match noise_when_sorted.len() < noise.len() {
        true => first_beyond(&noise_when_sorted, sorted.first()?, &candidate.sorted(), rounding),
        false => first_beyond(&noise, originals.first()?, candidate, rounding),
    }
}

type Noise = std::collections::BTreeSet<Mismatch>;

fn noise_in(originals: &[Output], rounding: Rounding) -> Noise {
    let mismatches = originals.iter().skip(1).flat_map(|other| mismatches(&originals[0], other, rounding));
    mismatches.map(|(mismatch, _)| mismatch).collect()
}

fn first_beyond(noise: &Noise, original: &Output, candidate: &Output, rounding: Rounding) -> Option<String> {
    let is_noise = |mismatch: &Mismatch| {
        noise.contains(mismatch)
            || matches!(*mismatch, Mismatch::Number(line, _) if noise.contains(&Mismatch::Line(line)))
    };
    let (mismatch, new) =
        mismatches(original, candidate, rounding).into_iter().find(|(it, _)| !is_noise(it))?;
    let quote = |line: &Line| format!("`{}`", line.text.trim().chars().take(120).collect::<String>());
    let new = new.map(|at| quote(&candidate.lines[at]));
    Some(match (mismatch, new) {
        (Mismatch::Line(old) | Mismatch::Number(old, _), new) => {
            format!(
                "{} where the original prints {}",
                new.unwrap_or("nothing".to_owned()),
                quote(&original.lines[old])
            )
        }
        (Mismatch::Extra, new) => format!("{}, which the original does not", new.unwrap_or_default()),
    })
}

/// Each with the line of `new` that it is about, if there is one.
fn mismatches(old: &Output, new: &Output, rounding: Rounding) -> Vec<(Mismatch, Option<usize>)> {
    let [old_words, new_words] =
        [old, new].map(|it| it.lines.iter().map(|line| &line.words).collect::<Vec<_>>());
    let deadline = Some(Instant::now() + Duration::from_secs(2));
    let mut found = Vec::new();
    for change in capture_diff_slices_deadline(Algorithm::Myers, &old_words, &new_words, deadline) {
        let (_, old_lines, mut new_lines) = change.as_tag_tuple();
        for at in old_lines {
            match new_lines.next() {
                Some(other) if matches!(change, DiffOp::Equal { .. }) => {
                    let walls = [old.wall_s, new.wall_s];
                    let numbers =
                        differing_numbers(&old.lines[at].text, &new.lines[other].text, walls, rounding);
                    found.extend(
                        numbers.into_iter().map(|number| (Mismatch::Number(at, number), Some(other))),
                    );
                }
                other => found.push((Mismatch::Line(at), other)),
            }
        }
        found.extend(new_lines.next().map(|extra| (Mismatch::Extra, Some(extra))));
    }
    found
}

/// `walls` has the seconds that each of the two runs took.
fn differing_numbers(old: &str, new: &str, walls: [f64; 2], rounding: Rounding) -> Vec<usize> {
    let (mut found, mut label_start) = (Vec::new(), 0);
    for (index, (own, other)) in NUMBER.find_iter(old).zip(NUMBER.find_iter(new)).enumerate() {
        let (label, unit) = (&old[label_start..own.start()], &old[own.end()..]);
        let pair = Pair([own.as_str(), other.as_str()]);
        if !pair.is_close(rounding) && !pair.is_coarse_timing(label, unit, walls) {
            found.push(index);
        }
        label_start = own.end();
    }
    found
}

#[cfg(test)]
mod tests {
    use super::Rounding::{Alike, Reordered};
    use super::*;

    fn compared(originals: &[&str], candidate: &str, rounding: Rounding) -> Option<String> {
        let originals: Vec<Output> = originals.iter().map(|text| Output::new(text, "./a", 2.04)).collect();
        difference(&originals, &Output::new(candidate, "./b", 1.1), rounding)
    }

    #[test]
    fn timings_dates_names_and_the_order_of_threads_are_no_difference() {
        for (originals, candidate) in [
            (["sum 5 in 1.234567", "sum 5 in 1.301122"], "sum 5 in 0.700123"),
            (["Time = 0.20\nsum 5", "Time = 0.20\nsum 5"], "Time = 0.10\nsum 5"),
            (["Finished in 2.0", "Finished in 2.0"], "Finished in 1.1"),
            (["totalTime = 1.5", "totalTime = 1.5"], "totalTime = 0.6"),
            (["took 2000 ms, 5 GB/s", "took 2000 ms, 5 GB/s"], "took 1100 ms, 9 GB/s"),
            (["done in 2 s", "done in 2 s"], "done in 1 s"),
            (["Fri 23:59:58\n7", "Sat 00:00:04\n7"], "Sat 00:00:01\n7"),
            (["./a: 1\nb 2", "b 2\n./a: 1"], "b 2\n./b: 1"),
        ] {
            assert_eq!(compared(&originals, candidate, Alike), None, "{candidate}");
        }
    }

    #[test]
    fn a_result_beside_a_timing_or_with_noise_of_its_own_still_counts() {
        let said = compared(&["1.51 s, sum 5", "1.62 s, sum 5"], "0.9 s, sum 6", Alike);
        assert_eq!(said.unwrap(), "`0.9 s, sum 6` where the original prints `1.51 s, sum 5`");
        assert!(compared(&["e 1.0000000001", "e 1.0000000002"], "e 1.25", Reordered).is_some());
        assert!(
            compared(&["energy at final time 3.14159"; 2], "energy at final time 2.71828", Alike).is_some()
        );
        assert!(
            compared(&["a\nb"; 2], "a", Alike).is_some() && compared(&["a"; 2], "a\nNaN", Alike).is_some()
        );
    }

    #[test]
    fn a_result_is_no_timing_for_its_words_or_its_smallness() {
        for (old, new) in [
            ("alive at final time: 4136", "alive at final time: 3012"),
            ("mean speed 2.5 m/s", "mean speed 1.5 m/s"),
            ("charge 1.5e-15", "charge 1.1e-15"),
            ("ratio 0.5", "ratio 0.9"),
        ] {
            assert!(compared(&[old; 2], new, Reordered).is_some(), "{old}");
        }
    }

    #[test]
    fn only_a_reduction_may_round_differently() {
        for (old, new) in [("1.2345678D+03", "1.2345681D+03"), ("1.234", "1.235")] {
            assert_eq!(compared(&[old; 2], new, Reordered), None);
            assert!(compared(&[old; 2], new, Alike).is_some());
        }
        assert!(compared(&["123456789012"; 2], "123456789013", Reordered).is_some());
    }
}
