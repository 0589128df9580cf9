//! The executable statements that open no block.

use super::Lowering;
use crate::program::{Arm, Expr, ExprKind, Jump, Loop, Name, Statement, StatementKind};
use crate::syntax::Node;

impl Lowering<'_> {
    /// A statement on one row. A declaration adds its own to `output`.
    pub(super) fn simple(&mut self, node: Node, output: &mut Vec<Statement>) -> Option<StatementKind> {
        (!self.declaration(node, output))
            .then(|| self.action(node).unwrap_or_else(|| self.pass_over(node.range())))
    }

    /// `None` if it is no statement that is known.
    fn action(&mut self, node: Node) -> Option<StatementKind> {
        let expression = |kind| StatementKind::Expression(Expr { kind, span: node.span() });
        Some(match node.kind() {
            "assignment_statement" | "pointer_association_statement" => {
                let target = self.builder.designator(node.first()?);
                // A statement function is defined, not run.
                if matches!(target.kind, ExprKind::Call(..)) {
                    return Some(StatementKind::Empty);
                }
                let (target, value) =
                    (Box::new(target), Box::new(self.builder.expression(node.children().last()?)));
                match node.kind() {
                    "assignment_statement" => expression(ExprKind::Assign(None, target, value)),
                    _ => expression(ExprKind::Associate(target, value)),
                }
            }
            "subroutine_call" => StatementKind::Expression(self.call(node)?),
            "keyword_statement" => self.keyword_statement(node)?,
            "stop_statement" => StatementKind::Jump(Jump::Stop),
            "arithmetic_if_statement" => {
                StatementKind::Jump(Jump::GoTo(labels(node), Some(self.condition(node)?)))
            }
            "if_statement" | "where_statement" => StatementKind::If(
                None,
                vec![Arm { condition: Some(self.condition(node)?), body: self.guarded(node)? }],
            ),
            "forall_statement" => {
                let (header, header_span) = (self.concurrent(node, true), node.first()?.span());
                StatementKind::Loop(Box::new(Loop {
                    header,
                    header_span,
                    name: None,
                    locality: Vec::new(),
                    body: self.guarded(node)?,
                }))
            }
            "allocate_statement" => StatementKind::Allocate(self.objects(node)),
            "deallocate_statement" => StatementKind::Free(self.objects(node)),
            "nullify_statement" => {
                expression(ExprKind::List(self.objects(node).into_iter().map(nullified).collect()))
            }
            "read_statement"
            | "write_statement"
            | "print_statement"
            | "open_statement"
            | "close_statement"
            | "inquire_statement"
            | "file_position_statement" => {
                let (lists, control): (Vec<_>, Vec<_>) =
                    node.children().partition(|it| it.kind().ends_with("_item_list"));
                let control = self.expressions(control.into_iter());
                let items = self.expressions(lists.into_iter().flat_map(Node::children));
                StatementKind::Transfer { control, items, is_input: node.kind() == "read_statement" }
            }
            _ => return None,
        })
    }

    pub(super) fn expressions<'n>(&mut self, nodes: impl Iterator<Item = Node<'n>>) -> Vec<Expr> {
        nodes.map(|node| self.builder.expression(node)).collect()
    }

    /// What is in the brackets of IF or WHERE.
    pub(super) fn condition(&mut self, statement: Node) -> Option<Expr> {
        Some(self.builder.expression(statement.child("parenthesized_expression")?.first()?))
    }

    /// The statement after the brackets of a one-line IF, WHERE or FORALL.
    fn guarded(&mut self, node: Node) -> Option<Vec<Statement>> {
        let inner = node.children().last()?;
        let known = self.builder.descend().then(|| {
            let kind = self.action(inner);
            self.builder.ascend();
            kind
        });
        let kind = known.flatten().unwrap_or_else(|| StatementKind::Expression(self.builder.unknown(inner)));
        Some(vec![Statement { kind, span: inner.span() }])
    }

    fn keyword_statement(&mut self, node: Node) -> Option<StatementKind> {
        let name = node.first().map(|name| name.word().text);
        Some(StatementKind::Jump(match node.bytes() {
            [b'c', b'o', ..] => return Some(StatementKind::Empty),
            [b'c', b'y', ..] => Jump::Continue(name),
            [b'e', ..] => Jump::Break(name),
            [b'r', ..] => Jump::Return(None),
            _ => {
                let chooser = node.children().find(|child| child.kind() != "statement_label_reference");
                Jump::GoTo(labels(node), chooser.map(|it| self.builder.expression(it)))
            }
        }))
    }

    fn objects(&mut self, node: Node) -> Vec<Expr> {
        self.expressions(node.children().filter(|child| child.role() != "type"))
    }

    fn call(&mut self, node: Node) -> Option<Expr> {
        let mut parts = (node.field("subroutine")?, node.child("argument_list"));
        if parts.0.kind() == "call_expression" && parts.1.is_none() {
            parts = (parts.0.first()?, parts.0.child("argument_list"));
        }
        let callee = match parts.0.kind() {
            "identifier" => {
                let id = self.builder.resolve(&parts.0.word());
                self.builder.note_call(id, parts.0.span().start);
                Expr { kind: ExprKind::Name(id), span: parts.0.span() }
            }
            _ => self.builder.expression(parts.0),
        };
        let arguments = self.expressions(parts.1.into_iter().flat_map(Node::children));
        let span = node.text().span(&(parts.0.start()..node.end()));
        Some(Expr { kind: ExprKind::Call(Box::new(callee), arguments), span })
    }
}

fn nullified(pointer: Expr) -> Expr {
    let nothing = Expr { kind: ExprKind::Literal, span: pointer.span.clone() };
    Expr { span: pointer.span.clone(), kind: ExprKind::Associate(Box::new(pointer), Box::new(nothing)) }
}

fn labels(node: Node) -> Vec<Name> {
    let references = node.children().filter(|child| child.kind() == "statement_label_reference");
    references.map(|label| label.word().text.trim_start_matches('0').into()).collect()
}
