//! Finds the text that a line, a column and a variable's name stand for.

use accinst_grammars::{Highlight, Source, Span};
use accinst_profile::verification::Place;
use accinst_project::Prepared;
use bstr::ByteSlice;

use super::Spot;
use crate::check::lines_of;

pub(super) struct Text {
    source: Source,
    lines: Vec<Span>,
    directives: Vec<Span>,
    /// In order.
    comments: Vec<Span>,
}

impl Text {
    pub(super) fn new(prepared: Prepared) -> Text {
        let outline = prepared.source().outline_of_regions(&prepared.surroundings().headers);
        let directives = outline.into_iter().flat_map(|it| it.regions).map(|it| it.directive.span).collect();
        let source = prepared.into_source();
        let comments = source.highlights().into_iter().filter(|(_, kind)| *kind == Highlight::Comment);
        let (comments, mut lines) = (comments.map(|(span, _)| span).collect(), lines_of(source.text()));
        lines[0].start = source.start();
        Text { source, lines, directives, comments }
    }

    pub(super) fn source(&self) -> &Source {
        &self.source
    }

    fn line(&self, spot: &Spot) -> Option<&Span> {
        self.lines.get(spot.line.checked_sub(1)?)
    }

    /// All of the directive that is on the spot's line.
    pub(super) fn directive_at(&self, spot: &Spot) -> Option<Span> {
        let line = self.line(spot)?;
        self.directives
            .iter()
            .find(|it| it.start < line.end && line.start < it.end)
            .and_then(|it| self.code_in(it.clone()))
    }

    /// The spot's word, or else its directive or statement. `None` if there is no code on its line.
    pub(super) fn underline(&self, spot: &Spot) -> Option<Span> {
        let statement = self.code_in(self.line(spot)?.clone());
        let Some(directive) = self.directive_at(spot) else {
            let word = self.word_in(statement.clone()?, spot);
            return word.or_else(|| self.word_in_earlier_lines(spot)).or(statement);
        };
        // A variable may have the name of a directive or of a clause, which come before the first bracket.
        let bracket = self.source.text()[directive.clone()].find_byte(b'(');
        let in_clauses = bracket.and_then(|at| self.word_in(directive.start + at..directive.end, spot));
        in_clauses.or(Some(directive))
    }

    /// A compiler may give an access the last line of a long statement.
    fn word_in_earlier_lines(&self, spot: &Spot) -> Option<Span> {
        let earlier = self.lines[..spot.line - 1].iter().rev().filter_map(|line| self.code_in(line.clone()));
        let found =
            earlier.take_while(|code| self.is_continued(code)).find_map(|code| self.word_in(code, spot));
        // A pointer that is only compared, as in `a != 0`, is not the access.
        let has_subscript = |word: &Span| self.source.text()[word.end..].trim_ascii_start().starts_with(b"[");
        found.filter(|word| self.source.dialect().language.is_fortran() || has_subscript(word))
    }

    /// Whether a statement surely goes on after this line's code. In C, a `)` may end the head of an `if`.
    fn is_continued(&self, code: &Span) -> bool {
        let text = &self.source.text()[code.clone()];
        let open_ends: &[u8] =
            if self.source.dialect().language.is_fortran() { b"&" } else { b"([,=+-*/&|?" };
        !text.starts_with(b"#") && text.last().is_some_and(|last| open_ends.contains(last))
    }

    fn is_in_comment(&self, offset: usize) -> bool {
        self.comments
            .get(self.comments.partition_point(|it| it.end <= offset))
            .is_some_and(|it| it.start <= offset)
    }

    /// Without the blanks and the comments at its ends.
    fn code_in(&self, span: Span) -> Option<Span> {
        let is_code = |&at: &usize| !self.source.text()[at].is_ascii_whitespace() && !self.is_in_comment(at);
        Some(span.clone().find(is_code)?..span.rev().find(is_code)? + 1)
    }

    /// A compiler's column is at a variable or at an operator after it, as the `[` of `a[i]` is.
    fn word_in(&self, span: Span, spot: &Spot) -> Option<Span> {
        let word = spot.word.as_deref().filter(|word| !word.is_empty())?.as_bytes();
        let found: Vec<usize> =
            span.clone().filter(|&at| at + word.len() <= span.end && self.has_word_at(word, at)).collect();
        let column = spot.column.zip(self.line(spot)).map(|(column, line)| line.start.saturating_add(column));
        let before_column = column.and_then(|column| found.iter().rfind(|&&at| at < column));
        before_column.or(found.first()).map(|&at| at..at + word.len())
    }

    fn has_word_at(&self, word: &[u8], at: usize) -> bool {
        let text = self.source.text();
        let (written, ignores_case) =
            (&text[at..at + word.len()], self.source.dialect().language.is_fortran());
        let is_same = written == word || (ignores_case && written.eq_ignore_ascii_case(word));
        let mut neighbours = text[..at].last().into_iter().chain(text.get(at + word.len()));
        is_same
            && !neighbours.any(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
            && !self.is_in_comment(at)
    }

    pub(super) fn place(&self, file: &str, span: &Span) -> Place {
        let position = |offset: usize| {
            let line = self.lines.partition_point(|it| it.start <= offset).max(1);
            let before = &self.source.text()[self.lines[line - 1].start.min(offset)..offset];
            (line, before.chars().count() + 1)
        };
        let ((line, column), (end_line, end_column)) = (position(span.start), position(span.end));
        Place { file: file.to_owned(), line, column, end_line, end_column }
    }
}
