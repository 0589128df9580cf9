//! Programs, modules, procedures and interfaces.

use bstr::ByteSlice;

use super::declarations::type_of;
use super::{Parser, Role, Row};
use crate::program::token::{Kind, Token};
use crate::program::{FunctionKind, Name, Storage, SymbolKind};

impl Parser<'_> {
    pub(super) fn units(&mut self) {
        while let Some(row) = self.row() {
            let start = self.at;
            self.unit(row, false);
            if self.at == start {
                self.advance();
            }
        }
    }

    fn unit(&mut self, row: &Row, is_interface: bool) {
        let text = self.file.text(row);
        let is_included = self.builder.context.is_included;
        let (kind, name) = match row.role {
            Role::Module => (
                FunctionKind::Declarations,
                Some(Name::from_utf8_lossy(text.after("module").unwrap_or(text).bytes)),
            ),
            Role::Procedure => (FunctionKind::Procedure, row.name.clone()),
            Role::Program => (FunctionKind::Main, row.name.clone()),
            _ => (FunctionKind::Fragment, None),
        };
        let outer = self.builder.open_function(name.unwrap_or_default(), kind, row.span.start);
        self.builder.function().is_interface = is_interface;
        let is_extension = text.bytes.starts_with(b"submodule") || text.bytes.starts_with(b"moduleprocedure");
        self.builder.scope().hides |= is_extension || is_interface || is_included;
        if kind != FunctionKind::Fragment {
            self.advance();
        }
        if kind == FunctionKind::Procedure {
            self.heading(row);
        }
        let around = (std::mem::take(&mut self.open_blocks), std::mem::take(&mut self.open_constructs));
        let mut body = self.statements();
        (self.open_blocks, self.open_constructs) = around;
        self.unattached.clear();
        self.label(&mut body);
        if self.role() == Some(Role::Contains) {
            self.advance();
            self.builder.function().is_host = true;
            self.procedures(false);
        }
        let is_closed = self.role() == Some(Role::EndUnit);
        if is_closed {
            self.advance();
        }
        let function = self.builder.function();
        function.is_broken |= !is_closed;
        if kind == FunctionKind::Fragment && is_closed && !is_included {
            function.kind = FunctionKind::Main;
        }
        self.builder.close_function(outer, body, self.end().max(row.span.start));
    }

    /// The procedures after CONTAINS or in an interface block.
    fn procedures(&mut self, is_interface: bool) {
        if !self.builder.descend() {
            return;
        }
        let mut depth = 0;
        for row in &self.rows[self.at..] {
            match row.role {
                Role::Procedure if depth == 0 => self.declare_procedure(row),
                Role::EndUnit | Role::EndInterface if depth == 0 => break,
                _ => {}
            }
            depth += i32::from(matches!(row.role, Role::Procedure | Role::Interface))
                - i32::from(matches!(row.role, Role::EndUnit | Role::EndInterface));
        }
        while let Some(row) = self.row() {
            match row.role {
                Role::Procedure => self.unit(row, is_interface),
                Role::Module | Role::Program | Role::EndUnit | Role::EndInterface => break,
                Role::Include => {
                    self.builder.scope().hides = true;
                    self.advance();
                }
                _ => self.advance(),
            }
        }
        self.builder.ascend();
    }

    fn declare_procedure(&mut self, row: &Row) {
        if let Some(name) = row.name.as_ref().filter(|name| !name.is_empty()) {
            self.builder.declare(
                &Token::new(Kind::Word, name.as_bytes(), row.span.clone(), false),
                SymbolKind::Procedure,
            );
        }
    }

    pub(super) fn interface(&mut self, row: &Row) {
        self.declare_procedure(row);
        self.procedures(true);
        if self.role() == Some(Role::EndInterface) {
            self.advance();
        }
    }

    /// Declares the dummy arguments and the result.
    fn heading(&mut self, row: &Row) {
        let (text, name) = (self.file.text(row), row.name.as_deref().unwrap_or_default());
        let find = |keyword: &str| text.bytes.find([keyword, name].concat()).map(|at| at + keyword.len());
        let Some(start) = find("subroutine").or(find("function")) else { return };
        let tokens = text.split_at(start).1.tokens();
        let mut cursor = self.builder.cursor(&tokens);
        let mut result = cursor.word().filter(|_| find("subroutine").is_none());
        let dummies = cursor.group("(").unwrap_or_default();
        while let Some(suffix) = cursor.word() {
            let inside = cursor.group("(").unwrap_or_default();
            result = if suffix.text == "result" { inside.first() } else { result };
        }
        for dummy in dummies.iter().filter(|token| token.kind == Kind::Word) {
            let id = self.builder.declare(dummy, SymbolKind::Variable);
            self.builder.symbol(id).storage = Storage::Parameter;
            self.builder.function().parameters.push(id);
        }
        if let Some(result) = result {
            let id = self.builder.declare(result, SymbolKind::Variable);
            let element = (0..start).find_map(|at| type_of(text.split_at(at).1)).map(|(element, _)| element);
            let symbol = self.builder.symbol(id);
            (symbol.storage, symbol.element) = (Storage::Parameter, element.unwrap_or(symbol.element));
        }
    }
}
