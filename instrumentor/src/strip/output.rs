//! The user's text as it is put together again, with the lines that were cut in two.

use bstr::ByteSlice;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Join {
    /// How many bytes were added before the cut.
    pub(super) added: usize,
    /// How many blanks were added after it.
    pub(super) padding: usize,
}

pub(super) struct Output {
    text: Vec<u8>,
    is_fortran: bool,
    /// The line end that was taken off a cut line, and how it was cut.
    cut: Option<(Vec<u8>, Join)>,
}

impl Output {
    pub(super) fn new(is_fortran: bool) -> Output {
        Output { text: Vec::new(), is_fortran, cut: None }
    }

    /// Takes the last line's end off, and the word that completed it. Returns false if the line no longer
    /// ends so.
    #[must_use]
    pub(super) fn reopen_line(&mut self, join: Join) -> bool {
        let completions = [&b""[..], b"then", b"continue"];
        let Some(completion) = completions.into_iter().find(|it| it.len() == join.added) else {
            return false;
        };
        let Some(line) = self.text.strip_suffix(b"\n") else { return false };
        let line = line.strip_suffix(b"\r").filter(|_| self.has_crlf()).unwrap_or(line);
        let line_end = self.text[line.len()..].to_vec();
        let code = if completion.is_empty() { line } else { line.trim_ascii_end() };
        let Some(kept) = code.len().checked_sub(completion.len()) else { return false };
        if !code[kept..].eq_ignore_ascii_case(completion) || (!completion.is_empty() && self.hides_rest(kept))
        {
            return false;
        }
        self.text.truncate(kept);
        self.cut = Some((line_end, join));
        true
    }

    fn has_crlf(&self) -> bool {
        self.text.lines_with_terminator().next().is_some_and(|line| line.ends_with(b"\r\n"))
    }

    /// Whether code that is put at this offset would be part of a comment or of a preprocessor line.
    fn hides_rest(&self, end: usize) -> bool {
        let line = &self.text[self.text[..end].rfind_byte(b'\n').map_or(0, |at| at + 1)..end];
        let (opener, quotes): (&str, &[u8]) = if self.is_fortran { ("!", b"'\"") } else { ("//", b"\"") };
        let is_outside_strings = |&at: &usize| {
            quotes.iter().all(|&quote| line[..at].find_iter(&[quote]).count().is_multiple_of(2))
        };
        let is_sentinel = |&at: &usize| {
            self.is_fortran && line[..at].trim_ascii().is_empty() && line[at..].starts_with(b"!$")
        };
        line.trim_ascii_start().starts_with(b"#")
            || line.find_iter(opener).filter(is_outside_strings).any(|at| !is_sentinel(&at))
    }

    /// Adds a line of the user's. After an edit at a cut, the two parts stay apart if joining them could
    /// change either.
    pub(super) fn push(&mut self, mut line: &[u8]) {
        if let Some((line_end, Join { added, padding })) = self.cut.take() {
            let has_separator = self.text.trim_ascii_end().ends_with(b";")
                || matches!(line.trim_ascii_start().first(), Some(b';' | b'!'));
            let lacks_separator = self.is_fortran && added == 0 && !has_separator;
            let is_command = line.trim_ascii_start().starts_with(b"#");
            let must_stay_apart = is_command || self.hides_rest(self.text.len()) || lacks_separator;
            if !line.trim_ascii().is_empty() && must_stay_apart {
                self.text.extend(line_end);
            } else {
                line = &line[line.iter().take(padding).take_while(|&&byte| byte == b' ').count()..];
            }
        }
        self.text.extend(line);
    }

    pub(super) fn finish(self) -> Vec<u8> {
        self.text
    }
}
