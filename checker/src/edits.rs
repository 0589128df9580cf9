//! Builds edits that respect a file's letter case, line ends and line limits, and applies them.

use accinst_grammars::program::{Clause, Directive};
use accinst_grammars::tables::ClauseName;
use accinst_grammars::{Form, Language, Span};
use bstr::ByteSlice;

use crate::analysis::File;
use crate::{Edit, Fix};

const FREE_FORM_COLUMNS: usize = 132;
/// The length of `!$omp&`.
const CONTINUATION_MARK: usize = 6;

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
        let Language::Fortran(form) = self.language() else { return true };
        let text = self.source.text();
        let line = text[line_at(text, span.start)].trim_ascii_end().len();
        let after = (line + length).saturating_sub(span.len());
        match form {
            Form::Fixed { last_column } => line == after || line.max(after) <= last_column,
            Form::Free => {
                // A comment may run past the last column. Code that does so already must be built with no
                // limit.
                let rest = &text[span.end..line_at(text, span.end).end];
                let comment = rest.find_byte(b'!').map_or(0, |at| rest[at..].trim_ascii_end().len());
                let code =
                    text[line_at(text, span.start)][..line.saturating_sub(comment)].trim_ascii_end().len();
                (code + length).saturating_sub(span.len()) <= FREE_FORM_COLUMNS || code > FREE_FORM_COLUMNS
            }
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

    /// Whether preprocessor lines stand among a directive's, so that a build may lack some of its clauses.
    pub(crate) fn has_conditional_lines(&self, directive: &Directive) -> bool {
        let text = &self.source.text()[directive.span.clone()];
        text.find_byte(b'#').is_some()
            && text.lines().skip(1).any(|line| line.trim_ascii_start().starts_with(b"#"))
    }

    pub(crate) fn remove(&self, directive: &Directive, clause: &Clause) -> Option<Fix> {
        let text = self.source.text();
        let before = &text[line_at(text, clause.span.start).start..clause.span.start];
        let kept = before.trim_end_with(|it| matches!(it, ' ' | '\t' | ','));
        // A clause that is first on a continuation line may be all that the line has.
        let is_first = kept.trim_ascii_start().len() <= CONTINUATION_MARK
            && clause.span.start - before.len() > directive.span.start;
        let mut span = clause.span.start - (before.len() - kept.len())..clause.span.end;
        // A comma may stand between clauses, but not before the first.
        if directive.clauses.first().is_some_and(|first| first.span == clause.span) {
            let next = directive.clauses.get(1).map_or(span.end, |next| next.span.start);
            span.end += text[span.end..next].find_byte(b',').map_or(0, |comma| comma + 1);
        }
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

    /// The edit that takes one item out of a clause's list, or the clause out of its directive if it has no
    /// other.
    pub(crate) fn remove_item(&self, directive: &Directive, clause: &Clause, at: usize) -> Option<Edit> {
        let items = Some(clause.items()).filter(|_| !self.has_conditional_lines(directive))?;
        let span = match (items.get(at + 1), at.checked_sub(1)) {
            (None, None) => return Some(self.remove(directive, clause)?.edit),
            (Some(next), _) => items[at].span.start..next.span.start,
            (None, Some(previous)) => items[previous].span.end..items[at].span.end,
        };
        let is_plain =
            !directive.is_expanded && !clause.is_expanded && !items.iter().any(|it| it.is_expanded);
        let is_on_one_line = !self.source.text()[span.clone()].contains(&b'\n');
        (is_plain && is_on_one_line && self.has_room(&span, 0)).then_some(Edit { span, text: String::new() })
    }

    /// One edit that makes two which do not overlap.
    pub(crate) fn both(&self, one: Edit, other: Edit) -> Option<Edit> {
        let (first, second) = if one.span.end <= other.span.start { (one, other) } else { (other, one) };
        let between = self.source.text().get(first.span.end..second.span.start)?.to_str().ok()?;
        Some(Edit { span: first.span.start..second.span.end, text: first.text + between + &second.text })
    }

    /// Adds a name to the directive's `keyword` clause with this reduction operator, or adds such a clause.
    pub(crate) fn add_to_list(
        &self,
        directive: &Directive,
        keyword: &str,
        operator: Option<&str>,
        name: &str,
    ) -> Option<Fix> {
        let is_alike = |clause: &&Clause| {
            let modifiers = clause.modifiers().iter().map(|it| self.quote(&it.span).to_ascii_lowercase());

            clause.name == keyword && !clause.is_expanded && modifiers.eq(operator)
        };
        let general_end = directive
            .clause(ClauseName::DeviceType)
            .and_then(|first| directive.clauses.iter().position(|it| std::ptr::eq(it, first)));
        let for_all_devices = &directive.clauses[..general_end.unwrap_or(directive.clauses.len())];
        let alike = directive
            .clause(keyword)
            .and_then(|_| for_all_devices.iter().rfind(is_alike))
            .filter(|_| !self.has_conditional_lines(directive));
        let merged = alike.and_then(|clause| {
            let last = clause.items().last().filter(|item| !item.is_expanded && item.tokens > 0)?;
            let title = format!("Add `{name}` to `{}`", self.quote(&clause.name_span));
            Some(Fix { title, edit: self.insert(directive, last.span.end, ",", name)?, is_safe: false })
        });
        let argument = operator.map_or(name.to_owned(), |operator| format!("{operator}: {name}"));
        merged.or_else(|| self.add_clause(directive, keyword, &argument))
    }

    /// Adds `keyword(argument)`, on a line of its own if the last one has no room.
    pub(crate) fn add_clause(&self, directive: &Directive, keyword: &str, argument: &str) -> Option<Fix> {
        let keyword = self.in_case_of(&directive.name_span, keyword);
        let clause = if argument.is_empty() { keyword } else { format!("{keyword}({argument})") };
        // After `device_type`, a clause would apply to those devices alone.
        let end = if directive.has_clause(ClauseName::DeviceType) {
            directive.name_span.end
        } else {
            directive.span.end
        };
        let edit = self.insert(directive, end, "", &clause)?;
        Some(Fix { title: format!("Add `{clause}`"), edit, is_safe: false })
    }

    /// Adds `keyword(argument)` at the end of a Fortran statement, on a line of its own if the last is full.
    pub(crate) fn add_to_statement(&self, statement: &Span, keyword: &str, argument: &str) -> Option<Fix> {
        let (source, at) = (self.source.text(), statement.end);
        // A macro may end the statement, or some builds may lack its last line.
        let is_plain = source[..at].ends_with(b")") && !source[statement.clone()].contains(&b'#');
        let added =
            format!("{}({argument})", self.in_case_of(&(statement.start..statement.start + 2), keyword));
        let line = line_at(source, at);
        let edit = match self.language() {
            _ if self.has_room(&(at..at), added.len() + 1) => {
                Edit { span: at..at, text: format!(" {added}") }
            }
            Language::Fortran(Form::Free) if at + 2 - line.start <= FREE_FORM_COLUMNS => {
                Edit { span: at..at, text: format!(" &{}    {added}", line_end(source)) }
            }
            _ => return None,
        };
        is_plain.then(|| Fix { title: format!("Add `{added}`"), edit, is_safe: false })
    }

    /// Puts `glue`, a blank and `words` at an offset in a directive, and continues a Fortran line that has no
    /// room.
    fn insert(&self, directive: &Directive, at: usize, glue: &str, words: &str) -> Option<Edit> {
        let (source, added) = (self.source.text(), format!("{glue} {words}"));
        let (columns, mark, continuation) = match self.language() {
            _ if directive.is_expanded => return None,
            _ if self.has_room(&(at..at), added.len()) => return Some(Edit { span: at..at, text: added }),
            Language::Fortran(Form::Fixed { last_column }) => (last_column, "", "&"),
            _ => (FREE_FORM_COLUMNS, " &", ""),
        };
        let first_line = line_at(source, directive.span.start);
        let sentinel = source.get(first_line.start..directive.span.start + 5)?.to_str_lossy();
        let (line, new_line) = (line_at(source, at), format!("{sentinel}{continuation} "));
        let line_break = format!("{mark}{}{new_line}", line_end(source));
        if mark.is_empty() && at == directive.span.end {
            // Past the last column, the line may have a sequence number or a comment.
            let fits = new_line.len() + words.len() <= columns;
            return fits.then(|| Edit { span: line.end..line.end, text: line_break + words });
        }
        let rest = source[at..line.end].trim_ascii_end().len();
        let has_sequence_field = mark.is_empty() && source[line.clone()].trim_ascii_end().len() > columns;
        // A comment may run past the last column of a free-form line.
        let code_after = if directive.span.end <= line.end { directive.span.end - at } else { rest };
        let fits = |kept: usize, moved: usize| {
            !has_sequence_field
                && kept + mark.len() <= columns
                && new_line.len() + moved + code_after <= columns
        };
        if fits(at - line.start + glue.len(), words.len()) {
            return Some(Edit { span: at..at, text: format!("{glue}{line_break}{words}") });
        }
        // The line is too full even for an `&`, so its last clause or item moves to the new one too.
        let starts = directive.clauses.iter().flat_map(|clause| {
            std::iter::once(clause.span.start).chain(clause.items().iter().map(|item| item.span.start))
        });
        let candidates: Vec<usize> = starts.filter(|start| (line.start..at).contains(start)).collect();
        candidates.into_iter().rev().find_map(|start| {
            let kept = source[line.start..start].trim_ascii_end().len();
            let moved =
                source[start..at].to_str().ok().filter(|moved| fits(kept, moved.len() + added.len()))?;
            Some(Edit { span: line.start + kept..at, text: format!("{line_break}{moved}{added}") })
        })
    }
}
