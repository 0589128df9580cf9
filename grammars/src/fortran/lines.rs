//! What kind of line each physical line is, and which of its bytes count.

use bstr::ByteSlice;

use super::fypp;
use crate::source::text_start;
use crate::{Form, Model, Span};

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Line {
    /// A comment or a blank line.
    Comment,
    /// A preprocessor line, with the lines that backslashes join to it, or Fypp's, which `&` joins.
    Command,
    /// `continues` is the mark in column 6, so it is never set in free form.
    Directive {
        model: Model,
        content: Span,
        continues: bool,
    },
    Code {
        label: Span,
        content: Span,
        continues: bool,
        is_conditional: bool,
    },
}

/// Yields each line with its span, which includes the line end.
pub(crate) struct Lines<'a> {
    text: &'a [u8],
    rest: Span,
    form: Form,
}

impl Lines<'_> {
    pub(crate) fn new(text: &[u8], span: Span, form: Form) -> Lines<'_> {
        Lines { text, rest: span.start.max(text_start(text))..span.end, form }
    }

    fn line_end(&self, from: usize) -> usize {
        memchr::memchr(b'\n', &self.text[from..self.rest.end]).map_or(self.rest.end, |at| from + at + 1)
    }
}

impl Iterator for Lines<'_> {
    type Item = (Span, Line);

    fn next(&mut self) -> Option<(Span, Line)> {
        let start = Some(self.rest.start).filter(|&start| start < self.rest.end)?;
        let mut end = self.line_end(start);
        let line = classify(self.text, start..end, self.form);
        let joiner = || if fypp::starts_line(self.text[start..].trim_ascii_start()) { b"&" } else { b"\\" };
        while line == Line::Command
            && end < self.rest.end
            && self.text[..end].trim_ascii_end().ends_with(joiner())
        {
            end = self.line_end(end);
        }
        self.rest.start = end;
        Some((start..end, line))
    }
}

pub(crate) fn classify(text: &[u8], span: Span, form: Form) -> Line {
    let line = text[span.clone()].trim_ascii_end();
    let indent = line.len() - line.trim_ascii_start().len();
    let (start, end) = (span.start, span.start + line.len());
    match (line.get(indent), form) {
        (None, _) => Line::Comment,
        (Some(_), _) if is_command(&line[indent..]) && (form == Form::Free || indent != 5) => Line::Command,
        (Some(b'!'), Form::Free) => match (sentinel(&line[indent..]), &line[indent + 1..]) {
            (Some(model), [_, _, _, _, b' ' | b'\t' | b'&', ..] | [_, _, _, _]) => {
                Line::Directive { model, content: start + indent + 5..end, continues: false }
            }
            (_, [b'$', b' ' | b'\t' | b'&', ..]) => Line::Code {
                label: 0..0,
                content: start + indent + 2..end,
                continues: false,
                is_conditional: true,
            },
            _ => Line::Comment,
        },
        (Some(_), Form::Free) => {
            Line::Code { label: 0..0, content: start..end, continues: false, is_conditional: false }
        }
        (Some(_), Form::Fixed { last_column }) => classify_fixed(line, start, last_column),
    }
}

/// `!$ompprivate(x)` as a directive's continuation, which needs no blank after its sentinel.
pub(super) fn as_continuation(text: &[u8], span: Span) -> Option<Line> {
    let line = text[span.clone()].trim_ascii_end();
    let start = span.start + line.len() - line.trim_ascii_start().len();
    let model = sentinel(line.trim_ascii_start())?;
    Some(Line::Directive { model, content: start + "!$omp".len()..span.start + line.len(), continues: false })
}

fn is_command(line: &[u8]) -> bool {
    line.starts_with(b"#") || fypp::starts_line(line)
}

/// Whether more lines can only be free form than look like fixed form, for a file whose name leaves it open.
pub(crate) fn looks_free(text: &[u8]) -> bool {
    let vote = |(span, kind): (Span, Line)| {
        let line = text[span].trim_ascii_end();
        let indent = line.len() - line.trim_ascii_start().len();
        let starts_with_letter = line.get(indent).is_some_and(u8::is_ascii_alphabetic);
        let is_continued = line.ends_with(b"&") && line.len() <= 72;
        match line {
            _ if matches!(kind, Line::Comment | Line::Command) => 0,
            [b'c' | b'C'] | [b'c' | b'C', b' ' | b'\t' | b'$' | b'-' | b'*' | b'=', ..] | [b'*', ..] => -1,
            [b'c' | b'C' | b'd' | b'D', ..] => 0,
            _ if starts_with_letter && indent < 5 && !line[..indent].contains(&b'\t') => 1,
            _ if is_continued => 1,
            _ if indent == 5 && !starts_with_letter && !b"&!".contains(&line[5]) => -1,
            _ => 0,
        }
    };
    Lines::new(text, 0..text.len(), Form::Free).map(vote).sum::<i64>() > 0
}

fn sentinel(comment: &[u8]) -> Option<Model> {
    let word: [u8; 3] = comment.get(1..5)?.strip_prefix(b"$")?.try_into().ok()?;
    Model::from_sentinel(&word.map(|byte| byte.to_ascii_lowercase()))
}

fn classify_fixed(line: &[u8], start: usize, last_column: usize) -> Line {
    let is_comment = matches!(line[0], b'c' | b'C' | b'*' | b'!');
    let is_label_field =
        |field: &[u8]| field.iter().take_while(|&&it| it != b'\t').all(|it| b" 0123456789".contains(it));
    let is_conditional =
        is_comment && line.get(1) == Some(&b'$') && is_label_field(&line[2..line.len().min(5)]);
    // A tab in the first six columns leads to column 7, or to column 6 if a digit follows it.
    let (label_end, body, continues) = match line[..line.len().min(6)].find_byte(b'\t') {
        Some(tab) if matches!(line.get(tab + 1), Some(b'1'..=b'9')) => (tab, tab + 2, true),
        Some(tab) => (tab, tab + 1, false),
        None => (line.len().min(5), line.len().min(6), line.get(5).is_some_and(|mark| !b" 0".contains(mark))),
    };
    let content = start + body..start + line.len().min(body.saturating_add(last_column.saturating_sub(6)));
    let label = start + if is_conditional { 2 } else { 0 }..start + label_end;
    match sentinel(line).filter(|_| is_comment) {
        Some(model) => Line::Directive { model, content, continues },
        None if !is_conditional && !is_label_field(&line[..label_end]) => Line::Comment,
        None => {
            let code = line[content.start - start..content.end - start].trim_ascii_start();
            let is_empty = !continues && matches!(code.first(), None | Some(b'!'));
            if is_empty { Line::Comment } else { Line::Code { label, content, continues, is_conditional } }
        }
    }
}

/// A line's content up to its comment, and whether a free-form `&`, which is cut off, asks for another line.
/// `quote` carries an open character constant from line to line.
pub(crate) fn without_comment<'a>(content: &'a [u8], quote: &mut Option<u8>, form: Form) -> (&'a [u8], bool) {
    let mut end = content.len();
    for at in memchr::memchr3_iter(b'"', b'\'', b'!', content) {
        match (content[at], *quote) {
            (b'!', None) => {
                end = at;
                break;
            }
            (byte, None) => *quote = Some(byte),
            (byte, Some(open)) if byte == open => *quote = None,
            _ => {}
        }
    }
    let code = content[..end].trim_ascii_end();
    code.strip_suffix(b"&").filter(|_| form == Form::Free).map_or((code, false), |code| (code, true))
}

/// The code in a span, in lower case, without comments, directives and character constants.
pub(crate) fn code_of(text: &[u8], span: Span, form: Form) -> String {
    let mut code = String::new();
    for (_, line) in Lines::new(text, span, form) {
        if let Line::Code { content, .. } = line {
            let (line, _) = without_comment(&text[content], &mut None, form);
            for piece in line.split(|byte| matches!(byte, b'"' | b'\'')).step_by(2) {
                code.extend([&*String::from_utf8_lossy(piece), " "]);
            }
        }
    }
    code.to_ascii_lowercase()
}
