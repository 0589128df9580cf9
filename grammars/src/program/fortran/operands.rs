//! The operands of Fortran expressions.

use crate::program::cursor::Cursor;
use crate::program::expression_parser::{COMPARISON, PREFIX, PRODUCT, number};
use crate::program::token::{Kind, Token};
use crate::program::{Expr, ExprKind, Operator, Shape, SymbolKind, Type};

/// More parts than this in one designator are not understood, so that no tree is deep.
const MOST_PARTS: usize = 32;

impl Cursor<'_, '_, '_> {
    pub(in crate::program) fn fortran_operand(&mut self) -> Option<Expr> {
        let start = self.at;
        let kind = match (self.kind(0)?, self.peek(0)) {
            (Kind::Word, _) if self.kind(1) == Some(Kind::Text) => {
                self.at += 2;
                ExprKind::Literal
            }
            (Kind::Word, _) => return self.designator(),
            (Kind::Number, _) => number(&self.take()?.text, true),
            (Kind::Text, _) | (_, ".true." | ".false.") => self.take().map(|_| ExprKind::Literal)?,
            (_, "-") => return self.unary(Operator::Subtract, PRODUCT),
            (_, "+") => return self.unary(Operator::Add, PRODUCT),
            (_, ".not.") => return self.unary(Operator::Not, COMPARISON),
            (_, opener @ ("(" | "[")) => {
                let inside = self.group(opener)?;
                self.bracketed(inside, opener == "[")
            }
            (_, defined) if defined.len() > 2 && defined.starts_with('.') => {
                return self.unary(Operator::Other, PREFIX);
            }
            _ => return None,
        };
        Some(Expr { kind, span: self.span_from(start) })
    }

    /// An expression in brackets, an array constructor, a complex constant or an implied loop.
    fn bracketed(&mut self, inside: &[Token], is_constructor: bool) -> ExprKind {
        if let [open, items @ .., close] = inside
            && open.text == "/"
            && close.text == "/"
        {
            return ExprKind::List(self.list(items));
        }
        let mut items = self.list(inside);
        let index = items.iter().find_map(|item| match &item.kind {
            ExprKind::Keyword(name, _) => {
                Some(Token::new(Kind::Word, name.as_bytes(), item.span.clone(), false))
            }
            _ => None,
        });
        match index {
            Some(index) => ExprKind::ImpliedLoop(self.builder.resolve(&index), items),
            None if items.len() == 1 && !is_constructor => items.remove(0).kind,
            None => ExprKind::List(items),
        }
    }

    pub(super) fn designator(&mut self) -> Option<Expr> {
        let start = self.at;
        let word = self.word()?;
        let id = self.builder.resolve(word);
        let has_brackets = self.peek(0) == "(";
        let is_assigned = start == 0
            && self
                .tokens
                .get(2 + self.tokens.get(1).map_or(0, |it| it.reach as usize))
                .is_some_and(|it| it.text == "=");
        let is_in_directive = self.builder.is_in_directive;
        let symbol = self.builder.symbol(id);
        let is_call = has_brackets
            && match symbol.kind {
                SymbolKind::Procedure | SymbolKind::Type => true,
                _ if is_in_directive => {
                    is_intrinsic(&word.text) && symbol.shape == Shape::Scalar && start > 0
                }
                SymbolKind::Unseen => !is_assigned && (!symbol.may_be_hidden || is_intrinsic(&word.text)),
                _ => {
                    symbol.shape == Shape::Scalar
                        && symbol.element != Type::Character
                        && !symbol.may_be_hidden
                        && !symbol.is_alias
                }
            };
        if is_call && symbol.kind != SymbolKind::Type {
            symbol.kind = SymbolKind::Procedure;
        }
        let mut operand = Expr { kind: ExprKind::Name(id), span: word.span.clone() };
        for part in 0..MOST_PARTS {
            let kind = match self.peek(0) {
                "(" if is_call && part == 0 => {
                    let inside = self.group("(")?;
                    ExprKind::Call(Box::new(operand), self.list(inside))
                }
                opener @ ("(" | "[") => {
                    let inside = self.group(opener)?;
                    ExprKind::Index(Box::new(operand), self.list(inside))
                }
                "%" => {
                    self.at += 1;
                    ExprKind::Member(Box::new(operand), self.word()?.text.clone())
                }
                _ => return Some(operand),
            };
            operand = Expr { kind, span: self.span_from(start) };
        }
        None
    }
}

/// The common intrinsic functions, and those of the runtimes. Any other unseen name may be an array.
fn is_intrinsic(name: &str) -> bool {
    const NAMES: &str = "abs acos aimag aint all allocated amax1 amin1 any asin associated atan atan2 btest ceiling \
        cmplx conjg cos cosh count dabs dble dcmplx dexp dimag dlog dmax1 dmin1 dot_product dsqrt epsilon erf erfc exp \
        float floor huge iabs iand ieor int ior ishft kind lbound len len_trim log log10 matmul max max0 maxloc maxval \
        merge min min0 minloc minval mod modulo nint not present product real reshape shape sign sin sinh size sizeof \
        sngl sqrt storage_size sum tan tanh tiny transpose trim ubound";
    ["omp_", "acc_", "c_"].iter().any(|prefix| name.starts_with(prefix))
        || NAMES.split_ascii_whitespace().any(|known| known == name)
}
