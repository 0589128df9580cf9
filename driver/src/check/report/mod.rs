//! Findings as text for people, and in the formats that editors and CI read.

mod json;
mod sarif;
mod text;

use accinst_checker::Severity;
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

struct Locator<'a> {
    file: &'a Flagged,
    lines: LineIndex<'a>,
}

impl Locator<'_> {
    fn new(file: &Flagged) -> Locator<'_> {
        Locator { file, lines: LineIndex::new(&file.source) }
    }

    fn place(&self, span: &Span) -> Place {
        let column = |offset: usize| {
            let start = self.lines.line_start(offset).max(self.file.source.start()).min(offset);
            String::from_utf8_lossy(&self.file.source.text()[start..offset]).chars().count() + 1
        };
        let (line, end_line) = (self.lines.line(span.start), self.lines.line(span.end));
        Place { line, column: column(span.start), end_line, end_column: column(span.end) }
    }
}

/// One line for each finding and each related place, as GCC writes them.
pub fn gcc(outcome: &Outcome) -> String {
    let mut output = String::new();
    for file in &outcome.files {
        let locator = Locator::new(file);
        let mut add = |span: &Span, level: &str, message: &str| {
            let Place { line, column, .. } = locator.place(span);
            output +=
                &(printable(&format!("{}:{line}:{column}: {level}: {message}", file.path.display())) + "\n");
        };
        for finding in &file.findings {
            let level = if finding.severity == Severity::Hint { "note" } else { finding.severity.name() };
            let help = finding.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
            add(&finding.span, level, &format!("{}{help} [{}]", finding.message, finding.rule));
            finding.related.iter().for_each(|related| add(&related.span, "note", &related.message));
        }
    }
    output
}
