//! Splits C and C++ into words, literals, punctuation and preprocessor lines, and drops comments.

use bstr::ByteSlice;

use crate::source::text_start;
use crate::{Span, is_word_byte, leading_word};

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Lexeme {
    Word,
    Literal,
    Punctuation,
    /// A preprocessor line, with its text after the `#` joined and free of comments.
    Command(Vec<u8>),
}

pub(crate) struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
    at_line_start: bool,
}

impl Lexer<'_> {
    pub(crate) fn new(text: &[u8]) -> Lexer<'_> {
        Lexer { text, at: text_start(text), at_line_start: true }
    }

    /// For text that does not start a line, so that a `#` at its start is no preprocessor line.
    pub(crate) fn inside_line(text: &[u8]) -> Lexer<'_> {
        Lexer { text, at: 0, at_line_start: false }
    }

    fn command(&mut self) -> Vec<u8> {
        let mut cleaned = Vec::new();
        self.at += if self.text[self.at] == b'#' { 1 } else { 2 };
        while let rest @ [first, ..] = &self.text[self.at..] {
            if let Some(length) = splice_length(rest) {
                self.at += length;
            } else if let Some(length) = comment_length(rest) {
                cleaned.push(b' ');
                self.at += length;
            } else {
                let length = if matches!(first, b'"' | b'\'') { quoted_length(rest) } else { 1 };
                // A literal may be continued too.
                for line in rest[..length].split_inclusive(|&byte| byte == b'\n') {
                    let spliced = line.trim_ascii_end().strip_suffix(b"\\").filter(|_| line.ends_with(b"\n"));
                    cleaned.extend(spliced.unwrap_or(line));
                }
                self.at += length;
                if *first == b'\n' {
                    break;
                }
            }
        }
        cleaned
    }
}

impl Iterator for Lexer<'_> {
    type Item = (Lexeme, Span);

    fn next(&mut self) -> Option<(Lexeme, Span)> {
        loop {
            let start = self.at;
            let rest = &self.text[start..];
            let first = *rest.first()?;
            if first.is_ascii_whitespace() || first == 0x0b {
                self.at_line_start |= first == b'\n';
                self.at += 1;
                continue;
            }
            if let Some(length) = splice_length(rest).or_else(|| comment_length(rest)) {
                self.at += length;
                continue;
            }
            if self.at_line_start && (first == b'#' || rest.starts_with(b"%:")) {
                return Some((Lexeme::Command(self.command()), start..self.at));
            }
            let (lexeme, length) = match first {
                b'"' | b'\'' => (Lexeme::Literal, quoted_length(rest)),
                b'0'..=b'9' => (Lexeme::Literal, number_length(rest)),
                _ if is_word_byte(first) => match raw_string_length(rest) {
                    Some(length) => (Lexeme::Literal, length),
                    None => (Lexeme::Word, leading_word(rest).len()),
                },
                _ => (
                    Lexeme::Punctuation,
                    if rest.starts_with(b"<%") || rest.starts_with(b"%>") { 2 } else { 1 },
                ),
            };
            self.at_line_start = false;
            self.at += length;
            return Some((lexeme, start..self.at));
        }
    }
}

/// The length of a backslash and the line end after it. Compilers allow blanks between the two.
fn splice_length(text: &[u8]) -> Option<usize> {
    let blanks = text.strip_prefix(b"\\")?.find_not_byteset(b" \t\r")?;
    (text[blanks + 1] == b'\n').then_some(blanks + 2)
}

fn comment_length(text: &[u8]) -> Option<usize> {
    match text {
        [b'/', b'*', rest @ ..] => Some(rest.find("*/").map_or(text.len(), |end| end + 4)),
        [b'/', b'/', ..] => {
            let mut line_ends = memchr::memchr_iter(b'\n', text);
            let is_spliced =
                |end: usize| text[..end].trim_end_with(|it| " \t\r".contains(it)).ends_with(b"\\");
            Some(line_ends.find(|&end| !is_spliced(end)).unwrap_or(text.len()))
        }
        _ => None,
    }
}

/// A quote that is never closed, as in prose under `#if 0`, reaches to the end of its line.
pub(crate) fn quoted_length(text: &[u8]) -> usize {
    let mut at = 1;
    while let Some(&byte) = text.get(at) {
        match byte {
            b'\n' => return at,
            b'\\' => at += splice_length(&text[at..]).unwrap_or(2),
            _ if byte == text[0] => return at + 1,
            _ => at += 1,
        }
    }
    text.len()
}

fn number_length(text: &[u8]) -> usize {
    let continues = |at: usize| match text[at] {
        b'\'' => text.get(at + 1).is_some_and(u8::is_ascii_hexdigit),
        byte => is_word_byte(byte) || byte == b'.',
    };
    (1..text.len()).find(|&at| !continues(at)).unwrap_or(text.len())
}

fn raw_string_length(text: &[u8]) -> Option<usize> {
    let prefix = leading_word(text);
    if !matches!(prefix, b"R" | b"LR" | b"uR" | b"UR" | b"u8R") {
        return None;
    }
    let rest = text[prefix.len()..].strip_prefix(b"\"")?;
    let delimiter = &rest[..rest[..rest.len().min(17)].find_byte(b'(')?];
    let closer = [b")", delimiter, b"\""].concat();
    Some(rest.find(&closer).map_or(text.len(), |at| prefix.len() + 1 + at + closer.len()))
}
