//! The expressions of Fortran.

use crate::program::builder::Builder;
use crate::program::expression_lowering::number;
use crate::program::{Expr, ExprKind, Shape, SymbolKind, Type};
use crate::syntax::Node;

/// Where a name with brackets after it stands, which can tell an array from a function.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Value,
    /// It is assigned or allocated, or is an item of a directive's list.
    Target,
}

impl Builder<'_> {
    /// `None` if the node is not understood.
    pub(in crate::program) fn fortran_expression(&mut self, node: Node) -> Option<ExprKind> {
        Some(match node.kind() {
            "identifier" => self.name(node),
            "number_literal" => number(&node.bytes().to_ascii_lowercase(), true),
            "string_literal"
            | "boolean_literal"
            | "null_literal"
            | "nil_literal"
            | "assumed_size"
            | "statement_label_reference" => ExprKind::Literal,
            "parenthesized_expression" => self.operand(node.first()?).kind,
            "unit_identifier" | "format_identifier" => {
                node.first().map_or(ExprKind::Literal, |it| self.operand(it).kind)
            }
            "unary_expression" => self.unary(node)?,
            "logical_expression" if node.field("argument").is_some() => self.unary(node)?,
            "math_expression"
            | "relational_expression"
            | "logical_expression"
            | "concatenation_expression" => self.binary(node)?,
            "conditional_expression" => self.conditional(node)?,
            "derived_type_member_expression" => ExprKind::Member(
                self.boxed(node.first())?,
                node.child("type_member")?.word().text.to_ascii_lowercase(),
            ),
            "call_expression" | "coarray_expression" => self.subscripted(node, Position::Value)?,
            "sized_allocation" | "coarray_allocation" => self.subscripted(node, Position::Target)?,
            "keyword_argument" => {
                ExprKind::Keyword(node.field("name")?.word().text, self.boxed(node.field("value"))?)
            }
            "extent_specifier" => {
                let parts = node.children().filter(|part| part.kind() != "assumed_size");
                ExprKind::Section(parts.map(|part| self.operand(part)).collect())
            }
            "array_literal" | "complex_literal" => {
                let values = node.children().filter(|value| value.role() != "type");
                ExprKind::List(values.map(|value| self.operand(value)).collect())
            }
            "implied_do_loop_expression" => {
                let control = node.child("loop_control_expression")?;
                let values = node.children().filter(|it| it.role() != "type" && it.kind() != control.kind());
                let parts = values.chain(control.children().skip(1)).map(|it| self.operand(it)).collect();
                ExprKind::ImpliedLoop(self.resolve(&control.first()?.word()), parts)
            }
            _ => return None,
        })
    }

    /// What is assigned to, or stands first in an item of a directive's list.
    pub(in crate::program) fn designator(&mut self, node: Node) -> Expr {
        let is_element = node.kind() == "call_expression" && !node.is_masked();
        let kind = is_element.then(|| self.subscripted(node, Position::Target)).flatten();
        kind.map_or_else(|| self.expression(node), |kind| Expr { kind, span: node.span() })
    }

    /// A name or a part of one, with one or more pairs of brackets.
    fn subscripted(&mut self, node: Node, position: Position) -> Option<ExprKind> {
        let base = node.first()?;
        let (mut operand, mut is_call) = match base.kind() {
            "identifier" => self.name_before_brackets(base, position),
            "call_expression" if position == Position::Target => {
                (Expr { kind: self.deeper(|it| it.subscripted(base, position))??, span: base.span() }, false)
            }
            _ => (self.operand(base), false),
        };
        for list in node.children().skip(1) {
            let (base, arguments) = (Box::new(operand), self.operands(list));
            let is_call = std::mem::take(&mut is_call) && list.bytes().starts_with(b"(");
            let kind =
                if is_call { ExprKind::Call(base, arguments) } else { ExprKind::Index(base, arguments) };
            operand = Expr { kind, span: node.text().span(&(node.start()..list.end())) };
        }
        Some(operand.kind)
    }

    /// Returns whether the name is that of a function.
    fn name_before_brackets(&mut self, node: Node, position: Position) -> (Expr, bool) {
        let (id, is_in_directive) = (self.resolve(&node.word()), self.is_in_directive);
        let symbol = self.symbol(id);
        let is_value = position == Position::Value;
        let is_call = match symbol.kind {
            SymbolKind::Procedure | SymbolKind::Type => true,
            _ if is_in_directive => is_intrinsic(&symbol.name) && symbol.shape == Shape::Scalar && is_value,
            SymbolKind::Unseen => is_value && (!symbol.may_be_hidden || is_intrinsic(&symbol.name)),
            _ => {
                let is_plain_scalar = symbol.shape == Shape::Scalar && symbol.element != Type::Character;
                is_plain_scalar && !symbol.may_be_hidden && !symbol.is_alias
            }
        };
        if is_call && symbol.kind != SymbolKind::Type {
            self.note_call(id, node.span().start);
        }
        (Expr { kind: ExprKind::Name(id), span: node.span() }, is_call)
    }

    /// After `real f` with no EXTERNAL, or for a dummy argument, only a call makes the name a procedure. That
    /// does not carry across the edge of a BLOCK.
    pub(super) fn note_call(&mut self, id: crate::program::SymbolId, offset: usize) {
        let is_named_by_directive = self.named_by_directives.contains(&self.symbols[id.index()].name);
        let symbol = self.symbol(id);
        symbol.is_procedure_by_use |=
            if symbol.is_declared { symbol.kind == SymbolKind::Variable } else { is_named_by_directive };
        symbol.kind = SymbolKind::Procedure;
        if symbol.is_procedure_by_use {
            self.block_hazards.push(offset);
        }
    }
}

/// The common intrinsic functions, and those of the runtimes. Any other unseen name may be an array.
fn is_intrinsic(name: &str) -> bool {
    const NAMES: &str = "abs acos aimag aint all allocated amax1 amin1 any asin associated atan atan2 btest \
        ceiling cmplx conjg cos cosh count dabs dble dcmplx dexp dimag dlog dmax1 dmin1 dot_product dsqrt \
        epsilon erf erfc exp float floor huge iabs iand ieor int ior ishft kind lbound len len_trim log \
        log10 matmul max max0 maxloc maxval merge min min0 minloc minval mod modulo nint not present \
        product real reshape shape sign sin sinh size sizeof sngl sqrt storage_size sum tan tanh tiny \
        transpose trim ubound";
    static KNOWN: std::sync::LazyLock<rustc_hash::FxHashSet<&str>> =
        std::sync::LazyLock::new(|| NAMES.split_ascii_whitespace().collect());
    ["omp_", "acc_", "c_"].iter().any(|prefix| name.starts_with(prefix)) || KNOWN.contains(name)
}
