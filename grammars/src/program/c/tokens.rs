//! The tokens of one configuration, with all known macros expanded.

use crate::c::{Lexeme, Lexer, attribute_directives, bracketed_length, joined};
use crate::preprocessor::{Configuration, Expander, unescape};
use crate::program::readings::Context;
use crate::program::token::{DirectiveTokens, Kind, Token, pair_brackets};
use crate::{Model, Span, leading_word};

const OPERATORS: &[&str] = &[
    "<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=", "*=",
    "/=", "%=", "&=", "|=", "^=", "::",
];

struct Reader<'a> {
    context: &'a Context<'a>,
    configuration: &'a Configuration<'a>,
    directives: Vec<DirectiveTokens>,
    is_in_directive: bool,
}

/// Where some text stands in the file.
#[derive(Clone, Copy)]
enum Origin<'a> {
    /// It is the file's own, from this offset.
    File(usize),
    /// It is the expansion of this text, with its macros expanded or not yet.
    Expansion(&'a Span, bool),
}

impl Origin<'_> {
    fn place(self, span: Span) -> Span {
        match self {
            Origin::File(offset) => offset + span.start..offset + span.end,
            Origin::Expansion(call, _) => call.clone(),
        }
    }
}

pub(super) fn read(context: &Context, configuration: &Configuration) -> (Vec<Token>, Vec<DirectiveTokens>) {
    let text = context.source.text();
    let lexemes: Vec<_> = Lexer::new(text).filter(|(_, span)| configuration.is_active(span.start)).collect();
    let mut reader = Reader { context, configuration, directives: Vec::new(), is_in_directive: false };
    let mut tokens = Vec::with_capacity(lexemes.len());
    reader.read(text, &lexemes, Origin::File(0), &mut tokens);
    (tokens, reader.directives)
}

/// The tokens of text that has no place in the file.
pub(super) fn plain(text: &[u8]) -> Vec<Token> {
    let (all, mut tokens) = (Lexer::inside_line(text).collect::<Vec<_>>(), Vec::new());
    let mut lexemes = &all[..];
    while !lexemes.is_empty() {
        lexemes = &lexemes[push(text, lexemes, Origin::Expansion(&(0..0), true), &mut tokens)..];
    }
    tokens
}

/// Adds the token that starts `lexemes`, and returns how many of them it takes.
fn push(text: &[u8], lexemes: &[(Lexeme, Span)], origin: Origin, tokens: &mut Vec<Token>) -> usize {
    let (lexeme, span) = &lexemes[0];
    let rest = &text[span.start..];
    let (kind, length) = match (lexeme, rest) {
        (Lexeme::Word, _) => (Kind::Word, span.len()),
        (_, [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]) => {
            let goes_on = |at: usize| {
                crate::is_word_byte(rest[at])
                    || rest[at] == b'.'
                    || matches!(rest[at - 1..=at], [b'e' | b'E' | b'p' | b'P', b'+' | b'-'])
            };
            (Kind::Number, (span.len()..rest.len()).find(|&at| !goes_on(at)).unwrap_or(rest.len()))
        }
        (Lexeme::Literal, _) => (Kind::Text, span.len()),
        (_, [_, b'<' | b'>' | b'=' | b'.' | b'+' | b'-' | b'&' | b'|' | b':', ..]) => {
            let operator = OPERATORS.iter().find(|it| rest.starts_with(it.as_bytes()));
            (Kind::Operator, operator.map_or(span.len(), |it| it.len()))
        }
        _ => (Kind::Operator, span.len()),
    };
    let spelling = match &rest[..length] {
        b"<%" => b"{",
        b"%>" => b"}",
        other => other,
    };
    let is_expanded = matches!(origin, Origin::Expansion(..));
    tokens.push(Token::new(kind, spelling, origin.place(span.start..span.start + length), is_expanded));
    lexemes.iter().take_while(|(_, next)| next.start < span.start + length).count()
}

impl Reader<'_> {
    fn expander(&self, offset: usize) -> Expander<'_> {
        Expander::new(&self.context.macros, self.configuration, offset)
    }

    fn read_text(&mut self, text: &[u8], origin: Origin, tokens: &mut Vec<Token>) {
        self.read(text, &Lexer::inside_line(text).collect::<Vec<_>>(), origin, tokens);
    }

    fn read(&mut self, text: &[u8], mut lexemes: &[(Lexeme, Span)], origin: Origin, tokens: &mut Vec<Token>) {
        while let Some((lexeme, span)) = lexemes.first() {
            let taken = match (lexeme, &text[span.clone()]) {
                (Lexeme::Command(cleaned), line) => {
                    self.command(cleaned, line, origin.place(span.clone()), tokens);
                    Some(1)
                }
                (Lexeme::Word, b"_Pragma") if !self.is_in_directive => {
                    self.pragma_operator(text, lexemes, origin, tokens)
                }
                (Lexeme::Word, _) if !matches!(origin, Origin::Expansion(_, true)) => {
                    self.macro_call(text, lexemes, origin, tokens)
                }
                (Lexeme::Punctuation, b"[") if !self.is_in_directive => {
                    self.attribute(text, lexemes, origin, tokens)
                }
                _ => None,
            };
            lexemes = &lexemes[taken.unwrap_or_else(|| push(text, lexemes, origin, tokens))..];
        }
    }

    fn command(&mut self, cleaned: &[u8], line: &[u8], span: Span, tokens: &mut Vec<Token>) {
        match leading_word(cleaned.trim_ascii_start()) {
            b"pragma" => {
                let after_keyword = Lexer::inside_line(line).find(|(it, _)| *it == Lexeme::Word);
                let from = after_keyword.map_or(0, |(_, keyword)| keyword.end);
                self.pragma(&line[from..], span.start, Origin::File(span.start + from), tokens);
            }
            b"include" | b"include_next" => tokens.push(Token::new(Kind::Include, b"", span, false)),
            _ => {}
        }
    }

    /// `text` starts with the sentinel, if it is a directive.
    fn pragma(&mut self, text: &[u8], start: usize, origin: Origin, tokens: &mut Vec<Token>) {
        let lexemes: Vec<_> = Lexer::inside_line(text).collect();
        let Some(((_, sentinel), rest)) = lexemes.split_first() else { return };
        let model = Model::from_sentinel(&text[sentinel.clone()]);
        let Some(model) = model.filter(|&model| self.configuration.enables(model)) else { return };
        let mut own = Vec::new();
        self.is_in_directive = true;
        self.read(text, rest, origin, &mut own);
        self.is_in_directive = false;
        pair_brackets(&mut own);
        let start = start..origin.place(sentinel.clone()).end;
        let span = start.start..own.last().map_or(0, |last| last.span.end).max(start.end);
        let is_expanded = matches!(origin, Origin::Expansion(..));
        tokens.push(Token::new(Kind::Directive(self.directives.len() as u32), b"", span, is_expanded));
        self.directives.push(DirectiveTokens { model, start, tokens: own, is_expanded, cut_off_by: None });
    }

    /// Each of these three returns how many lexemes it took.
    fn pragma_operator(
        &mut self,
        text: &[u8],
        lexemes: &[(Lexeme, Span)],
        origin: Origin,
        tokens: &mut Vec<Token>,
    ) -> Option<usize> {
        let length = 1 + bracketed_length(text, &lexemes[1..], b'(', b')')?;
        let span = origin.place(lexemes[0].1.start..lexemes[length - 1].1.end);
        let expanded = self.expander(span.start).expand(&text[lexemes[1].1.end..lexemes[length - 1].1.start]);
        match expanded.trim_ascii() {
            [b'"', literal @ .., b'"'] => {
                self.pragma(&unescape(literal), span.start, Origin::Expansion(&span, false), tokens);
            }
            _ => tokens.push(Token::new(Kind::Include, b"", span, true)),
        }
        Some(length)
    }

    fn macro_call(
        &mut self,
        text: &[u8],
        lexemes: &[(Lexeme, Span)],
        origin: Origin,
        tokens: &mut Vec<Token>,
    ) -> Option<usize> {
        let name = &text[lexemes[0].1.clone()];
        self.context.macros.is_known(name).then_some(())?;
        let expander = self.expander(origin.place(lexemes[0].1.clone()).start);
        let length = match expander.takes_arguments(name)? {
            true => 1 + bracketed_length(text, &lexemes[1..], b'(', b')')?,
            false => 1,
        };
        let expansion = expander.expand(&joined(text, &lexemes[..length]));
        let span = origin.place(lexemes[0].1.start..lexemes[length - 1].1.end);
        self.read_text(&expansion, Origin::Expansion(&span, true), tokens);
        Some(length)
    }

    fn attribute(
        &mut self,
        text: &[u8],
        lexemes: &[(Lexeme, Span)],
        origin: Origin,
        tokens: &mut Vec<Token>,
    ) -> Option<usize> {
        let (length, directives) = attribute_directives(text, lexemes)?;
        let span = origin.place(lexemes[0].1.start..lexemes[length - 1].1.end);
        for directive in directives {
            self.pragma(
                format!("omp {directive}").as_bytes(),
                span.start,
                Origin::Expansion(&span, false),
                tokens,
            );
        }
        Some(length)
    }
}
