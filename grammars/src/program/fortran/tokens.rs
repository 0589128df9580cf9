//! Joined Fortran text with the place of each byte, and its tokens.

use crate::fortran::classify::closing_bracket;
use crate::fortran::joining::{EXPANDED, Placed};
use crate::program::token::{Kind, Token, pair_brackets};
use crate::{Span, is_word_byte, leading_word};

#[derive(Clone, Copy)]
pub(super) struct Text<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) places: &'a [u32],
}

impl<'a> Text<'a> {
    pub(super) fn of(placed: &'a Placed) -> Text<'a> {
        Text { bytes: &placed.bytes, places: &placed.places }
    }

    pub(super) fn split_at(self, at: usize) -> (Text<'a>, Text<'a>) {
        let (bytes, places) = (self.bytes.split_at(at), self.places.split_at(at));
        (Text { bytes: bytes.0, places: places.0 }, Text { bytes: bytes.1, places: places.1 })
    }

    pub(super) fn after(self, keyword: &str) -> Option<Text<'a>> {
        self.bytes.starts_with(keyword.as_bytes()).then(|| self.split_at(keyword.len()).1)
    }

    pub(super) fn after_digits(self) -> Text<'a> {
        self.split_at(self.bytes.iter().take_while(|byte| byte.is_ascii_digit()).count()).1
    }

    /// What is in the brackets that it starts with, and what follows them.
    pub(super) fn brackets(self) -> Option<(Text<'a>, Text<'a>)> {
        let inside = self.after("(")?;
        let (closed, rest) = inside.split_at(closing_bracket(inside.bytes));
        closed.bytes.ends_with(b")").then(|| (closed.split_at(closed.bytes.len() - 1).0, rest))
    }

    pub(super) fn span(self) -> Span {
        let offset = |place: Option<&u32>| place.map_or(0, |place| (place & !EXPANDED) as usize);
        let start = offset(self.places.first());
        start..start.max(offset(self.places.last()) + usize::from(!self.places.is_empty()))
    }

    pub(super) fn tokens(self) -> Vec<Token> {
        let mut tokens = Vec::with_capacity(self.bytes.len() / 2 + 2);
        let mut rest = self;
        while let Some(&first) = rest.bytes.first() {
            let (kind, length) = match rest.bytes {
                [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(rest.bytes)),
                [b'"' | b'\'', ..] => (Kind::Text, self.quoted_length(rest.bytes)),
                [b'.', ..] => (Kind::Operator, dotted_length(rest.bytes).unwrap_or(1)),
                [b'*', b'*', ..]
                | [b'/', b'/', ..]
                | [b'=' | b'/' | b'<' | b'>', b'=', ..]
                | [b'=', b'>', ..] => (Kind::Operator, 2),
                [b'&', b'&', ..] | [b'|', b'|', ..] => (Kind::Operator, 2),
                _ if is_word_byte(first) => (Kind::Word, leading_word(rest.bytes).len()),
                _ => (Kind::Operator, 1),
            };
            let own;
            (own, rest) = rest.split_at(length);
            if !first.is_ascii_whitespace() {
                let mut token = Token::new(kind, own.bytes, own.span(), own.places[0] & EXPANDED != 0);
                token.text.make_ascii_lowercase();
                tokens.push(token);
            }
        }
        pair_brackets(&mut tokens);
        tokens
    }

    /// Code has only the opening quote of each constant, while a directive, which starts with a blank, has all of it.
    fn quoted_length(self, text: &[u8]) -> usize {
        let closer =
            text[1..].iter().position(|&byte| byte == text[0]).filter(|_| self.bytes.contains(&b' '));
        closer.map_or_else(|| text.iter().take_while(|&&byte| byte == text[0]).count(), |at| at + 2)
    }
}

/// The length of an operator such as `.and.`.
fn dotted_length(text: &[u8]) -> Option<usize> {
    let letters = text[1..].iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    (letters > 0 && text.get(letters + 1) == Some(&b'.')).then_some(letters + 2)
}

fn number_length(text: &[u8]) -> usize {
    let goes_on = |at: usize| match text[at] {
        b'.' => dotted_length(&text[at..]).is_none(),
        b'+' | b'-' => matches!(text[at - 1], b'e' | b'd' | b'E' | b'D') && !text[..at].contains(&b'_'),
        byte => is_word_byte(byte),
    };
    (1..text.len()).find(|&at| !goes_on(at)).unwrap_or(text.len())
}
