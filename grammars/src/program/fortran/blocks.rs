//! Lists of statements, and the loops and choices that hold them.

use super::Lowering;
use crate::fortran::roles::construct_name;
use crate::fortran::{Role, Row};
use crate::program::{
    Arm, Expr, ExprKind, Header, Locality, LocalityKind, Loop, Name, Statement, StatementKind, SymbolKind,
    Type,
};
use crate::syntax::Node;

fn is_arm(node: &Node) -> bool {
    matches!(
        node.kind(),
        "elseif_clause"
            | "else_clause"
            | "elsewhere_clause"
            | "case_statement"
            | "type_statement"
            | "rank_statement"
    )
}

impl Lowering<'_> {
    /// The statements among the children of `node` that have not been taken, up to its first arm or its END.
    /// `end` is where the next arm or the END starts.
    pub(super) fn statements(&mut self, node: Node, end: usize) -> Vec<Statement> {
        let mut output = Vec::new();
        let is_statement = |child: &Node| child.start() < end && !child.kind().starts_with("end_");
        for child in node.children().filter(is_statement) {
            let is_taken = self
                .next_row
                .checked_sub(1)
                .is_some_and(|last| child.start() < self.file.rows[last].range.end);
            if let Some(row) = (!is_taken).then(|| self.take_row_of(child, &mut output)).flatten() {
                let kind = self.statement(child, row, &mut output);
                output.extend(
                    kind.map(|kind| Statement { kind, span: row.span.start..self.end.max(row.span.end) }),
                );
            }
        }
        self.rows_before(end, &mut output);
        output
    }

    fn statement(&mut self, node: Node, row: &Row, output: &mut Vec<Statement>) -> Option<StatementKind> {
        match (node.kind(), row.role) {
            ("interface", _) => self.interface(node, output),
            ("derived_type_definition" | "enum" | "enumeration_type", _) => {
                self.type_definition(node, output)
            }
            (_, Role::Do { .. } | Role::Nesting(_)) if self.builder.descend() => {
                self.builder.open_scope(row.span.start);
                let kind = self.compound(node, row);
                let hides = self.builder.close_scope(self.end).hides;
                self.builder.scope().hides |= hides && node.kind() != "block_construct";
                self.builder.ascend();
                return kind
                    .map(|kind| self.hiding_computed_index(row, kind))
                    .or_else(|| Some(self.broken()));
            }
            (_, Role::Do { .. } | Role::Nesting(_)) => return Some(self.broken()),
            _ => return self.simple(node, output),
        }
        None
    }

    fn broken(&mut self) -> StatementKind {
        self.builder.function().is_broken = true;
        StatementKind::Hidden(Vec::new())
    }

    /// The statements of a block, and then the row that closes it.
    fn body(&mut self, node: Node) -> Option<Vec<Statement>> {
        let closer = node.children().last()?;
        let mut body = self.statements(node, closer.start());
        self.take_row_of(closer, &mut body);
        Some(body)
    }

    fn compound(&mut self, node: Node, row: &Row) -> Option<StatementKind> {
        let name = construct_name(self.file.bytes(row)).map(Name::from_utf8_lossy);
        // A mask has taken the names that these declare.
        let declares_names = self.file.text.words_in(row.range.clone()).take(3).any(|word| {
            matches!(&self.file.text.bytes[word], b"concurrent" | b"select" | b"selecttype" | b"selectrank")
        });
        self.builder.function().is_broken |= declares_names && node.masks(&row.range);
        let header = match node.kind() {
            "do_loop" => self.loop_header(node.child("do_statement")?)?,
            "forall_statement" => self.concurrent(node, true),
            "block_construct"
            | "associate_statement"
            | "coarray_critical_statement"
            | "coarray_team_statement" => {
                let selectors =
                    node.child("association_list").map(|list| Statement::of(self.associate(list)));
                return Some(StatementKind::Block(
                    name,
                    selectors.into_iter().chain(self.body(node)?).collect(),
                ));
            }
            _ => return Some(StatementKind::If(name, self.arms(node)?)),
        };
        Some(StatementKind::Loop(Box::new(Loop {
            header,
            header_span: row.span.clone(),
            name,
            locality: self.locality(node),
            body: self.body(node)?,
        })))
    }

    fn loop_header(&mut self, statement: Node) -> Option<Header> {
        let Some(control) = statement.first() else {
            return Some(if statement.is_masked() {
                Header::Unknown(self.builder.unknown(statement))
            } else {
                Header::While(None)
            });
        };
        Some(match control.kind() {
            "while_statement" => Header::While(self.condition(control)),
            "concurrent_statement" => self.concurrent(control.first()?, false),
            _ => {
                let mut parts = self.expressions(control.children()).into_iter();
                Header::Do {
                    index: parts.next()?,
                    first: parts.next()?,
                    last: parts.next()?,
                    step: parts.next(),
                }
            }
        })
    }

    /// `header` has the ranges and the mask of DO CONCURRENT or FORALL among its children.
    pub(super) fn concurrent(&mut self, header: Node, is_forall: bool) -> Header {
        let (mut indices, mut bounds) = (Vec::new(), Vec::new());
        for part in header.children() {
            match (part.kind(), part.first()) {
                ("concurrent_control" | "triplet_spec", Some(index)) if !part.is_masked() => {
                    indices.push(self.builder.resolve(&index.word()));
                    let kind = ExprKind::Section(self.expressions(part.children().skip(1)));
                    let section = Box::new(Expr { kind, span: part.span() });
                    bounds.push(Expr {
                        kind: ExprKind::Keyword(index.word().text, section),
                        span: part.span(),
                    });
                }
                ("concurrent_mask", Some(mask)) if mask.range() == part.range() => {
                    bounds.push(self.builder.expression(mask))
                }
                ("concurrent_mask" | "logical_expression" | "relational_expression", _) => {
                    bounds.push(self.builder.expression(part))
                }
                _ => {}
            }
        }
        Header::Concurrent { indices, bounds, is_forall }
    }

    fn locality(&mut self, repeated: Node) -> Vec<Locality> {
        let statement = repeated.child("do_statement").and_then(|it| it.child("concurrent_statement"));
        let specs =
            statement.into_iter().flat_map(Node::children).filter(|it| it.kind() == "concurrent_locality");
        let lower = |spec: Node| Locality {
            kind: match crate::leading_word(spec.bytes()) {
                b"local" => LocalityKind::Local,
                b"local_init" => LocalityKind::LocalInit,
                b"shared" => LocalityKind::Shared,
                b"reduce" => LocalityKind::Reduce,
                _ => LocalityKind::DefaultNone,
            },
            span: spec.span(),
            variables: self.expressions(spec.children().filter(|it| it.kind() == "identifier")),
        };
        specs.map(lower).collect()
    }

    /// Those of IF, WHERE and SELECT. Every arm of a SELECT has the selector as its condition.
    fn arms(&mut self, node: Node) -> Option<Vec<Arm>> {
        let selector = match node.child("selector") {
            Some(selector) if node.kind() == "select_case_statement" => {
                Some(self.builder.expression(selector.first()?))
            }
            selector => selector.map(|selector| self.associate(selector)),
        };
        let closer = node.children().last()?;
        let parts: Vec<Node> = std::iter::once(node).chain(node.children().filter(is_arm)).collect();
        let mut arms = Vec::new();
        for (index, &part) in parts.iter().enumerate() {
            let condition = selector.clone().or_else(|| self.condition(part));
            let next = parts.get(index + 1).copied().unwrap_or(closer);
            let mut body = self.statements(part, next.start());
            self.take_row_of(next, &mut body);
            arms.push(Arm { condition, body });
        }
        Some(arms)
    }

    /// Declares the names in `(a => x, b => y)`, and returns what they stand for.
    fn associate(&mut self, list: Node) -> Expr {
        let mut selectors = Vec::new();
        for item in list.children() {
            let has_name = matches!(item.kind(), "association" | "pointer_association_statement");
            selectors
                .push(self.builder.expression(item.children().last().filter(|_| has_name).unwrap_or(item)));
            if let Some(name) = item.first().filter(|name| has_name && !name.is_masked()) {
                let id = self.builder.declare(&name.word(), SymbolKind::Unseen);
                let symbol = self.builder.symbol(id);
                (symbol.element, symbol.is_alias, symbol.may_be_hidden) = (Type::Unknown, true, true);
                symbol.is_associate_name = true;
            }
        }
        Expr { kind: ExprKind::Unknown(selectors), span: list.span() }
    }
}
