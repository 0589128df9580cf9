//! The tokens that both languages' parsers read.

use super::Name;
use crate::{Model, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    Number,
    Text,
    Operator,
    /// An index into the file's [`DirectiveTokens`].
    Directive(u32),
    Include,
}

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub(super) kind: Kind,
    pub(super) text: Name,
    /// All the tokens that one macro call gives have its whole span.
    pub(super) span: Span,
    pub(super) is_expanded: bool,
    /// For an opening bracket, how many tokens ahead it is closed, or 0 if it never is.
    pub(super) reach: u32,
}

/// A directive before it is parsed, which needs the scope that it stands in.
pub(super) struct DirectiveTokens {
    pub(super) model: Model,
    /// Its sentinel, or all of it if it is expanded.
    pub(super) start: Span,
    pub(super) tokens: Vec<Token>,
    pub(super) is_expanded: bool,
    pub(super) cut_off_by: Option<Span>,
}

impl Token {
    pub(super) fn new(kind: Kind, text: &[u8], span: Span, is_expanded: bool) -> Token {
        let text =
            if kind == Kind::Text { Name::default() } else { Name::new(String::from_utf8_lossy(text)) };
        Token { kind, text, span, is_expanded, reach: 0 }
    }

    pub(super) fn opens(&self) -> bool {
        matches!(self.text.as_bytes(), b"(" | b"[" | b"{")
    }
}

/// Pairs the brackets of one statement or directive, and returns whether they all have partners.
pub(super) fn pair_brackets(tokens: &mut [Token]) -> bool {
    let mut open: Vec<usize> = Vec::new();
    let mut is_balanced = true;
    for at in 0..tokens.len() {
        let opener = match tokens[at].text.as_bytes() {
            b"(" | b"[" | b"{" => {
                open.push(at);
                continue;
            }
            b")" => "(",
            b"]" => "[",
            b"}" => "{",
            _ => continue,
        };
        match open.iter().rev().take(8).position(|&it| tokens[it].text == opener) {
            Some(skipped) => {
                is_balanced &= skipped == 0;
                let partner = open[open.len() - 1 - skipped];
                open.truncate(open.len() - 1 - skipped);
                tokens[partner].reach = (at - partner) as u32;
            }
            None => is_balanced = false,
        }
    }
    is_balanced && open.is_empty()
}

/// The indices of the tokens outside brackets. An opening bracket counts, and stands for its group.
pub(super) fn top_level(tokens: &[Token]) -> impl Iterator<Item = usize> {
    let next = |&at: &usize| Some(at + 1 + tokens[at].reach as usize).filter(|&next| next < tokens.len());
    std::iter::successors((!tokens.is_empty()).then_some(0), next)
}

/// The parts between the separators outside brackets.
pub(super) fn split<'a>(tokens: &'a [Token], separator: &'a str) -> impl Iterator<Item = &'a [Token]> {
    let cuts = top_level(tokens).filter(move |&at| tokens[at].text == separator).chain([tokens.len()]);
    cuts.scan(0, |start, end| Some(&tokens[std::mem::replace(start, end + 1)..end]))
}

pub(super) fn span_of(tokens: &[Token]) -> Option<Span> {
    let (first, last) = (tokens.first()?, tokens.last()?);
    Some(first.span.start..last.span.end.max(first.span.start))
}
