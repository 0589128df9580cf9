//! Findings as text for people, and in the formats that editors and CI read.

mod json;
mod sarif;
mod text;

use std::collections::HashMap;
use std::path::Path;

use accinst_checker::{Related, Severity};
use accinst_grammars::{LineIndex, Span};
use accinst_profile::report::printable;
pub use json::json;
pub use sarif::sarif;
use serde::Serialize;
pub use text::{summary, text};

use super::{Flagged, Outcome};

/// Lines and columns start at 1, columns count characters, and the end is the first place after the span.
#[derive(Clone, Copy, Serialize)]
struct Place {
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
}

/// Characters are counted from a milestone about this many bytes back at most, however long the line is.
const MILESTONE_DISTANCE: usize = 256;

struct Locator<'a> {
    file: &'a Flagged,
    lines: LineIndex<'a>,
    /// Some offsets, each with the number of characters before it.
    milestones: Vec<(usize, usize)>,
}

/// For the files that findings of other files point into.
struct Locators<'a>(HashMap<&'a Path, Locator<'a>>);

impl<'a> Locators<'a> {
    fn new(outcome: &'a Outcome) -> Locators<'a> {
        Locators(outcome.related.iter().map(|file| (file.path.as_path(), Locator::new(file))).collect())
    }

    /// `own` is that of the finding's file.
    fn of<'b>(&'b self, related: &Related, own: &'b Locator<'a>) -> &'b Locator<'a> {
        related.file.as_deref().map_or(own, |path| &self.0[path])
    }
}

fn count_characters(bytes: &[u8]) -> usize {
    String::from_utf8_lossy(bytes).chars().count()
}

/// The first offset, from this one on, that is not inside a UTF-8 character.
fn next_boundary(text: &[u8], offset: usize) -> usize {
    let is_continuation = |byte: &&u8| **byte & 0xC0 == 0x80;
    text.get(offset..).map_or(text.len(), |rest| offset + rest.iter().take_while(is_continuation).count())
}

impl Locator<'_> {
    fn new(file: &Flagged) -> Locator<'_> {
        let text = file.source.text();
        let next = |&(start, count): &(usize, usize)| {
            let end = next_boundary(text, start + MILESTONE_DISTANCE);
            (end < text.len()).then(|| (end, count + count_characters(&text[start..end])))
        };
        let milestones = std::iter::successors(Some((0, 0)), next).collect();
        Locator { file, lines: LineIndex::new(&file.source), milestones }
    }

    fn characters_before(&self, offset: usize) -> usize {
        let (start, count) = self.milestones[self.milestones.partition_point(|it| it.0 <= offset) - 1];
        count + count_characters(&self.file.source.text()[start..offset])
    }

    /// Where the line of an offset starts, after any byte order mark.
    fn line_start(&self, offset: usize) -> usize {
        self.lines.line_start(offset).max(self.file.source.start())
    }

    fn place(&self, span: &Span) -> Place {
        let column = |offset: usize| {
            self.characters_before(offset) - self.characters_before(self.line_start(offset).min(offset)) + 1
        };
        let (line, end_line) = (self.lines.line(span.start), self.lines.line(span.end));
        Place { line, column: column(span.start), end_line, end_column: column(span.end) }
    }
}

/// One line for each finding and each related place, as GCC writes them.
pub fn gcc(outcome: &Outcome) -> String {
    let (mut output, others) = (String::new(), Locators::new(outcome));
    for file in &outcome.files {
        let locator = Locator::new(file);
        let mut add = |locator: &Locator, span: &Span, level: &str, message: &str| {
            let Place { line, column, .. } = locator.place(span);
            output +=
                &(printable(&format!("{}:{line}:{column}: {level}: {message}", locator.file.path.display()))
                    + "\n");
        };
        for finding in &file.findings {
            let level = if finding.severity == Severity::Hint { "note" } else { finding.severity.name() };
            let help = finding.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
            add(&locator, &finding.span, level, &format!("{}{help} [{}]", finding.message, finding.rule));
            finding.related.iter().for_each(|related| {
                add(others.of(related, &locator), &related.span, "note", &related.message)
            });
        }
    }
    output
}
