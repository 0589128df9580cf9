//! What the expressions of all three languages have in common, in code and in the arguments of directives.

use super::builder::Builder;
use super::directive_parser::{between_colons, tokens_in};
use super::{Expr, ExprKind, Operator};
use crate::syntax::{Grammar, Mask, Node};
use crate::text::Placed;
use crate::{Span, is_word_byte};

/// A longer run of operators is kept as a flat list, so that no tree is deep.
const LONGEST_CHAIN: usize = 60;

fn binary_operator(text: &[u8]) -> Operator {
    use Operator::*;
    match text {
        b"+" => Add,
        b"-" => Subtract,
        b"*" => Multiply,
        b"/" => Divide,
        b"%" => Remainder,
        b"**" => Power,
        b"<<" => ShiftLeft,
        b">>" => ShiftRight,
        b"<" | b".lt." => Less,
        b"<=" | b".le." => LessOrEqual,
        b">" | b".gt." => Greater,
        b">=" | b".ge." => GreaterOrEqual,
        b"==" | b".eq." => Equal,
        b"!=" | b"/=" | b".ne." => NotEqual,
        b"&" => BitAnd,
        b"|" => BitOr,
        b"^" => BitXor,
        b"&&" | b"and" | b".and." => And,
        b"||" | b"or" | b".or." => Or,
        b".eqv." => Equivalent,
        b".neqv." | b".xor." => NotEquivalent,
        _ => Other,
    }
}

/// The operator of a node that has one, such as the `+` of `a + b` or of `a += b`.
pub(super) fn operator_of(node: Node, suffix: &[u8]) -> Operator {
    let text = node.field("operator").map(|it| it.bytes().to_ascii_lowercase()).unwrap_or_default();
    binary_operator(text.strip_suffix(suffix).unwrap_or(&text))
}

impl Builder<'_> {
    /// The expression of a node. Where a mask hides any of it, it is unknown.
    pub(super) fn expression(&mut self, node: Node) -> Expr {
        if node.has_error() || node.is_masked() || self.has_misread_angles(node) {
            self.unknown(node)
        } else {
            self.operand(node)
        }
    }

    /// The same for a part of an expression that is known to be whole.
    pub(super) fn operand(&mut self, node: Node) -> Expr {
        let is_fortran = self.language.is_fortran();
        let kind =
            self.deeper(|it| if is_fortran { it.fortran_expression(node) } else { it.c_expression(node) });
        kind.flatten().map_or_else(|| self.unknown(node), |kind| Expr { kind, span: node.span() })
    }

    pub(super) fn boxed(&mut self, node: Option<Node>) -> Option<Box<Expr>> {
        Some(Box::new(self.operand(node?)))
    }

    /// The children of a list of arguments or values.
    pub(super) fn operands(&mut self, list: Node) -> Vec<Expr> {
        list.children().map(|child| self.operand(child)).collect()
    }

    pub(super) fn binary(&mut self, node: Node) -> Option<ExprKind> {
        let is_link = |it: &Node| it.kind() == node.kind() && it.field("left").is_some();
        let chain: Vec<Node> =
            std::iter::successors(Some(node), |it| it.field("left").filter(is_link)).collect();
        let mut left = self.operand(chain[chain.len() - 1].field("left")?);
        if chain.len() >= LONGEST_CHAIN {
            let others = chain.iter().rev().filter_map(|link| link.field("right")).map(|it| self.operand(it));
            return Some(ExprKind::List(std::iter::once(left).chain(others).collect()));
        }
        for &link in chain.iter().rev() {
            let kind =
                ExprKind::Binary(operator_of(link, b""), Box::new(left), self.boxed(link.field("right"))?);
            left = Expr { kind, span: link.span() };
        }
        Some(left.kind)
    }

    pub(super) fn unary(&mut self, node: Node) -> Option<ExprKind> {
        let operator = match node.field("operator")?.bytes() {
            b"-" => Operator::Subtract,
            b"+" => Operator::Add,
            b"*" => Operator::Dereference,
            b"&" => Operator::AddressOf,
            text if matches!(text, b"!" | b"not") || text.eq_ignore_ascii_case(b".not.") => Operator::Not,
            _ => Operator::Other,
        };
        Some(ExprKind::Unary(operator, self.boxed(node.field("argument"))?))
    }

    pub(super) fn conditional(&mut self, node: Node) -> Option<ExprKind> {
        let [condition, then, otherwise] =
            ["condition", "consequence", "alternative"].map(|it| node.field(it));
        Some(ExprKind::Conditional(Box::new([condition?, then?, otherwise?].map(|it| self.operand(it)))))
    }

    pub(super) fn unknown(&mut self, node: Node) -> Expr {
        self.unknown_text(node.text(), node.range())
    }

    /// Text that is not understood, with the names in it.
    pub(super) fn unknown_text(&mut self, text: &Placed, range: Span) -> Expr {
        let (mut names, mut after_operator) = (Vec::new(), 0);
        for word in text.words_in(range.clone()).filter(|word| !text.bytes[word.start].is_ascii_digit()) {
            let before = text.bytes[range.start..word.start].trim_ascii_end();
            let follows_dot = before.ends_with(b".") && word.start > after_operator;
            let is_member = match self.language.is_fortran() {
                true => before.ends_with(b"%") || follows_dot && text.bytes.get(word.end) == Some(&b'.'),
                false => follows_dot || before.ends_with(b"->") || before.ends_with(b"::"),
            };
            if is_member && self.language.is_fortran() && follows_dot {
                after_operator = word.end + 1;
            }
            if !is_member && !before.ends_with(b"'") {
                let id = self.resolve(&text.word(&word));
                if !text.bytes[word.end..range.end].trim_ascii_start().starts_with(b"(") {
                    self.note_implicit_use(id, text.origin(word.start).start);
                }
                names.push(Expr { kind: ExprKind::Name(id), span: text.span(&word) });
            }
        }
        Expr { kind: ExprKind::Unknown(names), span: text.span(&range) }
    }

    /// One item of a directive's list, from its tokens. The language's own grammar parses it, but for the
    /// array sections of C, which exist only in directives.
    pub(super) fn list_item(&mut self, tokens: &[Node]) -> Expr {
        let (text, range) = (tokens[0].text(), tokens[0].start()..tokens[tokens.len() - 1].end());
        let kind = self.deeper(|builder| builder.list_item_kind(tokens, text, &range)).flatten();
        kind.map_or_else(
            || self.unknown_text(text, range.clone()),
            |kind| Expr { kind, span: text.span(&range) },
        )
    }

    fn list_item_kind(&mut self, tokens: &[Node], text: &Placed, range: &Span) -> Option<ExprKind> {
        let is_fortran = self.language.is_fortran();
        let parts = between_colons(tokens);
        let is_designator = || {
            let is_part = |token: &Node| {
                token.kind() != "operator" || matches!(token.bytes(), [b'.', ..] | b"->" | b"::")
            };
            !is_fortran && tokens.iter().all(is_part) && tokens[0].kind() != "subscript"
        };
        match tokens {
            [only] if only.bytes() == b"*" => Some(ExprKind::Literal),
            [only] if only.kind() == "number" => Some(number(only.bytes(), is_fortran)),
            [only] if only.kind() == "word" && !is_c_literal(only.bytes()) => Some(self.name(*only)),
            _ if parts.len() > 1 => {
                let spelt_out =
                    parts.into_iter().filter(|part| part.iter().any(|token| token.bytes() != b"*"));
                Some(ExprKind::Section(spelt_out.map(|part| self.list_item(part)).collect()))
            }
            [open, block, close] if is_fortran && open.bytes() == b"/" && close.bytes() == b"/" => {
                let members = self.common_members(&block.word().text.to_ascii_lowercase());
                let member = |id| Expr { kind: ExprKind::Name(id), span: text.span(range) };
                let members: Vec<_> = members.into_iter().map(member).collect();
                Some(if members.is_empty() { ExprKind::Unknown(members) } else { ExprKind::List(members) })
            }
            [base @ .., last] if last.kind() == "subscript" && is_designator() => {
                let inside = Some(tokens_in(*last)).filter(|inside| !inside.is_empty())?;
                Some(ExprKind::Index(Box::new(self.list_item(base)), vec![self.list_item(&inside)]))
            }
            [base @ .., access, member]
                if member.kind() == "word"
                    && matches!(access.bytes(), b"." | b"->")
                    && !base.is_empty()
                    && is_designator() =>
            {
                let owner = self.list_item(base);
                Some(super::c::member(owner, access.bytes(), member.word().text))
            }
            _ => self.parsed_expression(text, range.clone()),
        }
    }

    /// Parses text that is one expression.
    pub(super) fn parsed_expression(&mut self, text: &Placed, range: Span) -> Option<ExprKind> {
        let ending = if self.language.is_fortran() { "\nend\n" } else { ";" };
        let masks = vec![Mask::insertion(range.start, "x="), Mask::insertion(range.end, ending)];
        let tree = self.context.trees.strict(Grammar::of(self.language), text, range.clone(), masks)?;
        let value = tree.root().first()?.first()?.field("right")?;
        let is_all =
            text.bytes[value.end().min(range.end)..range.end].iter().all(|&byte| !is_word_byte(byte));
        (is_all && !self.has_misread_angles(value)).then(
            || if self.language.is_fortran() { self.designator(value) } else { self.operand(value) }.kind,
        )
    }

    pub(super) fn name(&mut self, node: Node) -> ExprKind {
        let word = node.word();
        let id = self.resolve(&word);
        self.note_implicit_use(id, word.span.start);
        ExprKind::Name(id)
    }
}

fn is_c_literal(word: &[u8]) -> bool {
    matches!(word, b"true" | b"false" | b"NULL" | b"nullptr")
}

/// An integer or a real literal, in either language.
pub(super) fn number(bytes: &[u8], is_fortran: bool) -> ExprKind {
    let text = str::from_utf8(bytes).unwrap_or_default();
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
        None if text.contains(['.', 'e', 'E', 'd']) && !text.contains(['x', 'X', '\'']) => {
            ExprKind::Real(text.into())
        }
        None => ExprKind::Literal,
    }
}
