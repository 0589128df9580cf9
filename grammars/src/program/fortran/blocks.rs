//! Lists of statements, and the loops and choices that hold them.

use compact_str::ToCompactString;

use super::tokens::Text;
use super::{Parser, Role, Row};
use crate::fortran::joining::leading_number;
use crate::program::token::{Kind, split};
use crate::program::{Arm, Expr, ExprKind, Header, Loop, Statement, StatementKind, SymbolKind, Type};

impl Parser<'_> {
    /// Reads up to a row that closes a block or a construct that is open.
    pub(super) fn statements(&mut self) -> Vec<Statement> {
        let mut output = Vec::new();
        while !self.is_at_end_of_block() && !self.is_at_awaited_end() {
            self.statement(&mut output);
        }
        output
    }

    pub(super) fn is_at_end_of_block(&self) -> bool {
        self.reached_label.is_some()
            || match self.role() {
                Some(Role::Arm) => self.open_blocks.contains(&Role::EndChoice),
                Some(closer @ (Role::EndDo | Role::EndChoice | Role::EndBlock)) => {
                    self.open_blocks.contains(&closer)
                }
                Some(
                    Role::Module
                    | Role::Program
                    | Role::Procedure
                    | Role::Contains
                    | Role::EndUnit
                    | Role::EndInterface,
                )
                | None => true,
                _ => false,
            }
    }

    pub(super) fn label(&self, output: &mut Vec<Statement>) {
        let label = |row: &Row| {
            Some(Statement {
                kind: StatementKind::Label(row.label?.to_compact_string()),
                span: row.span.start..row.span.start,
            })
        };
        output.extend(self.row().and_then(label));
    }

    /// Takes at least one row.
    pub(super) fn statement(&mut self, output: &mut Vec<Statement>) {
        let Some(row) = self.row() else { return };
        self.label(output);
        let kind = if self.builder.descend() {
            let kind = self.statement_kind(row, output);
            self.builder.ascend();
            kind
        } else {
            self.advance();
            Some(self.broken())
        };
        output
            .extend(kind.map(|kind| Statement { kind, span: row.span.start..self.end().max(row.span.end) }));
        self.reached_label =
            self.reached_label.or(row.label.filter(|label| self.open_labels.contains(label)));
    }

    fn broken(&mut self) -> StatementKind {
        self.builder.function().is_broken = true;
        StatementKind::Hidden(Vec::new())
    }

    fn statement_kind(&mut self, row: &Row, output: &mut Vec<Statement>) -> Option<StatementKind> {
        if let Role::Directive(_) = row.role {
            return self.construct();
        }
        let text = self.file.text(row);
        self.advance();
        Some(match row.role {
            Role::Assignment => self.assignment(text),
            Role::Do => self.do_loop(row, text),
            Role::Choice => self.choice(row, text),
            Role::Block => self.block(row, text),
            Role::Interface => {
                self.interface(row);
                return None;
            }
            Role::Simple if self.declaration(text, output) => return None,
            Role::Simple => self.action(text).unwrap_or_else(|| {
                // It may be a macro, an extension, or a declaration that is half typed.
                let unknown = self.builder.unknown(&text.tokens());
                self.hide();
                StatementKind::Expression(unknown)
            }),
            Role::Include => {
                let name = self.builder.context.source.text()[row.span.clone()].to_ascii_lowercase();
                if bstr::ByteSlice::contains_str(&name[..], "omp_lib.h") {
                    return None;
                }
                self.hide();
                StatementKind::Hidden(Vec::new())
            }
            _ => self.broken(),
        })
    }

    /// Notes that unread text may declare more names, and add to the declarations so far.
    fn hide(&mut self) {
        self.builder.scope().hides = true;
        let owner = self.builder.owner;
        let own = self.builder.symbols.iter_mut().rev().take_while(|symbol| symbol.owner >= owner);
        own.filter(|symbol| symbol.common_block.is_some()).for_each(|symbol| symbol.may_be_hidden = true);
    }

    /// The statements of a block, and then the row that closes it.
    fn body_until(&mut self, closer: Role) -> Vec<Statement> {
        self.open_blocks.push(closer);
        let mut body = self.inner_statements();
        self.open_blocks.pop();
        self.close(closer, &mut body);
        body
    }

    fn close(&mut self, closer: Role, body: &mut Vec<Statement>) {
        if self.role() == Some(closer) && self.reached_label.is_none() {
            self.label(body);
            self.advance();
        } else {
            self.broken();
        }
    }

    /// A construct around a block cannot end inside it.
    fn inner_statements(&mut self) -> Vec<Statement> {
        let outer = std::mem::take(&mut self.open_constructs);
        let body = self.statements();
        self.open_constructs = outer;
        body
    }

    fn do_loop(&mut self, row: &Row, text: Text) -> StatementKind {
        let after_keyword = text.split_at(2).1;
        let label = leading_number(after_keyword.bytes.iter().copied());
        let control = after_keyword.after_digits();
        self.builder.open_scope(row.span.start);
        let header = self.loop_header(control.after(",").unwrap_or(control));
        let body = match label {
            None => self.body_until(Role::EndDo),
            Some(label) => {
                self.open_labels.push(label);
                self.open_blocks.push(Role::EndDo);
                let mut body = self.inner_statements();
                self.open_blocks.pop();
                self.open_labels.pop();
                if self.reached_label != Some(label) {
                    self.close(Role::EndDo, &mut body);
                }
                self.reached_label = self.reached_label.filter(|label| self.open_labels.contains(label));
                body
            }
        };
        let hides = self.builder.close_scope(self.end()).hides;
        self.builder.scope().hides |= hides;
        StatementKind::Loop(Box::new(Loop {
            header,
            header_span: row.span.clone(),
            name: row.name.clone(),
            body,
        }))
    }

    fn loop_header(&mut self, control: Text) -> Header {
        let in_brackets =
            |keyword: &str| control.after(keyword).and_then(Text::brackets).map(|(inside, _)| inside);
        if control.bytes.is_empty() {
            return Header::While(None);
        } else if let Some(condition) = in_brackets("while") {
            return Header::While(Some(self.expression(condition)));
        } else if let Some(ranges) = in_brackets("concurrent") {
            return self.concurrent(ranges, false);
        }
        let tokens = control.tokens();
        if let [index, equals, bounds @ ..] = &tokens[..]
            && equals.text == "="
        {
            let index = self.builder.expression(std::slice::from_ref(index));
            let mut bounds = self.builder.cursor(&[]).list(bounds).into_iter();
            if let (Some(first), Some(last)) = (bounds.next(), bounds.next()) {
                return Header::Do { index, first, last, step: bounds.next() };
            }
        }
        Header::Unknown(self.builder.unknown(&tokens))
    }

    pub(super) fn concurrent(&mut self, control: Text, is_forall: bool) -> Header {
        let tokens = control.tokens();
        let names = tokens.windows(2).filter(|pair| pair[0].kind == Kind::Word && pair[1].text == "=");
        let indices = names.map(|pair| self.builder.resolve(&pair[0])).collect();
        Header::Concurrent { indices, bounds: self.builder.cursor(&[]).list(&tokens), is_forall }
    }

    fn choice(&mut self, row: &Row, text: Text) -> StatementKind {
        let opens = text.bytes.iter().position(|&byte| byte == b'(').unwrap_or(0);
        let inside = text.split_at(opens).1.brackets().map_or(text, |(inside, _)| inside);
        let is_select = text.bytes.starts_with(b"select");
        self.builder.open_scope(row.span.start);
        let selector = if is_select && !text.bytes.starts_with(b"selectcase") {
            self.associate(inside)
        } else {
            self.expression(inside)
        };
        let mut condition = Some(selector.clone());
        let mut arms = Vec::new();
        self.open_blocks.push(Role::EndChoice);
        loop {
            arms.push(Arm { condition, body: self.inner_statements() });
            let Some(row) = self.row().filter(|row| row.role == Role::Arm && self.reached_label.is_none())
            else {
                break;
            };
            let text = self.file.text(row);
            self.advance();
            condition = match text.after("elseif").or(text.after("elsewhere")).and_then(Text::brackets) {
                Some((inside, _)) => Some(self.expression(inside)),
                None => is_select.then(|| selector.clone()),
            };
        }
        self.open_blocks.pop();
        let mut labels = Vec::new();
        self.close(Role::EndChoice, &mut labels);
        let hides = self.builder.close_scope(self.end()).hides;
        self.builder.scope().hides |= hides;
        arms.last_mut().expect("the loop adds an arm").body.extend(labels);
        StatementKind::If(row.name.clone(), arms)
    }

    /// Declares the names in `a => x, b => y`, and returns what they stand for.
    fn associate(&mut self, list: Text) -> Expr {
        let tokens = list.tokens();
        let mut selectors = Vec::new();
        for item in split(&tokens, ",") {
            let (name, selector) = match item {
                [name, arrow, selector @ ..] if arrow.text == "=>" => (Some(name), selector),
                other => (None, other),
            };
            selectors.push(self.builder.expression(selector));
            if let Some(name) = name {
                let id = self.builder.declare(name, SymbolKind::Unseen);
                let symbol = self.builder.symbol(id);
                (symbol.element, symbol.is_alias, symbol.may_be_hidden) = (Type::Unknown, true, true);
            }
        }
        Expr { kind: ExprKind::Unknown(selectors), span: list.span() }
    }

    fn block(&mut self, row: &Row, text: Text) -> StatementKind {
        let in_brackets =
            |keyword: &str| text.after(keyword).and_then(Text::brackets).map(|(inside, _)| inside);
        self.builder.open_scope(row.span.start);
        let header = in_brackets("forall").map(|control| self.concurrent(control, true));
        let selectors = in_brackets("associate").map(|list| self.associate(list));
        let mut body: Vec<_> = selectors
            .map(|it| Statement { span: it.span.clone(), kind: StatementKind::Expression(it) })
            .into_iter()
            .collect();
        body.extend(self.body_until(Role::EndBlock));
        self.builder.close_scope(self.end());
        let name = row.name.clone();
        match header {
            Some(header) => {
                StatementKind::Loop(Box::new(Loop { header, header_span: row.span.clone(), name, body }))
            }
            None => StatementKind::Block(name, body),
        }
    }
}
