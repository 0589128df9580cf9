//! Builds edits that respect a file's letter case, line ends and line limits, and applies them.

use accinst_grammars::program::{Clause, Directive};
use accinst_grammars::{Form, Language, Span};
use bstr::ByteSlice;

use crate::analysis::File;
use crate::{Edit, Fix};

const FREE_FORM_COLUMNS: usize = 132;

/// The text with as many of the edits as do not touch each other, and how many those are.
pub fn apply<'a>(text: &[u8], edits: impl IntoIterator<Item = &'a Edit>) -> (Vec<u8>, usize) {
    let mut edits: Vec<&Edit> = edits.into_iter().collect();
    edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
    let (mut output, mut done, mut count) = (Vec::with_capacity(text.len()), 0, 0);
    for edit in edits {
        // Each edit knows that its line has room for it, but not for another too.
        if count == 0 || text.get(done..edit.span.start).is_some_and(|between| between.contains(&b'\n')) {
            output.extend_from_slice(&text[done..edit.span.start]);
            output.extend_from_slice(edit.text.as_bytes());
            (done, count) = (edit.span.end, count + 1);
        }
    }
    output.extend_from_slice(&text[done..]);
    (output, count)
}

/// The line that holds an offset, without its end.
pub(crate) fn line_at(text: &[u8], offset: usize) -> Span {
    let start = text[..offset].rfind_byte(b'\n').map_or(0, |at| at + 1);
    let end = text[offset..].find_byte(b'\n').map_or(text.len(), |at| offset + at);
    start..end - usize::from(end > start && text[end - 1] == b'\r')
}

pub(crate) fn line_end(text: &[u8]) -> &'static str {
    if text.find_byte(b'\n').is_some_and(|at| text[..at].ends_with(b"\r")) { "\r\n" } else { "\n" }
}

impl File<'_> {
    /// Keywords in capitals, if those at `span` are and the language allows it.
    fn in_case_of(&self, span: &Span, words: &str) -> String {
        let written = &self.source.text()[span.clone()];
        let is_capitals =
            written.iter().any(u8::is_ascii_uppercase) && !written.iter().any(u8::is_ascii_lowercase);
        if is_capitals && self.language().is_fortran() {
            words.to_ascii_uppercase()
        } else {
            words.to_owned()
        }
    }

    /// Whether the line at `span` is still read whole with `length` bytes there.
    fn has_room(&self, span: &Span, length: usize) -> bool {
        let text = self.source.text();
        let line = text[line_at(text, span.start)].trim_ascii_end().len();
        let after = (line + length).saturating_sub(span.len());
        match self.language() {
            Language::Fortran(Form::Fixed { last_column }) => line == after || line.max(after) <= last_column,
            Language::Fortran(Form::Free) => after <= FREE_FORM_COLUMNS || line > FREE_FORM_COLUMNS,
            Language::C | Language::Cpp => true,
        }
    }

    pub(crate) fn replace(&self, span: &Span, words: &str) -> Option<Fix> {
        let text = self.in_case_of(span, words);
        let title = format!("Replace `{}` with `{text}`", self.quote(span).trim());
        (!self.source.text()[span.clone()].contains(&b'\n') && self.has_room(span, text.len())).then(|| Fix {
            title,
            edit: Edit { span: span.clone(), text },
            is_safe: true,
        })
    }

    pub(crate) fn remove(&self, directive: &Directive, clause: &Clause) -> Option<Fix> {
        let text = self.source.text();
        let before = &text[line_at(text, clause.span.start).start..clause.span.start];
        let kept = before.trim_end_with(|it| matches!(it, ' ' | '\t' | ','));
        // A clause that is first on a continuation line may be all that the line has.
        let is_first =
            kept.trim_ascii_start().len() <= 6 && clause.span.start - before.len() > directive.span.start;
        let span = clause.span.start - (before.len() - kept.len())..clause.span.end;
        let is_plain = !directive.is_expanded && !clause.is_expanded && !text[span.clone()].contains(&b'\n');
        let title = format!("Remove `{}`", self.quote(&clause.span));
        (is_plain && !is_first && self.has_room(&span, 0)).then(|| Fix {
            title,
            edit: Edit { span, text: String::new() },
            is_safe: true,
        })
    }

    /// Puts `keyword(argument)` in a clause's place, on a new line if its own has no room.
    pub(crate) fn replace_clause(
        &self,
        directive: &Directive,
        clause: &Clause,
        keyword: &str,
        argument: &str,
    ) -> Option<Edit> {
        let (source, words) =
            (self.source.text(), self.in_case_of(&clause.name_span, &format!("{keyword}({argument})")));
        let (span, line) = (clause.span.clone(), line_at(source, clause.span.start));
        if directive.is_expanded || clause.is_expanded {
            return None;
        }
        let sentinel =
            source.get(line_at(source, directive.span.start).start..directive.span.start + 5)?.to_str_lossy();
        // What follows the clause on its last line.
        let rest = source[span.end..line_at(source, span.end).end].trim_ascii_end().len();
        let fits = |columns: usize| sentinel.len() + 2 + words.len() + rest <= columns;
        let text = match self.language() {
            _ if span.end <= line.end && self.has_room(&span, words.len()) => words,
            Language::C | Language::Cpp => words,
            Language::Fortran(Form::Free) if fits(FREE_FORM_COLUMNS) => {
                format!("&{}{sentinel} {words}", line_end(source))
            }
            Language::Fortran(Form::Fixed { last_column })
                if fits(last_column) && source[line].trim_ascii_end().len() <= last_column =>
            {
                format!("{}{sentinel}& {words}", line_end(source))
            }
            _ => return None,
        };
        Some(Edit { span, text })
    }

    /// Adds `keyword(argument)`, on a line of its own if the last one has no room.
    pub(crate) fn add_clause(&self, directive: &Directive, keyword: &str, argument: &str) -> Option<Fix> {
        let keyword = self.in_case_of(&directive.name_span, keyword);
        let clause = if argument.is_empty() { keyword } else { format!("{keyword}({argument})") };
        // After `device_type`, a clause would apply to those devices alone.
        let end =
            if directive.has_clause("device_type") { directive.name_span.end } else { directive.span.end };
        let (source, span) = (self.source.text(), end..end);
        let start = line_at(source, directive.span.start).start;
        let sentinel = source.get(start..directive.span.start + 5)?.to_str_lossy();
        let text = match self.language() {
            _ if directive.is_expanded => return None,
            _ if self.has_room(&span, clause.len() + 1) => format!(" {clause}"),
            _ if end != directive.span.end => return None,
            Language::Fortran(Form::Free) if self.has_room(&span, 2) => {
                format!(" &{}{sentinel} {clause}", line_end(source))
            }
            Language::Fortran(Form::Fixed { .. })
                if self.has_room(&span, 0) && end == line_at(source, end).end =>
            {
                format!("{}{sentinel}& {clause}", line_end(source))
            }
            _ => return None,
        };
        Some(Fix { title: format!("Add `{clause}`"), edit: Edit { span, text }, is_safe: false })
    }
}
