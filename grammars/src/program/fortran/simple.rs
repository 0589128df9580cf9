//! The statements that open no block.

use bstr::ByteSlice;

use super::Parser;
use super::rows::is_assignment;
use super::tokens::Text;
use crate::leading_word;
use crate::program::token::{Kind, Token, top_level};
use crate::program::{Arm, Expr, ExprKind, Jump, Loop, Name, Statement, StatementKind, SymbolKind};

const FILE_STATEMENTS: &[&str] =
    &["open(", "close(", "inquire(", "rewind", "backspace", "endfile", "flush", "wait("];

impl Parser<'_> {
    pub(super) fn expression(&mut self, text: Text) -> Expr {
        self.builder.expression(&text.tokens())
    }

    pub(super) fn list(&mut self, text: Text) -> Vec<Expr> {
        self.builder.cursor(&[]).list(&text.tokens())
    }

    pub(super) fn assignment(&mut self, text: Text) -> StatementKind {
        let tokens = text.tokens();
        let mut cursor = self.builder.cursor(&tokens);
        let parts =
            cursor.designator().zip(cursor.take()).map(|(target, sign)| (target, sign, cursor.rest()));
        let kind = match parts {
            // A statement function is defined, not run.
            Some((Expr { kind: ExprKind::Call(..), .. }, ..)) => return StatementKind::Empty,
            Some((target, sign, value)) if matches!(sign.text.as_str(), "=" | "=>") => {
                let (target, value) = (Box::new(target), Box::new(self.builder.expression(value)));
                if sign.text == "=" {
                    ExprKind::Assign(None, target, value)
                } else {
                    ExprKind::Associate(target, value)
                }
            }
            _ => self.builder.unknown(&tokens).kind,
        };
        StatementKind::Expression(Expr { kind, span: text.span() })
    }

    /// An executable statement that is no assignment, or `None` if it is none that is known.
    pub(super) fn action(&mut self, text: Text) -> Option<StatementKind> {
        let in_brackets = |keyword: &str| text.after(keyword).and_then(Text::brackets);
        let name_after = |keyword: &str| {
            let name =
                text.after(keyword).map(|rest| rest.bytes).filter(|&rest| leading_word(rest) == rest)?;
            Some((!name.is_empty()).then(|| Name::from_utf8_lossy(name)))
        };
        Some(match text.bytes {
            b"continue" => StatementKind::Empty,
            [b'c', b'a', b'l', b'l', ..] => StatementKind::Expression(self.call(text.split_at(4).1)),
            [b'i', b'f', b'(', ..] | [b'w', b'h', b'e', b'r', b'e', b'(', ..] => {
                let (condition, rest) = in_brackets("if").or(in_brackets("where"))?;
                let condition = self.expression(condition);
                if rest.bytes.first().is_some_and(u8::is_ascii_digit) {
                    return Some(StatementKind::Jump(Jump::GoTo(labels(&rest.tokens()), Some(condition))));
                }
                StatementKind::If(None, vec![Arm { condition: Some(condition), body: self.guarded(rest) }])
            }
            [b'f', b'o', b'r', b'a', b'l', b'l', ..] => {
                let (control, rest) = in_brackets("forall")?;
                let header = self.concurrent(control, true);
                StatementKind::Loop(Box::new(Loop {
                    header,
                    header_span: control.span(),
                    name: None,
                    body: self.guarded(rest),
                }))
            }
            [b'g', b'o', b't', b'o', ..] => {
                let rest = text.split_at(4).1;
                let (targets, chooser) =
                    rest.brackets().map_or((rest, None), |(list, chooser)| (list, Some(chooser)));
                let chooser = chooser.map(|it| self.expression(it.after(",").unwrap_or(it)));
                StatementKind::Jump(Jump::GoTo(labels(&targets.tokens()), chooser))
            }
            _ if text.bytes.starts_with(b"return") => StatementKind::Jump(Jump::Return(None)),
            _ if text.bytes.starts_with(b"stop") || text.bytes.starts_with(b"errorstop") => {
                StatementKind::Jump(Jump::Stop)
            }
            _ => name_after("exit")
                .map(Jump::Break)
                .or(name_after("cycle").map(Jump::Continue))
                .map(StatementKind::Jump)
                .or_else(|| {
                    in_brackets("allocate").map(|(list, _)| StatementKind::Allocate(self.objects(list)))
                })
                .or_else(|| {
                    in_brackets("deallocate").map(|(list, _)| StatementKind::Free(self.objects(list)))
                })
                .or_else(|| in_brackets("nullify").map(|(list, _)| self.nullify(list)))
                .or_else(|| self.transfer(text))?,
        })
    }

    /// The statement after the brackets of a one-line IF, WHERE or FORALL.
    fn guarded(&mut self, text: Text) -> Vec<Statement> {
        let known = match self.builder.descend() {
            false => None,
            true => {
                let kind =
                    if is_assignment(text.bytes) { Some(self.assignment(text)) } else { self.action(text) };
                self.builder.ascend();
                kind
            }
        };
        let kind = known.unwrap_or_else(|| StatementKind::Expression(self.builder.unknown(&text.tokens())));
        vec![Statement { kind, span: text.span() }]
    }

    fn objects(&mut self, list: Text) -> Vec<Expr> {
        let after_type = list.bytes.find("::").map_or(0, |at| at + 2);
        self.list(list.split_at(after_type).1)
    }

    fn nullify(&mut self, list: Text) -> StatementKind {
        let nothing = || Box::new(Expr { kind: ExprKind::Literal, span: list.span() });
        let associate = |pointer: Expr| Expr {
            span: pointer.span.clone(),
            kind: ExprKind::Associate(Box::new(pointer), nothing()),
        };
        StatementKind::Expression(Expr {
            kind: ExprKind::List(self.list(list).into_iter().map(associate).collect()),
            span: list.span(),
        })
    }

    fn call(&mut self, text: Text) -> Expr {
        let tokens = text.tokens();
        let last = top_level(&tokens).last().filter(|&at| tokens[at].text == "(" && tokens[at].reach > 0);
        let (callee, arguments) =
            last.map_or((&tokens[..], &[][..]), |at| (&tokens[..at], &tokens[at + 1..tokens.len() - 1]));
        let callee = self.builder.expression(callee);
        if let Some(id) = callee.symbol() {
            self.builder.symbol(id).kind = SymbolKind::Procedure;
        }
        Expr {
            kind: ExprKind::Call(Box::new(callee), self.builder.cursor(&[]).list(arguments)),
            span: text.span(),
        }
    }

    fn transfer(&mut self, text: Text) -> Option<StatementKind> {
        let is_input = text.bytes.starts_with(b"read");
        let rest = text.after("read").or(text.after("write")).or(text.after("print"));
        let rest = rest.or_else(|| {
            FILE_STATEMENTS
                .iter()
                .find(|it| text.after(it).is_some())
                .and_then(|it| text.after(it.trim_end_matches('(')))
        })?;
        let (control, items) = match rest.brackets() {
            Some((control, items)) => (self.list(control), self.list(items)),
            None => {
                let mut all = self.list(rest);
                let items = all.split_off(all.len().min(1));
                (all, items)
            }
        };
        Some(StatementKind::Transfer { control, items, is_input })
    }
}

fn labels(tokens: &[Token]) -> Vec<Name> {
    tokens
        .iter()
        .filter(|it| it.kind == Kind::Number)
        .map(|it| it.text.trim_start_matches('0').into())
        .collect()
}
