//! A place in a list of tokens, with the scopes that give its names their meaning.

use super::builder::Builder;
use super::token::{Kind, Token, span_of};
use super::{Expr, ExprKind};
use crate::Span;

/// Nesting beyond this is not understood, which bounds the recursion of the parsers and of every walk.
const DEEPEST: usize = 100;

pub(super) struct Cursor<'a, 'c, 'b> {
    pub(super) builder: &'c mut Builder<'b>,
    pub(super) tokens: &'a [Token],
    pub(super) at: usize,
}

impl<'b> Builder<'b> {
    pub(super) fn cursor<'a>(&mut self, tokens: &'a [Token]) -> Cursor<'a, '_, 'b> {
        Cursor { builder: self, tokens, at: 0 }
    }

    /// Goes one level deeper, if the limit allows. [`Builder::ascend`] must follow if it does.
    pub(super) fn descend(&mut self) -> bool {
        self.depth < DEEPEST && {
            self.depth += 1;
            true
        }
    }

    pub(super) fn ascend(&mut self) {
        self.depth -= 1;
    }

    /// The expression that is all of `tokens`, or else an unknown one.
    pub(super) fn expression(&mut self, tokens: &[Token]) -> Expr {
        let functions = self.functions.len();
        let mut cursor = self.cursor(tokens);
        cursor.expression().filter(|_| cursor.is_done()).unwrap_or_else(|| {
            self.functions.truncate(functions);
            self.unknown(tokens)
        })
    }

    pub(super) fn unknown(&mut self, tokens: &[Token]) -> Expr {
        if !self.language.is_fortran() {
            self.functions_among(tokens);
        }
        self.mentions(tokens)
    }

    pub(super) fn mentions(&mut self, tokens: &[Token]) -> Expr {
        let is_member = |at: usize| at > 0 && matches!(tokens[at - 1].text.as_str(), "." | "->" | "::");
        let words = tokens.iter().enumerate().filter(|&(at, it)| it.kind == Kind::Word && !is_member(at));
        let names = words
            .map(|(_, word)| Expr { kind: ExprKind::Name(self.resolve(word)), span: word.span.clone() })
            .collect();
        Expr { kind: ExprKind::Unknown(names), span: span_of(tokens).unwrap_or_default() }
    }
}

impl<'a> Cursor<'a, '_, '_> {
    pub(super) fn is_done(&self) -> bool {
        self.at >= self.tokens.len()
    }

    pub(super) fn rest(&self) -> &'a [Token] {
        &self.tokens[self.at.min(self.tokens.len())..]
    }

    /// The text of the token so many places ahead, which is empty past the end.
    pub(super) fn peek(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.at + ahead).map_or("", |token| &token.text)
    }

    pub(super) fn kind(&self, ahead: usize) -> Option<Kind> {
        self.tokens.get(self.at + ahead).map(|token| token.kind)
    }

    pub(super) fn take(&mut self) -> Option<&'a Token> {
        self.tokens.get(self.at).inspect(|_| self.at += 1)
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        self.peek(0) == text && self.take().is_some()
    }

    pub(super) fn word(&mut self) -> Option<&'a Token> {
        (self.kind(0) == Some(Kind::Word)).then(|| self.take()).flatten()
    }

    /// Steps over the brackets that `opener` starts here, and returns what is between them.
    pub(super) fn group(&mut self, opener: &str) -> Option<&'a [Token]> {
        let reach = self.tokens.get(self.at).filter(|it| it.text == opener && it.reach > 0)?.reach as usize;
        let inside = self.tokens.get(self.at + 1..self.at + reach)?;
        self.at += reach + 1;
        Some(inside)
    }

    /// From the token at `start` to the last one taken.
    pub(super) fn span_from(&self, start: usize) -> Span {
        let end = self.at.min(self.tokens.len());
        span_of(&self.tokens[start.min(end)..end]).unwrap_or_default()
    }
}
