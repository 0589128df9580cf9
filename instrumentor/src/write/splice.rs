//! Adds lines to a text so that the old lines keep their numbers, and so that `strip` can tell which are
//! ours.

use accinst_grammars::{Form, Language, LineIndex, Source, Span};
use bstr::ByteSlice;

pub(super) enum Line {
    Code(String),
    Preprocessor(String),
}

pub(super) struct Splicer<'a> {
    source: &'a Source,
    text: &'a [u8],
    lines: LineIndex<'a>,
    newline: &'static str,
    output: Vec<u8>,
    /// How much of the text is in the output.
    copied: usize,
    /// Whether a line number is due before more of the text, and then how many blanks after it.
    due: Option<usize>,
}

impl<'a> Splicer<'a> {
    pub(super) fn new(source: &'a Source) -> Splicer<'a> {
        let text = source.text();
        let newline = if text.lines_with_terminator().next().is_some_and(|line| line.ends_with(b"\r\n")) {
            "\r\n"
        } else {
            "\n"
        };
        let output = Vec::with_capacity(text.len() + text.len() / 4);
        Splicer { source, text, lines: LineIndex::new(source), newline, output, copied: 0, due: None }
    }

    pub(super) fn begin(&mut self, header: Option<(Line, &str)>, original: Option<&str>) {
        self.copy_to(self.source.start());
        header.into_iter().for_each(|(line, note)| self.write(&line, note));
        match original {
            // Fortran compilers read no escapes but these two.
            Some(path) => self.write_number(
                1,
                &format!(" \"{}\"", path.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")),
            ),
            None => self.due = Some(0),
        }
    }

    pub(super) fn indent_at(&self, offset: usize) -> usize {
        let line = &self.text[self.lines.line_start(offset)..];
        line.iter()
            .take(40)
            .take_while(|byte| b" \t".contains(byte))
            .map(|&byte| if byte == b'\t' { 4 } else { 1 })
            .sum()
    }

    pub(super) fn replace(&mut self, span: Span, text: &str) {
        self.copy_to(span.start);
        self.output.extend(text.as_bytes());
        self.copied = span.end;
    }

    /// `offset` is the start of a line.
    pub(super) fn renumber(&mut self, offset: usize) {
        self.copy_to(offset);
        self.due = self.due.or(Some(0));
    }

    /// `completion` ends the statement that the insertion cuts short.
    pub(super) fn insert(&mut self, offset: usize, completion: &str, lines: Vec<Line>) {
        let language = self.source.dialect().language;
        let line_start = self.lines.line_start(offset).max(self.source.start());
        let blanks =
            self.text[offset..].find_not_byteset(b" \t\r").map_or(self.text.len(), |count| offset + count);
        let is_spliced = !language.is_fortran()
            && self.text[..line_start].trim_end_with(|it| it == '\r' || it == '\n').ends_with(b"\\");
        let is_first = self.text[line_start..offset].iter().rev().all(u8::is_ascii_whitespace) && !is_spliced;
        let fits_inline = !language.is_fortran()
            && !matches!(self.text.get(blanks), Some(b'#' | b'%'))
            && lines.iter().all(|line| matches!(line, Line::Code(_)));
        let mut note = String::new();
        if is_first {
            self.copy_to(line_start);
        } else if fits_inline && !self.ends_with_open_command(offset) {
            self.copy_to(offset);
            let code = lines
                .iter()
                .map(|(Line::Code(text) | Line::Preprocessor(text))| format!(" {}", text.trim_start()));
            return self.output.extend(code.collect::<String>().as_bytes());
        } else if self.text.get(blanks) == Some(&b'\n') {
            self.copy_to(blanks + 1);
        } else {
            self.copy_to(offset);
            self.output.extend([completion, self.newline].concat().as_bytes());
            // What is left of a fixed-form line must stay in its columns.
            let is_fixed = matches!(language, Language::Fortran(Form::Fixed { .. }));
            let padding = if is_fixed && offset < self.text.len() { (offset - line_start).max(6) } else { 0 };
            note = format!(" joins {} {padding}", completion.len());
            self.due = Some(padding);
        }
        for line in &lines {
            self.write(line, &std::mem::take(&mut note));
        }
        self.due = self.due.or(Some(0));
    }

    /// Whether `offset` is the end of a file whose last line is a preprocessor line with no line end.
    fn ends_with_open_command(&self, offset: usize) -> bool {
        offset == self.text.len()
            && self.text[self.lines.line_start(offset)..].trim_ascii_start().starts_with(b"#")
    }

    pub(super) fn finish(mut self) -> Vec<u8> {
        self.copy_to(self.text.len());
        self.output
    }

    fn copy_to(&mut self, offset: usize) {
        if offset <= self.copied {
            return;
        }
        if let Some(padding) = self.due.take() {
            self.write_number(self.lines.presumed(self.copied).line, "");
            self.output.extend(std::iter::repeat_n(b' ', padding));
        }
        self.output.extend(&self.text[self.copied..offset]);
        self.copied = offset;
    }

    /// Without the preprocessor, Fortran compilers know only the short form, and allow no comment after it.
    fn write_number(&mut self, number: usize, file: &str) {
        match self.source.dialect().preprocessed {
            true => self.write(&Line::Preprocessor(format!("#line {number}{file}")), ""),
            false => self.output.extend(format!("# {number}{file}{}", self.newline).as_bytes()),
        }
    }

    fn write(&mut self, line: &Line, note: &str) {
        let newline = self.newline;
        let marked = match line {
            Line::Code(code) if self.source.dialect().language.is_fortran() => {
                format!("{code} ! accinst{note}{newline}")
            }
            Line::Code(text) | Line::Preprocessor(text) => format!("{text} /* accinst{note} */{newline}"),
        };
        self.output.extend(marked.as_bytes());
    }
}
