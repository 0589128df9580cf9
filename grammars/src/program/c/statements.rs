//! The statements of C and C++.

use super::Lowering;
use crate::c::names::starts_statement;
use crate::c::{is_capitals, word_after};
use crate::program::{Arm, Expr, ExprKind, Header, Jump, Loop, Statement, StatementKind, SymbolKind};
use crate::syntax::{Node, Tree};
use crate::{Obstacle, Span, leading_word, lossy};

impl Lowering<'_> {
    /// The statements among `nodes`, with the markers before `end`.
    pub(super) fn statements<'n>(
        &mut self,
        nodes: impl Iterator<Item = Node<'n>>,
        end: usize,
    ) -> Vec<Statement> {
        let mut output = Vec::new();
        nodes.for_each(|node| self.statement(Some(node), node.start(), &mut output));
        self.statement(None, end, &mut output);
        output.shrink_to_fit();
        output
    }

    /// The statements between a pair of braces, which may have a tree of their own.
    pub(super) fn block(&mut self, node: Node) -> Vec<Statement> {
        self.misplaced_before(node.start());
        let statements = match self.pieces.body_at(node.start()).filter(|_| node.first().is_none()) {
            Some(index) => self.body(index),
            None => self.statements(node.children(), node.end()),
        };
        self.is_end_hidden = node.has_error() && !node.bytes().ends_with(b"}");
        statements
    }

    /// The statements of one of the pieces' bodies.
    pub(super) fn body(&mut self, index: usize) -> Vec<Statement> {
        let (body, trees) = (&self.pieces.bodies[index], self.trees);
        self.next_body = self.next_body.max(index + 1);
        let root = trees[index].as_ref().map(Tree::root);
        let block = root
            .and_then(Node::first)
            .filter(|it| it.kind() == "compound_statement" && it.range() == body.range);
        self.seeks_only_arguments = self.is_shallow && !self.code.has_directive_in(&body.range);
        let mut statements = match block.or(root) {
            Some(block) => self.statements(block.children(), body.range.end),
            None => self.statements(std::iter::empty(), body.range.end),
        };
        self.seeks_only_arguments = false;
        // Up to its first error, a tree is sound.
        let first_error =
            |root: Node| root.descendants().find(|node| node.kind() == "ERROR").map(Node::start);
        let lost_at = if block.is_some() {
            root.filter(|it| it.has_error()).and_then(first_error)
        } else {
            root.map(|_| 0)
        };
        let doubt = if body.is_guessed {
            Some((0, Obstacle::NoStatement))
        } else {
            lost_at.map(|at| (at, Obstacle::HiddenEnd))
        };
        if let Some((from, obstacle)) = doubt {
            self.builder.function().is_broken = true;
            doubt_from(from, &mut statements, obstacle);
        }
        statements
    }

    pub(super) fn too_deep(&mut self, node: Node) -> Statement {
        (self.builder.function().is_broken, self.is_end_hidden) = (true, true);
        self.misplaced_before(node.end());
        Statement { kind: StatementKind::Hidden(Vec::new()), span: node.span() }
    }

    /// A statement with no marker before it. A declaration or a label gives several.
    pub(super) fn bare_statement(&mut self, node: Node, output: &mut Vec<Statement>) {
        if !self.builder.descend() {
            return output.push(self.too_deep(node));
        }
        let expects_loop = std::mem::take(&mut self.expects_loop);
        let kind = match node.kind() {
            "labeled_statement" | "case_statement" | "ERROR" => self.sequence(node, output),
            "while_statement" if !node.bytes().starts_with(b"while") => {
                self.macro_statement(node, expects_loop)
            }
            "compound_statement" | "if_statement" | "switch_statement" | "for_statement"
            | "for_range_loop" | "while_statement" | "do_statement" | "try_statement" => {
                let kind = self.scoped(node.span(), |it| it.compound(node));
                kind.or_else(|| Some(self.too_deep(node).kind))
            }
            _ => {
                let kind = self.simple(node, output);
                self.is_end_hidden = !node.bytes().ends_with(b";") || node.has_error();
                kind
            }
        };
        let is_end_hidden = self.is_end_hidden;
        self.misplaced_before(node.end());
        self.is_end_hidden = is_end_hidden;
        self.builder.ascend();
        output.extend(kind.map(|kind| Statement { kind, span: node.span() }));
    }

    pub(super) fn scoped<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.builder.open_scope(span.start);
        let result = lower(self);
        self.builder.close_scope(span.end);
        result
    }

    /// A label, with the statements that the grammar puts under it.
    fn sequence(&mut self, node: Node, output: &mut Vec<Statement>) -> Option<StatementKind> {
        let label = node.field("label").map(|label| StatementKind::Label(label.word().text));
        let kind = label.or((node.kind() == "case_statement").then_some(StatementKind::Case));
        let end = node.first().filter(|it| !it.role().is_empty()).map_or(node.start(), Node::end);
        output
            .extend(kind.map(|kind| Statement { kind, span: self.code.text.span(&(node.start()..end + 1)) }));
        for inner in node.children().filter(|child| child.role().is_empty()) {
            self.statement(Some(inner), inner.start(), output);
        }
        None
    }

    /// A macro that was not found, with the statement after it.
    fn macro_statement(&mut self, node: Node, expects_loop: bool) -> Option<StatementKind> {
        let (call, inner) = (node.field("condition")?, node.field("body")?);
        let arguments = call.start() + leading_word(call.bytes()).len()..call.end();
        let has_arguments = !arguments.is_empty();
        let unknown = (has_arguments && !self.is_shallow)
            .then(|| self.builder.unknown_text(&self.code.text, arguments));
        let mut body: Vec<_> = unknown.map(Statement::of).into_iter().collect();
        self.misplaced_before(call.end());
        let has_statement = inner.start() >= call.end();
        body.extend(self.body_of("a macro", Some(inner).filter(|_| has_statement), inner.start()));
        // `EACH(i, n) { ... }` is a loop, but `WORK(a) g();` may be one statement or two.
        self.is_end_hidden |=
            !(has_arguments && has_statement && (expects_loop || inner.kind() == "compound_statement"));
        // It may also be an `if` or a lambda, and go on after its block.
        let (next, range) = word_after(&self.code.text.bytes, node.end());
        self.is_end_hidden |= next == "else" || self.code.text.bytes.get(range.start) == Some(&b'(');
        Some(StatementKind::Hidden(body))
    }

    fn inner(&mut self, keyword: &'static str, node: Option<Node>) -> Option<Vec<Statement>> {
        node.map(|node| self.body_of(keyword, Some(node), node.start()))
    }

    fn compound(&mut self, node: Node) -> Option<StatementKind> {
        Some(match node.kind() {
            "compound_statement" => StatementKind::Block(None, self.block(node)),
            "if_statement" => StatementKind::If(None, self.arms(node)?),
            "switch_statement" => {
                StatementKind::Switch(self.condition(node)?, self.inner("switch", node.field("body"))?)
            }
            "try_statement" => StatementKind::Block(None, self.attempt(node)?),
            "do_statement" => self.do_loop(node)?,
            _ => {
                let (keyword, header) = match node.kind() {
                    "while_statement" => ("while", Header::While(Some(self.condition(node)?))),
                    "for_range_loop" => ("for", self.range_header(node)?),
                    _ => ("for", self.for_header(node)?),
                };
                let header_span = self.code.text.span(&header_of(node)?);
                self.misplaced_before(header_of(node)?.end);
                let body = self.inner(keyword, node.field("body"))?;
                StatementKind::Loop(Box::new(Loop {
                    header,
                    header_span,
                    name: None,
                    body,
                    locality: Vec::new(),
                }))
            }
        })
    }

    /// What is in the brackets of `if`, `switch` or `while`. In C++ it may declare a variable.
    fn condition(&mut self, statement: Node) -> Option<Expr> {
        let brackets = statement.field("condition")?;
        let declaration = brackets.field("initializer").map_or(brackets.field("value"), Node::first);
        let condition = match declaration.filter(|it| it.kind() == "declaration") {
            Some(declaration) => {
                self.declaration(declaration, &mut Vec::new());
                self.unknown(brackets)
            }
            None if brackets.children().count() == 1 => self.expression(brackets.first()?),
            None => self.unknown(brackets),
        };
        self.misplaced_before(brackets.end());
        Some(condition)
    }

    fn arms(&mut self, mut node: Node) -> Option<Vec<Arm>> {
        let mut arms = Vec::new();
        loop {
            arms.push(Arm {
                condition: Some(self.condition(node)?),
                body: self.inner("if", node.field("consequence"))?,
            });
            let Some(clause) = node.field("alternative") else { return Some(arms) };
            self.misplaced_before(clause.start());
            node = clause.first()?;
            if node.kind() != "if_statement" || self.marker_before(node.start()).is_some() {
                arms.push(Arm { condition: None, body: self.inner("else", Some(node))? });
                return Some(arms);
            }
        }
    }

    /// `try`, whose handlers are read as branches.
    fn attempt(&mut self, node: Node) -> Option<Vec<Statement>> {
        let mut statements = self.inner("try", node.field("body"))?;
        self.builder.try_blocks.extend(node.field("body").map(Node::span));
        for handler in node.children().filter(|child| child.kind() == "catch_clause") {
            let body = self.scoped(handler.span(), |it| {
                let mut body = Vec::new();
                handler.field("parameters")?.children().for_each(|caught| it.declaration(caught, &mut body));
                body.extend(it.inner("catch", handler.field("body"))?);
                Some(body)
            })?;
            let arm = Arm { condition: Some(Expr { kind: ExprKind::Literal, span: handler.span() }), body };
            statements.push(Statement { kind: StatementKind::If(None, vec![arm]), span: handler.span() });
        }
        // A macro may stand for one more handler.
        self.is_end_hidden |= is_capitals(word_after(&self.code.text.bytes, node.end()).0);
        Some(statements)
    }

    fn do_loop(&mut self, node: Node) -> Option<StatementKind> {
        let body = self.inner("do", node.field("body"))?;
        let condition = self.condition(node)?;
        self.is_end_hidden = !node.bytes().ends_with(b";");
        let leaves =
            |it: &Statement| matches!(it.kind, StatementKind::Jump(Jump::Break(_) | Jump::Continue(_)));
        if condition.constant(&self.builder.symbols) == Some(0) && !body.iter().any(|it| it.any(&leaves)) {
            return Some(StatementKind::Block(None, body));
        }
        let header_span = self.code.text.span(&(node.start()..node.start() + "do".len()));
        Some(StatementKind::Loop(Box::new(Loop {
            locality: Vec::new(),
            header: Header::While(Some(condition)),
            header_span,
            name: None,
            body,
        })))
    }

    fn for_header(&mut self, node: Node) -> Option<Header> {
        let header = header_of(node)?;
        let is_lost = |part: Node| part.start() < header.end && part.has_error();
        if self.is_shallow || node.masks(&header) || node.children().any(is_lost) {
            let inside = header.start + "for".len()..header.end;
            return Some(Header::Unknown(self.unknown_text(inside)));
        }
        let mut start = Vec::new();
        match node.field("initializer") {
            Some(first) if first.kind() == "declaration" => self.declaration(first, &mut start),
            first => start.extend(first.map(|first| Statement::of(self.expression(first)))),
        }
        let [test, step] = ["condition", "update"].map(|part| node.field(part).map(|it| self.expression(it)));
        Some(Header::For { start, test, step })
    }

    fn range_header(&mut self, node: Node) -> Option<Header> {
        let (values, mut declared) = (self.expression(node.field("right")?), Vec::new());
        self.declaration(node, &mut declared);
        let variable = match declared[..] {
            [Statement { kind: StatementKind::Declare { symbol, .. }, .. }] => Some(symbol),
            _ => None,
        };
        Some(Header::Range { variable, values })
    }

    /// A statement that holds no other. A declaration adds its own to `output`.
    fn simple(&mut self, node: Node, output: &mut Vec<Statement>) -> Option<StatementKind> {
        let value = node.first().filter(|it| !it.is_missing());
        Some(match node.kind() {
            "expression_statement" if value.is_none() && node.bytes() == b";" => StatementKind::Empty,
            "expression_statement" if value.is_none() || node.has_error() => self.pass_over(node),
            "expression_statement" if value?.kind() == "delete_expression" => {
                StatementKind::Free(value?.children().map(|it| self.expression(it)).collect())
            }
            "expression_statement" => StatementKind::Expression(self.expression(value?)),
            "return_statement" | "co_return_statement" => {
                StatementKind::Jump(Jump::Return(value.map(|it| self.expression(it))))
            }
            "break_statement" => StatementKind::Jump(Jump::Break(None)),
            "continue_statement" => StatementKind::Jump(Jump::Continue(None)),
            "goto_statement" => StatementKind::Jump(Jump::GoTo(vec![value?.word().text], None)),
            "throw_statement" => StatementKind::Jump(Jump::Stop),
            "declaration" if node.field("type").is_some_and(|it| self.is_variable(&it.word().text)) => {
                self.pass_over(node)
            }
            _ => return (!self.definition(node, output)).then(|| self.pass_over(node)),
        })
    }

    fn is_variable(&self, name: &str) -> bool {
        matches!(self.builder.kind_of(name), SymbolKind::Variable | SymbolKind::Constant(_))
    }

    fn pass_over(&mut self, node: Node) -> StatementKind {
        let word = lossy(leading_word(node.bytes()));
        // The body of a half-typed `if` or loop is read as if it stood alone.
        self.builder.function().is_broken |= starts_statement(&word);
        self.builder.scope().hides |= !word.is_empty() && !self.is_variable(&word);
        let unknown = self.unknown(node);
        self.lambdas_in(node, None);
        StatementKind::Expression(unknown)
    }

    pub(super) fn expression(&mut self, node: Node) -> Expr {
        self.initializer(node, None)
    }

    /// An expression, which gives its value to the variable `holder`.
    pub(super) fn initializer(&mut self, node: Node, holder: Option<Node>) -> Expr {
        let expr = if self.is_shallow { self.unknown(node) } else { self.builder.expression(node) };
        self.lambdas_in(node, holder);
        expr
    }

    pub(super) fn unknown(&mut self, node: Node) -> Expr {
        self.unknown_text(node.range())
    }

    fn unknown_text(&mut self, range: Span) -> Expr {
        match self.is_shallow {
            true => Expr { kind: ExprKind::Unknown(Vec::new()), span: self.code.text.span(&range) },
            false => self.builder.unknown_text(&self.code.text, range),
        }
    }
}

/// The range of a loop up to its closing bracket.
fn header_of(node: Node) -> Option<Span> {
    let before_body = node.text().bytes.get(node.start()..node.field("body")?.start())?;
    Some(node.start()..node.start() + before_body.trim_ascii_end().len())
}

/// Doubts the constructs that reach as far as an offset, or to the token before it.
fn doubt_from(offset: usize, statements: &mut [Statement], obstacle: Obstacle) {
    for statement in statements {
        match &mut statement.kind {
            StatementKind::Construct(construct) if construct.reach + 1 >= offset => {
                construct.doubt = Some(obstacle)
            }
            _ => {}
        }
        statement.bodies_mut().for_each(|body| doubt_from(offset, body, obstacle));
    }
}
