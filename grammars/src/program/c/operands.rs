//! The operands of C and C++ expressions, with their prefixes and suffixes.

use super::names::{builtin_type, is_qualifier};
use crate::Language;
use crate::program::cursor::Cursor;
use crate::program::expression_parser::{PREFIX, number};
use crate::program::token::{Kind, Token};
use crate::program::{Expr, ExprKind, Name, Operator, SymbolKind};

/// More suffixes than this on one operand are not understood, so that no tree is deep.
const MOST_SUFFIXES: usize = 32;

impl Cursor<'_, '_, '_> {
    pub(in crate::program) fn c_operand(&mut self) -> Option<Expr> {
        let start = self.at;
        let kind = match self.peek(0) {
            "-" => return self.unary(Operator::Subtract, PREFIX),
            "+" => return self.unary(Operator::Add, PREFIX),
            "!" | "not" => return self.unary(Operator::Not, PREFIX),
            "~" => return self.unary(Operator::Other, PREFIX),
            "*" => return self.unary(Operator::Dereference, PREFIX),
            "&" => return self.unary(Operator::AddressOf, PREFIX),
            step @ ("++" | "--") => {
                self.at += 1;
                stepped(step, self.binding(PREFIX)?)
            }
            "sizeof" | "alignof" | "_Alignof" | "offsetof" => {
                self.at += 1;
                self.group("(").map(drop).or_else(|| self.binding(PREFIX).map(drop))?;
                ExprKind::Literal
            }
            "new" if self.builder.language == Language::Cpp => return self.allocation(),
            "(" if self.is_cast() => {
                self.group("(");
                ExprKind::Cast(Box::new(self.binding(PREFIX)?))
            }
            _ => return self.c_primary().and_then(|primary| self.c_suffixes(start, primary)),
        };
        Some(Expr { kind, span: self.span_from(start) })
    }

    /// `new T[n]`, as a call of `new`.
    fn allocation(&mut self) -> Option<Expr> {
        let start = self.at;
        let keyword = self.take()?;
        let function =
            Expr { kind: ExprKind::Name(self.builder.resolve(keyword)), span: keyword.span.clone() };
        while self.qualified_name().is_some() || self.eat("*") {
            self.skip_template_arguments();
        }
        let mut arguments = Vec::new();
        while let Some(inside) = self.group("[").or_else(|| self.group("(")).or_else(|| self.group("{")) {
            arguments.extend(self.list(inside));
        }
        Some(Expr { kind: ExprKind::Call(Box::new(function), arguments), span: self.span_from(start) })
    }

    fn is_cast(&self) -> bool {
        let reach = self.tokens[self.at].reach as usize;
        let Some([first, rest @ ..]) = self.tokens.get(self.at + 1..self.at + reach) else { return false };
        let operand_follows = match self.kind(reach + 1) {
            Some(Kind::Word | Kind::Number | Kind::Text) => true,
            _ => matches!(self.peek(reach + 1), "(" | "{" | "~" | "!"),
        };
        let is_plain_name =
            || rest.iter().all(|it| it.kind == Kind::Word || matches!(it.text.as_str(), "*" | "&" | "::"));
        match self.builder.kind_of(&first.text) {
            _ if first.kind != Kind::Word => false,
            _ if is_qualifier(&first.text) || matches!(first.text.as_str(), "struct" | "union" | "enum") => {
                true
            }
            kind if kind == SymbolKind::Type || builtin_type(&first.text).is_some() => rest
                .first()
                .is_none_or(|next| next.text != "(" || rest.get(1).is_some_and(|it| it.text == "*")),
            SymbolKind::Unseen if rest.last().is_some_and(|last| last.text == "*") => true,
            SymbolKind::Unseen => operand_follows && is_plain_name() && rest.iter().all(|it| it.text != "*"),
            _ => false,
        }
    }

    fn c_primary(&mut self) -> Option<Expr> {
        let start = self.at;
        let kind = match (self.kind(0)?, self.peek(0)) {
            (Kind::Number, _) => number(&self.take()?.text, false),
            (Kind::Text, _) => {
                // Words among strings are macros such as PRId64.
                while self.kind(0) == Some(Kind::Text)
                    || self.kind(0) == Some(Kind::Word) && self.kind(1) == Some(Kind::Text)
                {
                    self.at += 1;
                }
                ExprKind::Literal
            }
            (_, "true" | "false" | "NULL" | "nullptr") => self.take().map(|_| ExprKind::Literal)?,
            (_, "static_cast" | "const_cast" | "reinterpret_cast" | "dynamic_cast") => {
                self.at += 1;
                self.skip_template_arguments();
                let inside = self.group("(")?;
                ExprKind::Cast(Box::new(self.builder.expression(inside)))
            }
            (Kind::Word, _) | (_, "::") => {
                let word = self.qualified_name()?;
                if self.builder.kind_of(&word.text) != SymbolKind::Variable {
                    self.skip_template_arguments_of_call();
                }
                if builtin_type(&word.text).is_some() {
                    let inside = self.group("(")?;
                    ExprKind::Cast(Box::new(self.builder.expression(inside)))
                } else {
                    ExprKind::Name(self.builder.resolve(&word))
                }
            }
            (_, "(") => {
                let inside = self.group("(")?;
                self.builder.expression(inside).kind
            }
            (_, "{") => {
                let inside = self.group("{").filter(|it| !it.iter().any(|token| token.text == ";"))?;
                ExprKind::List(self.list(inside))
            }
            (_, "[") => {
                self.group("[")?;
                while self.group("{").is_none() {
                    self.group("(").map(drop).or_else(|| self.take().map(drop))?;
                }
                self.builder.unknown(&self.tokens[start..self.at.min(self.tokens.len())]).kind
            }
            _ => return None,
        };
        Some(Expr { kind, span: self.span_from(start) })
    }

    fn c_suffixes(&mut self, start: usize, mut operand: Expr) -> Option<Expr> {
        for _ in 0..MOST_SUFFIXES {
            let kind = match self.peek(0) {
                "[" => {
                    let inside = self.group("[")?;
                    ExprKind::Index(Box::new(operand), vec![self.argument(inside)])
                }
                "(" => {
                    let inside = self.group("(")?;
                    ExprKind::Call(Box::new(operand), self.list(inside))
                }
                access @ ("." | "->") => {
                    self.at += 1;
                    if access == "->" {
                        let span = operand.span.clone();
                        operand =
                            Expr { kind: ExprKind::Unary(Operator::Dereference, Box::new(operand)), span };
                    }
                    let member = self.word()?.text.clone();
                    self.skip_template_arguments_of_call();
                    ExprKind::Member(Box::new(operand), member)
                }
                step @ ("++" | "--") => {
                    self.at += 1;
                    stepped(step, operand)
                }
                _ => return Some(operand),
            };
            operand = Expr { kind, span: self.span_from(start) };
        }
        None
    }

    /// `a::b<T>::c` as one word.
    pub(super) fn qualified_name(&mut self) -> Option<Token> {
        let start = self.at;
        let mut text = Name::default();
        loop {
            if self.peek(0) == "::" && self.kind(1) == Some(Kind::Word) {
                self.at += 1;
                text.push_str("::");
            }
            let word = self.word()?;
            text.push_str(&word.text);
            let after_word = self.at;
            if self.peek(0) == "<" && self.builder.kind_of(&word.text) != SymbolKind::Variable {
                self.skip_template_arguments();
            }
            if self.peek(0) != "::" || self.kind(1) != Some(Kind::Word) {
                self.at = after_word;
                return Some(Token { text, span: self.span_from(start), ..word.clone() });
            }
        }
    }

    fn skip_template_arguments_of_call(&mut self) {
        let start = self.at;
        if self.skip_template_arguments() && self.peek(0) != "(" {
            self.at = start;
        }
    }

    /// Steps over `<...>` if that is what stands here.
    pub(super) fn skip_template_arguments(&mut self) -> bool {
        if self.builder.language != Language::Cpp || self.peek(0) != "<" {
            return false;
        }
        let (mut depth, mut at) = (0, self.at);
        while let Some(token) = self.tokens.get(at).filter(|_| at < self.at + 200) {
            match token.text.as_str() {
                "<" => depth += 1,
                ">" => depth -= 1,
                ">>" => depth -= 2,
                ";" | "{" | "||" | "?" | ")" => return false,
                "&&" if self.tokens.get(at + 1).is_some_and(|next| next.kind != Kind::Operator) => {
                    return false;
                }
                _ => {}
            }
            at += 1 + token.reach as usize;
            if depth <= 0 {
                self.at = at;
                return true;
            }
        }
        false
    }
}

fn stepped(step: &str, target: Expr) -> ExprKind {
    let one = Expr { kind: ExprKind::Integer(1), span: target.span.clone() };
    let operator = if step == "++" { Operator::Add } else { Operator::Subtract };
    ExprKind::Assign(Some(operator), Box::new(target), Box::new(one))
}
