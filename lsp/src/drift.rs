//! Finds, in the text as it is now, the lines that a run measured or that a check has flagged.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, TextDiff, capture_diff_slices_deadline};
use tower_lsp::lsp_types::{Diagnostic, Range, Url};

/// After this the comparison of two texts settles for a coarser answer, so that typing stays quick.
const PATIENCE: Duration = Duration::from_millis(200);
/// A changed line is looked for among at most this many that took its place.
const MOST_CANDIDATES: usize = 20;
/// How much of a changed line must be left, from 0 to 1, for it to be the same line.
const LEAST_LIKENESS: f32 = 0.6;

/// The lines of a text that are not blank, without their white space.
pub(crate) struct Lines {
    texts: Vec<String>,
    /// From 1.
    numbers: Vec<u64>,
}

impl Lines {
    pub(crate) fn of(text: &[u8]) -> Lines {
        let text = String::from_utf8_lossy(text);
        let lines = text.lines().map(|line| line.split_whitespace().collect::<String>()).zip(1..);
        let (texts, numbers) = lines.filter(|(line, _)| !line.is_empty()).unzip();
        Lines { texts, numbers }
    }

    /// Where a line is, if the text has it exactly once.
    fn only_place_of(&self, line: &str) -> Option<usize> {
        let mut places = (0..self.texts.len()).filter(|&at| self.texts[at] == line);
        places.next().filter(|_| places.next().is_none())
    }
}

/// How a text has changed since a run.
pub(crate) struct Drift {
    then: Arc<Lines>,
    now: Lines,
    changes: Vec<DiffOp>,
}

impl Drift {
    pub(crate) fn new(then: Arc<Lines>, now: Lines) -> Drift {
        let deadline = Some(Instant::now() + PATIENCE);
        let changes = capture_diff_slices_deadline(Algorithm::Patience, &then.texts, &now.texts, deadline);
        Drift { then, now, changes }
    }

    /// The number that the first of some `lines` has now, and whether any of them has changed.
    pub(crate) fn follow(&self, lines: &RangeInclusive<u64>) -> Option<(u64, bool)> {
        let first = self.then.numbers.binary_search(lines.start()).ok()?;
        let end = self.then.numbers.partition_point(|number| number <= lines.end());
        let at = self.present_place(first)?;
        let is_changed = !self.now.texts[at..].starts_with(&self.then.texts[first..end]);
        Some((self.now.numbers[at], is_changed))
    }

    fn present_place(&self, old: usize) -> Option<usize> {
        let change = self.changes.iter().find(|change| change.old_range().contains(&old))?;
        if let DiffOp::Equal { old_index, new_index, .. } = *change {
            return Some(new_index + (old - old_index));
        }
        let line = self.then.texts[old].as_str();
        let moved = self.then.only_place_of(line).and_then(|_| self.now.only_place_of(line));
        let likeness = |at: usize| {
            let difference =
                TextDiff::configure().timeout(PATIENCE / 10).diff_chars(line, &self.now.texts[at]);
            (at, difference.ratio())
        };
        moved.or_else(|| {
            let candidates = change.new_range().take(MOST_CANDIDATES).map(likeness);
            let (at, likeness) = candidates.max_by(|a, b| a.1.total_cmp(&b.1))?;
            (likeness >= LEAST_LIKENESS).then_some(at)
        })
    }
}

/// Where each line of a text is in a later one. Unlike [`Drift`] it minds white space, which moves columns.
pub(crate) struct LineMap(Vec<DiffOp>);

impl LineMap {
    pub(crate) fn between(then: &[u8], now: &[u8]) -> LineMap {
        LineMap(TextDiff::configure().timeout(PATIENCE / 10).diff_lines(then, now).ops().to_vec())
    }

    /// Moves a diagnostic of the file at `uri`, and returns whether its first line is as it was.
    pub(crate) fn shift(&self, diagnostic: &mut Diagnostic, uri: &Url) -> bool {
        let related = diagnostic.related_information.iter_mut().flatten().map(|it| &mut it.location);
        related.filter(|it| it.uri == *uri).for_each(|it| _ = self.shift_range(&mut it.range));
        self.shift_range(&mut diagnostic.range)
    }

    fn shift_range(&self, range: &mut Range) -> bool {
        let (first, further_lines) = (range.start.line as usize, range.end.line - range.start.line);
        let Some(change) = self.0.iter().find(|it| it.old_range().contains(&first)) else { return false };
        let is_same = matches!(change, DiffOp::Equal { .. });
        let within = if is_same { first - change.old_range().start } else { 0 };
        range.start.line = (change.new_range().start + within) as u32;
        range.end.line = range.start.line + further_lines;
        is_same
    }
}
