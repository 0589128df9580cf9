//! The statements of C and C++. One that is not understood is passed over, up to where the next must start.

use super::names::{builtin_type, starts_statement};
use crate::program::cursor::Cursor;
use crate::program::token::{Kind, Token, split, top_level};
use crate::program::{
    Arm, Construct, Expr, ExprKind, Header, Jump, Loop, Statement, StatementKind, SymbolKind,
};
use crate::{Association, Language};

impl Cursor<'_, '_, '_> {
    pub(super) fn statements(&mut self) -> Vec<Statement> {
        let mut output = Vec::new();
        while !self.is_done() {
            self.statement(&mut output);
        }
        output
    }

    /// Takes at least one token. A declaration or a label gives several statements.
    pub(super) fn statement(&mut self, output: &mut Vec<Statement>) {
        let start = self.at;
        let kind = if self.builder.descend() {
            let kind = self.statement_kind(output);
            self.builder.ascend();
            kind
        } else {
            self.builder.function().is_broken = true;
            self.group("{");
            Some(StatementKind::Hidden(Vec::new()))
        };
        self.at = self.at.max(start + 1);
        output.extend(kind.map(|kind| Statement { kind, span: self.span_from(start) }));
    }

    /// The statement that `keyword` governs.
    fn body_of(&mut self, keyword: &'static str) -> Vec<Statement> {
        let mut body = Vec::new();
        while !self.is_done() {
            let is_alone =
                matches!(self.kind(0), Some(Kind::Directive(_))) && !self.tokens[self.at].is_expanded;
            self.statement(&mut body);
            match body.last_mut().map(|statement| &mut statement.kind) {
                Some(StatementKind::Label(_) | StatementKind::Case) => {}
                Some(StatementKind::Construct(construct)) => match construct.directive.association() {
                    Association::Standalone if !construct.directive.is("metadirective") => {
                        construct.sole_body_of = is_alone.then_some(keyword);
                        break;
                    }
                    Association::Standalone | Association::Declaration => {}
                    _ => break,
                },
                _ => break,
            }
        }
        body
    }

    fn statement_kind(&mut self, output: &mut Vec<Statement>) -> Option<StatementKind> {
        let (start, word) = (self.at, self.peek(0));
        let is_cpp = self.builder.language == Language::Cpp;
        let kind = match (self.kind(0)?, word) {
            (Kind::Directive(index), _) => Some(self.construct(index, output.last())),
            (Kind::Include, _) => {
                self.builder.scope().hides = true;
                self.take().map(|_| StatementKind::Hidden(Vec::new()))
            }
            (_, ";") => self.take().map(|_| StatementKind::Empty),
            (_, "{") => self.block(),
            (_, "if") => self.choice(),
            (_, "for" | "while" | "do") => self.repetition(),
            (_, "switch") => {
                self.at += 1;
                self.condition().map(|selector| StatementKind::Switch(selector, self.body_of("switch")))
            }
            (_, "case" | "default") => {
                let colon = top_level(self.rest()).take(50).find(|&at| self.peek(at) == ":");
                colon.map(|at| self.at += at + 1).map(|()| StatementKind::Case)
            }
            (Kind::Word, label) if self.peek(1) == ":" => {
                self.at += 2;
                Some(StatementKind::Label(label.into()))
            }
            (_, "return" | "break" | "continue" | "goto") => Some(self.jump()),
            (_, "throw") if is_cpp => Some(self.jump()),
            (_, "try") if is_cpp => self.attempt(),
            (_, "using") if is_cpp => {
                self.alias();
                self.eat(";");
                return None;
            }
            (_, "delete") if is_cpp => {
                self.at += 1;
                self.group("[");
                Some(StatementKind::Free(self.up_to_semicolon().into_iter().collect()))
            }
            _ if self.is_unknown_macro() => {
                self.at += 1;
                let arguments = self.group("(").map(|inside| self.builder.unknown(inside));
                let mut body: Vec<_> = arguments.map(expression_statement).into_iter().collect();
                body.extend(self.body_of("a macro"));
                Some(StatementKind::Hidden(body))
            }
            _ if self.starts_declaration() => {
                if self.declaration(output) {
                    return None;
                }
                self.builder.scope().hides = true;
                return Some(self.pass_over(self.at.max(start + 1).min(self.tokens.len())));
            }
            (_, "else" | "}") => {
                self.builder.function().is_broken = true;
                self.take().map(|_| StatementKind::Hidden(Vec::new()))
            }
            _ => self.up_to_semicolon().map(StatementKind::Expression),
        };
        Some(kind.unwrap_or_else(|| {
            // The body of a half-typed `if` or loop is read as if it stood alone.
            self.builder.function().is_broken |= starts_statement(word);
            self.pass_over(start + 1)
        }))
    }

    fn pass_over(&mut self, from: usize) -> StatementKind {
        self.at = from;
        let rest = self.rest();
        let brace = top_level(rest)
            .take_while(|&at| from + at < self.statement_end())
            .find(|&at| rest[at].text == "{");
        self.at = brace.map_or(self.statement_end(), |at| from + at);
        let mut unknown = self.builder.unknown(&self.tokens[from..self.at]);
        self.eat(";");
        unknown.span = self.span_from(from - 1);
        StatementKind::Expression(unknown)
    }

    /// Where the simple statement that goes on here ends: at its `;`, or before what cannot be part of it.
    pub(super) fn statement_end(&self) -> usize {
        let rest = self.rest();
        let ends = |token: &Token| match token.kind {
            Kind::Directive(_) | Kind::Include => true,
            Kind::Word => starts_statement(&token.text),
            _ => matches!(token.text.as_str(), ";" | "}"),
        };
        top_level(rest).find(|&at| ends(&rest[at])).map_or(self.tokens.len(), |at| self.at + at)
    }

    fn up_to_semicolon(&mut self) -> Option<Expr> {
        let tokens = self.tokens.get(self.at..self.statement_end())?;
        self.at += tokens.len();
        let is_ended = self.eat(";");
        (!tokens.is_empty())
            .then(|| if is_ended { self.builder.expression(tokens) } else { self.builder.unknown(tokens) })
    }

    /// Whether an undeclared word, with or without arguments, stands before a statement.
    fn is_unknown_macro(&self) -> bool {
        let word = &self.tokens[self.at];
        if word.kind != Kind::Word || self.builder.kind_of(&word.text) != SymbolKind::Unseen {
            return false;
        }
        let has_arguments = self.peek(1) == "(" && self.tokens[self.at + 1].reach > 0;
        let after = if has_arguments { 2 + self.tokens[self.at + 1].reach as usize } else { 1 };
        let Some(next) = self.tokens.get(self.at + after) else { return true };
        let is_capitals = word.text.len() > 2 && !word.text.bytes().any(|byte| byte.is_ascii_lowercase());
        let text = self.builder.context.source.text();
        match next.kind {
            Kind::Directive(_) => true,
            Kind::Word if has_arguments => {
                !super::names::is_attribute(&word.text)
                    && !word.text.contains("typeof")
                    && word.text != "decltype"
            }
            Kind::Word => {
                starts_statement(&next.text)
                    || is_capitals
                        && (text.get(word.span.end..next.span.start).is_some_and(|gap| gap.contains(&b'\n'))
                            || builtin_type(&next.text).is_none()
                                && matches!(self.peek(2), "+=" | "-=" | "++" | "--"))
            }
            _ => next.text == "{" && (has_arguments || is_capitals),
        }
    }

    fn construct(&mut self, index: u32, previous: Option<&Statement>) -> StatementKind {
        let directives = self.builder.directives;
        let directive = self.builder.directive(&directives[index as usize]);
        self.at += 1;
        let body = match directive.association() {
            Association::Declaration | Association::Standalone => Vec::new(),
            _ if directive.is_end || directive.is("begin metadirective") => Vec::new(),
            _ => self.body_of("a directive"),
        };
        let follows_label = matches!(previous.map(|it| &it.kind), Some(StatementKind::Label(_)));
        let sole_body_of = (follows_label && !directive.is_expanded).then_some("a label");
        StatementKind::Construct(Box::new(Construct {
            directive,
            body,
            end: None,
            unclosed_at: None,
            sole_body_of,
        }))
    }

    fn scoped<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.at;
        self.builder.open_scope(self.tokens[start].span.start);
        let result = read(self);
        let end = self.span_from(start).end;
        self.builder.close_scope(end);
        result
    }

    fn block(&mut self) -> Option<StatementKind> {
        self.scoped(|cursor| {
            let inside = cursor.group("{")?;
            Some(StatementKind::Block(None, cursor.builder.cursor(inside).statements()))
        })
    }

    fn condition(&mut self) -> Option<Expr> {
        self.eat("constexpr");
        let inside = self.group("(")?;
        let mut cursor = self.builder.cursor(inside);
        if inside.iter().any(|token| token.text == "=") && cursor.starts_declaration() {
            cursor.declaration(&mut Vec::new());
            return Some(self.builder.mentions(inside));
        }
        Some(self.builder.expression(inside))
    }

    fn choice(&mut self) -> Option<StatementKind> {
        self.scoped(|cursor| {
            let mut arms = Vec::new();
            while cursor.eat("if") {
                arms.push(Arm { condition: Some(cursor.condition()?), body: cursor.body_of("if") });
                if !cursor.eat("else") {
                    break;
                }
                if cursor.peek(0) != "if" {
                    arms.push(Arm { condition: None, body: cursor.body_of("else") });
                    break;
                }
            }
            Some(StatementKind::If(None, arms))
        })
    }

    /// `try`, whose handlers are read as branches.
    fn attempt(&mut self) -> Option<StatementKind> {
        self.at += 1;
        let mut statements = self.body_of("try");
        while self.eat("catch") {
            let start = self.at;
            let caught = self.group("(")?;
            self.builder.open_scope(self.tokens[start].span.start);
            let mut body = Vec::new();
            self.builder.cursor(caught).declaration(&mut body);
            body.extend(self.body_of("catch"));
            let span = self.span_from(start);
            self.builder.close_scope(span.end);
            let arm = Arm { condition: Some(Expr { kind: ExprKind::Literal, span }), body };
            statements
                .push(Statement { kind: StatementKind::If(None, vec![arm]), span: self.span_from(start) });
        }
        Some(StatementKind::Block(None, statements))
    }

    fn repetition(&mut self) -> Option<StatementKind> {
        self.scoped(|cursor| {
            let start = cursor.at;
            let keyword = match cursor.take()?.text.as_str() {
                "for" => "for",
                "while" => "while",
                _ => "do",
            };
            let mut header = match keyword {
                "for" => cursor.group("(").map(|inside| cursor.for_header(inside))?,
                "while" => Header::While(Some(cursor.condition()?)),
                _ => Header::While(None),
            };
            let header_span = cursor.span_from(start);
            let body = cursor.body_of(keyword);
            if keyword == "do" && cursor.eat("while") {
                let condition = cursor.condition();
                cursor.eat(";");
                let leaves = |statement: &Statement| {
                    matches!(statement.kind, StatementKind::Jump(Jump::Break(_) | Jump::Continue(_)))
                };
                if condition.as_ref().and_then(|it| it.constant(&cursor.builder.symbols)) == Some(0)
                    && !body.iter().any(|it| it.any(&leaves))
                {
                    return Some(StatementKind::Block(None, body));
                }
                header = Header::While(condition);
            }
            Some(StatementKind::Loop(Box::new(Loop { header, header_span, name: None, body })))
        })
    }

    fn for_header(&mut self, inside: &[Token]) -> Header {
        let mut declared = Vec::new();
        match split(inside, ";").collect::<Vec<_>>()[..] {
            [first, test, step] => {
                let mut cursor = self.builder.cursor(first);
                if cursor.starts_declaration() {
                    if !cursor.declaration(&mut declared) {
                        return Header::Unknown(self.builder.unknown(inside));
                    }
                } else if !first.is_empty() {
                    declared.push(expression_statement(self.builder.expression(first)));
                }
                let mut part =
                    |tokens: &[Token]| (!tokens.is_empty()).then(|| self.builder.expression(tokens));
                Header::For { start: declared, test: part(test), step: part(step) }
            }
            [.., last] => {
                let Some(colon) = top_level(last).find(|&at| last[at].text == ":") else {
                    return Header::Unknown(self.builder.unknown(inside));
                };
                let values = self.builder.expression(&last[colon + 1..]);
                self.builder.cursor(&last[..colon]).declaration(&mut declared);
                let variable = match declared[..] {
                    [Statement { kind: StatementKind::Declare { symbol, .. }, .. }] => Some(symbol),
                    _ => None,
                };
                Header::Range { variable, values }
            }
            [] => Header::While(None),
        }
    }

    fn jump(&mut self) -> StatementKind {
        let (keyword, label) = (self.peek(0), self.peek(1));
        self.at += 1;
        StatementKind::Jump(match keyword {
            "return" => Jump::Return(self.up_to_semicolon()),
            "goto" if self.peek(1) == ";" => {
                self.at += 2;
                Jump::GoTo(vec![label.into()], None)
            }
            "goto" => Jump::GoTo(Vec::new(), self.up_to_semicolon()),
            other => {
                self.up_to_semicolon();
                match other {
                    "break" => Jump::Break(None),
                    "continue" => Jump::Continue(None),
                    _ => Jump::Stop,
                }
            }
        })
    }
}

fn expression_statement(expr: Expr) -> Statement {
    Statement { span: expr.span.clone(), kind: StatementKind::Expression(expr) }
}
