//! The expressions of C and C++.

use crate::Language;
use crate::c::names::builtin_type;
use crate::program::builder::Builder;
use crate::program::expression_lowering::{number, operator_of};
use crate::program::{Expr, ExprKind, Name, Operator, Shape, SymbolKind, Type};
use crate::syntax::Node;
use crate::text::Word;

const CASTS: [&str; 4] = ["static_cast", "const_cast", "reinterpret_cast", "dynamic_cast"];

impl Builder<'_> {
    /// `None` if the node is not understood.
    pub(in crate::program) fn c_expression(&mut self, node: Node) -> Option<ExprKind> {
        Some(match node.kind() {
            "identifier" | "this" | "qualified_identifier" | "template_function" => {
                ExprKind::Name(self.resolve(&plain_name(node)))
            }
            "number_literal" => signed_number(node),
            "string_literal"
            | "concatenated_string"
            | "char_literal"
            | "user_defined_literal"
            | "true"
            | "false"
            | "null"
            | "sizeof_expression"
            | "alignof_expression"
            | "offsetof_expression" => ExprKind::Literal,
            "parenthesized_expression" | "extension_expression" => self.operand(node.first()?).kind,
            "binary_expression" if self.is_type_in_brackets(node.field("left")?) => {
                self.cast_of_unary(node)?
            }
            "binary_expression" => self.binary(node)?,
            "comma_expression" => ExprKind::Binary(
                Operator::Comma,
                self.boxed(node.field("left"))?,
                self.boxed(node.field("right"))?,
            ),
            "unary_expression" | "pointer_expression" => self.unary(node)?,
            "conditional_expression" => self.conditional(node)?,
            "assignment_expression" => {
                let operator = (node.field("operator")?.bytes() != b"=").then(|| operator_of(node, b"="));
                ExprKind::Assign(operator, self.boxed(node.field("left"))?, self.boxed(node.field("right"))?)
            }
            "update_expression" => {
                let target = self.boxed(node.field("argument"))?;
                let one = Expr { kind: ExprKind::Integer(1), span: target.span.clone() };
                let is_increment = node.field("operator")?.bytes() == b"++";
                let operator = if is_increment { Operator::Add } else { Operator::Subtract };
                ExprKind::Assign(Some(operator), target, Box::new(one))
            }
            "subscript_expression" => {
                let base = self.boxed(node.field("argument"))?;
                match node.field("indices") {
                    Some(list) => ExprKind::Index(base, self.operands(list)),
                    None => ExprKind::Index(base, vec![self.operand(node.field("index")?)]),
                }
            }
            "field_expression" => {
                let owner = self.operand(node.field("argument")?);
                member(owner, node.field("operator")?.bytes(), plain_name(node.field("field")?).text)
            }
            "call_expression" => self.c_call(node.field("function")?, node.field("arguments")?)?,
            "cast_expression" => ExprKind::Cast(self.boxed(node.field("value"))?),
            // `T{a}` may call a constructor, while `(T){a}` is plain C.
            "compound_literal_expression" if node.bytes().starts_with(b"(") => {
                ExprKind::Cast(self.boxed(node.field("value"))?)
            }
            "initializer_list" | "argument_list" => ExprKind::List(self.operands(node)),
            "new_expression" => self.allocation(node),
            _ => return None,
        })
    }

    /// In C++ the grammar cannot tell the `<` of a template from a comparison. It reads `i < get<0>(t)` as three
    /// comparisons, and `i < n >> 1` as a template `i<n>`.
    pub(in crate::program) fn has_misread_angles(&self, node: Node) -> bool {
        let compares = |node: Node| node.kind() == "binary_expression" && operator_of(node, b"").is_order();
        let is_misread = |part: Node| match part.kind() {
            "template_function" => self.kind_of(&plain_name(part).text) == SymbolKind::Variable,
            _ => compares(part) && part.field("left").is_some_and(compares),
        };
        self.language == Language::Cpp && std::iter::once(node).chain(node.descendants()).any(is_misread)
    }

    /// The grammar cannot tell `(T) *p` from `(a) * b`.
    fn is_type_in_brackets(&self, node: Node) -> bool {
        let name = node.first().filter(|_| node.kind() == "parenthesized_expression");
        name.is_some_and(|name| {
            name.kind() == "identifier" && self.kind_of(&name.word().text) == SymbolKind::Type
        })
    }

    fn cast_of_unary(&mut self, node: Node) -> Option<ExprKind> {
        let operator = match operator_of(node, b"") {
            Operator::Multiply => Operator::Dereference,
            Operator::BitAnd => Operator::AddressOf,
            sign => sign,
        };
        let operand = self.boxed(node.field("right").filter(|it| it.kind() != "binary_expression"))?;
        Some(ExprKind::Cast(Box::new(Expr {
            span: operand.span.clone(),
            kind: ExprKind::Unary(operator, operand),
        })))
    }

    fn c_call(&mut self, function: Node, arguments: Node) -> Option<ExprKind> {
        let is_cast = match function.kind() {
            "primitive_type" => true,
            "identifier" | "qualified_identifier" | "template_function" => {
                let name = plain_name(function).text;
                let is_number =
                    matches!(self.type_named(&name), Some((Type::Real | Type::Integer, Shape::Scalar)));
                CASTS.contains(&name.as_str()) || builtin_type(&name).is_some() || is_number
            }
            // `(real)(a + b)`, where a header declares the type.
            "parenthesized_expression" => function.first().is_some_and(|name| {
                name.kind() == "identifier"
                    && matches!(self.kind_of(&name.word().text), SymbolKind::Type | SymbolKind::Unseen)
            }),
            _ => false,
        };
        match arguments.first().filter(|_| is_cast && arguments.children().count() == 1) {
            Some(value) => Some(ExprKind::Cast(self.boxed(Some(value))?)),
            None => Some(ExprKind::Call(self.boxed(Some(function))?, self.operands(arguments))),
        }
    }

    /// `new T[n]`, as a call of `new`.
    fn allocation(&mut self, node: Node) -> ExprKind {
        let keyword =
            Word { text: "new".into(), ..node.text().word(&(node.start()..node.start() + "new".len())) };
        let function = Expr { kind: ExprKind::Name(self.resolve(&keyword)), span: keyword.span };
        let lengths = std::iter::successors(node.field("declarator"), |it| it.child("new_declarator"));
        let lists = node.field("placement").into_iter().chain(node.field("arguments"));
        let arguments = lengths.filter_map(|it| it.field("length")).chain(lists.flat_map(Node::children));
        ExprKind::Call(Box::new(function), arguments.map(|it| self.operand(it)).collect())
    }
}

/// `a.b`, or `a->b` as a member of a dereference.
pub(in crate::program) fn member(owner: Expr, access: &[u8], name: Name) -> ExprKind {
    let owner = match access {
        b"->" => {
            Expr { span: owner.span.clone(), kind: ExprKind::Unary(Operator::Dereference, Box::new(owner)) }
        }
        _ => owner,
    };
    ExprKind::Member(Box::new(owner), name)
}

/// The grammar takes a sign as part of a number.
fn signed_number(node: Node) -> ExprKind {
    match node.bytes() {
        [sign @ (b'-' | b'+'), digits @ ..] => {
            let operator = if *sign == b'-' { Operator::Subtract } else { Operator::Add };
            ExprKind::Unary(operator, Box::new(Expr { kind: number(digits, false), span: node.span() }))
        }
        digits => number(digits, false),
    }
}

/// `a::b<T>::c` as `a::b::c`.
pub(super) fn plain_name(node: Node) -> Word {
    let mut word = node.word();
    if node.first().is_some() {
        let mut depth = 0;
        let is_outside_arguments = |character: &char| {
            let was_outside = depth == 0;
            depth += i32::from(*character == '<') - i32::from(*character == '>');
            was_outside && depth == 0 && *character != ' '
        };
        word.text = word.text.chars().filter(is_outside_arguments).collect();
    }
    word
}
