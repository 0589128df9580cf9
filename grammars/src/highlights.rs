//! What each piece of a file is, for those who colour it. It reads every `#if` branch.

use crate::c::{Lexeme, Lexer, names};
use crate::fortran::lines::{Line, Lines, without_comment};
use crate::preprocessor::Command;
use crate::{Form, Language, Model, Source, Span, leading_word, lossy};

#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Highlight {
    Directive,
    Comment,
    Text,
    Preprocessor,
    Number,
    Keyword,
}

const FORTRAN_KEYWORDS: &str = "allocatable allocate associate block call case character common complex \
    contains continue cycle deallocate dimension do double else elseif end enddo endif exit function goto \
    if implicit integer intent interface logical module none parameter pointer precision print program read \
    real return select stop subroutine then type use where while write";

struct Highlights<'a> {
    text: &'a [u8],
    found: Vec<(Span, Highlight)>,
}

impl Source {
    /// In order, and without overlaps.
    #[doc(hidden)]
    pub fn highlights(&self) -> Vec<(Span, Highlight)> {
        let mut highlights = Highlights { text: self.text(), found: Vec::new() };
        match self.dialect().language {
            Language::Fortran(form) => highlights.fortran(form),
            Language::C | Language::Cpp => highlights.c(self.start()),
        }
        highlights.found
    }
}

impl Highlights<'_> {
    /// Leaves out the blanks around the span.
    fn add(&mut self, span: Span, highlight: Highlight) {
        let piece = &self.text[span.clone()];
        let start = span.end - piece.trim_ascii_start().len();
        self.found.extend((start < span.end).then(|| (start..start + piece.trim_ascii().len(), highlight)));
    }

    fn c(&mut self, mut done: usize) {
        for (lexeme, span) in Lexer::new(self.text) {
            // Only blanks and comments lie between tokens.
            self.add(std::mem::replace(&mut done, span.end)..span.start, Highlight::Comment);
            let highlight = match lexeme {
                Lexeme::Command(line) => match Command::parse(&line) {
                    Command::Pragma(text) if Model::from_sentinel(leading_word(&text)).is_some() => {
                        Highlight::Directive
                    }
                    _ => Highlight::Preprocessor,
                },
                Lexeme::Literal if self.text[span.start].is_ascii_digit() => Highlight::Number,
                Lexeme::Literal => Highlight::Text,
                Lexeme::Word if names::is_keyword(&lossy(&self.text[span.clone()])) => Highlight::Keyword,
                Lexeme::Word | Lexeme::Punctuation => continue,
            };
            self.add(span, highlight);
        }
        self.add(done..self.text.len(), Highlight::Comment);
    }

    fn fortran(&mut self, form: Form) {
        let mut quote = None;
        for (span, line) in Lines::new(self.text, 0..self.text.len(), form) {
            match line {
                Line::Directive { .. } => self.add(span, Highlight::Directive),
                Line::Comment => self.add(span, Highlight::Comment),
                Line::Code { content, .. } => {
                    let quote_at_start = quote;
                    let (code, is_continued) = without_comment(&self.text[content.clone()], &mut quote, form);
                    let end = content.start + code.len() + usize::from(is_continued);
                    self.fortran_code(content.start..end, quote_at_start);
                    self.add(end..span.end, Highlight::Comment);
                    quote = quote.filter(|_| is_continued);
                }
                _ => self.add(span, Highlight::Preprocessor),
            }
        }
    }

    /// `quote` is that of a character constant which goes on from the line before.
    fn fortran_code(&mut self, span: Span, mut quote: Option<u8>) {
        let mut at = span.start;
        while let rest @ [first, ..] = &self.text[at..span.end] {
            let word = leading_word(rest);
            let (length, highlight) =
                match quote.take().map(|it| (it, 0)).or(b"'\"".contains(first).then_some((*first, 1))) {
                    Some((closer, from)) => (
                        memchr::memchr(closer, &rest[from..]).map_or(rest.len(), |it| from + it + 1),
                        Some(Highlight::Text),
                    ),
                    None if first.is_ascii_digit() => (word.len(), Some(Highlight::Number)),
                    None => {
                        let is_keyword = FORTRAN_KEYWORDS
                            .split_ascii_whitespace()
                            .any(|it| word.eq_ignore_ascii_case(it.as_bytes()));
                        (word.len().max(1), is_keyword.then_some(Highlight::Keyword))
                    }
                };
            self.found.extend(highlight.map(|highlight| (at..at + length, highlight)));
            at += length;
        }
    }
}
