//! One precedence parser for the expressions of C, C++ and Fortran. Each language has its own operands.

use super::cursor::Cursor;
use super::token::{Kind, Token, span_of, split, top_level};
use super::{Expr, ExprKind, Operator};

const COMMA: u8 = 1;
const ASSIGNMENT: u8 = 2;
const CONDITIONAL: u8 = 3;
pub(super) const COMPARISON: u8 = 9;
pub(super) const PRODUCT: u8 = 13;
pub(super) const PREFIX: u8 = 15;

/// A longer run of operators is kept as a flat list, so that no tree is deep.
const LONGEST_CHAIN: usize = 60;

fn binary(text: &str, is_fortran: bool) -> Option<(Operator, u8)> {
    use Operator::*;
    Some(match text {
        "," if !is_fortran => (Comma, COMMA),
        ".eqv." => (Equivalent, 3),
        ".neqv." | ".xor." => (NotEquivalent, 3),
        "||" | ".or." => (Or, 4),
        "or" if !is_fortran => (Or, 4),
        "&&" | ".and." => (And, 5),
        "and" if !is_fortran => (And, 5),
        "|" => (BitOr, 6),
        "^" => (BitXor, 7),
        "&" if !is_fortran => (BitAnd, 8),
        "==" | ".eq." => (Equal, COMPARISON),
        "!=" | ".ne." => (NotEqual, COMPARISON),
        "/=" if is_fortran => (NotEqual, COMPARISON),
        "<" | ".lt." => (Less, 10),
        "<=" | ".le." => (LessOrEqual, 10),
        ">" | ".gt." => (Greater, 10),
        ">=" | ".ge." => (GreaterOrEqual, 10),
        "<<" => (ShiftLeft, 11),
        ">>" => (ShiftRight, 11),
        "//" => (Other, 11),
        "+" => (Add, 12),
        "-" => (Subtract, 12),
        "*" => (Multiply, PRODUCT),
        "/" => (Divide, PRODUCT),
        "%" if !is_fortran => (Remainder, PRODUCT),
        "**" => (Power, 14),
        ".true." | ".false." | ".not." => return None,
        _ if is_fortran && text.len() > 2 && text.starts_with('.') && text.ends_with('.') => (Other, 2),
        _ => return None,
    })
}

impl Cursor<'_, '_, '_> {
    pub(super) fn expression(&mut self) -> Option<Expr> {
        self.binding(COMMA)
    }

    /// An expression whose operators all bind at least as tightly as `least`.
    pub(super) fn binding(&mut self, least: u8) -> Option<Expr> {
        self.builder.descend().then(|| {
            let expr = self.operators(least);
            self.builder.ascend();
            expr
        })?
    }

    fn operators(&mut self, least: u8) -> Option<Expr> {
        let (start, is_fortran) = (self.at, self.builder.language.is_fortran());
        let mut left = if is_fortran { self.fortran_operand()? } else { self.c_operand()? };
        for length in 1.. {
            let text = self.peek(0);
            let compound = || binary(text.strip_suffix('=')?, false).map(|(operator, _)| operator);
            let kind = match binary(text, is_fortran) {
                Some((_, precedence)) if precedence < least => break,
                Some((operator, precedence)) => {
                    self.at += 1;
                    let right = self.binding(precedence + u8::from(operator != Operator::Power))?;
                    if length % LONGEST_CHAIN == 0 {
                        ExprKind::List(flattened(left).into_iter().chain([right]).collect())
                    } else {
                        ExprKind::Binary(operator, Box::new(left), Box::new(right))
                    }
                }
                None if text == "?" && least <= CONDITIONAL => {
                    self.at += 1;
                    let then = self.expression().filter(|_| self.eat(":"))?;
                    ExprKind::Conditional(Box::new([left, then, self.binding(ASSIGNMENT)?]))
                }
                None if !is_fortran && least <= ASSIGNMENT && (text == "=" || compound().is_some()) => {
                    self.at += 1;
                    ExprKind::Assign(compound(), Box::new(left), Box::new(self.binding(ASSIGNMENT)?))
                }
                None => break,
            };
            left = Expr { kind, span: self.span_from(start) };
        }
        Some(left)
    }

    pub(super) fn unary(&mut self, operator: Operator, least: u8) -> Option<Expr> {
        let start = self.at;
        self.at += 1;
        let operand = Box::new(self.binding(least)?);
        Some(Expr { kind: ExprKind::Unary(operator, operand), span: self.span_from(start) })
    }

    /// The items between commas. One that is not understood is `Unknown`.
    pub(super) fn list(&mut self, tokens: &[Token]) -> Vec<Expr> {
        split(tokens, ",").filter(|item| !item.is_empty()).map(|item| self.argument(item)).collect()
    }

    /// An expression, an array section, or in Fortran either after a keyword.
    pub(super) fn argument(&mut self, tokens: &[Token]) -> Expr {
        let span = span_of(tokens).unwrap_or_default();
        let has = |text: &str| top_level(tokens).any(|at| tokens[at].text == text);
        let kind = match tokens {
            [keyword, equals, value @ ..]
                if self.builder.language.is_fortran() && keyword.kind == Kind::Word && equals.text == "=" =>
            {
                let value = if value.get(1).is_some_and(|it| it.text == "=") {
                    self.builder.unknown(value)
                } else {
                    self.argument(value)
                };
                ExprKind::Keyword(keyword.text.clone(), Box::new(value))
            }
            [star] if star.text == "*" => ExprKind::Literal,
            [_, ..] if has(":") && !has("?") => {
                let parts = split(tokens, ":")
                    .filter(|part| !matches!(part, [] | [_] if part.iter().all(|it| it.text == "*")));
                ExprKind::Section(parts.map(|part| self.builder.expression(part)).collect())
            }
            _ => return self.builder.expression(tokens),
        };
        Expr { kind, span }
    }
}

/// The operands of a chain of operators.
fn flattened(mut chain: Expr) -> Vec<Expr> {
    let mut operands = Vec::new();
    loop {
        match chain.kind {
            ExprKind::Binary(_, left, right) => {
                operands.push(*right);
                chain = *left;
            }
            ExprKind::List(mut earlier) => {
                earlier.extend(operands.into_iter().rev());
                return earlier;
            }
            _ => return std::iter::once(chain).chain(operands.into_iter().rev()).collect(),
        }
    }
}

/// An integer or a real literal, in either language.
pub(super) fn number(text: &str, is_fortran: bool) -> ExprKind {
    let integer = match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        _ if is_fortran => text.split('_').next().and_then(|digits| digits.parse().ok()),
        Some(hex) => i64::from_str_radix(hex.trim_end_matches(['u', 'U', 'l', 'L']), 16).ok(),
        None => {
            let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
            i64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok()
        }
    };
    match integer {
        Some(value) => ExprKind::Integer(value),
        None if text.contains(['.', 'e', 'E', 'd']) && !text.contains(['x', 'X']) => {
            ExprKind::Real(text.into())
        }
        None => ExprKind::Literal,
    }
}
