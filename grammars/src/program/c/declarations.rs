//! Declarations of variables, types and functions. With no headers, a type is often known only by its place.

use super::names::{builtin_type, is_attribute, is_qualifier, starts_statement};
use crate::Language;
use crate::program::cursor::Cursor;
use crate::program::token::{Kind, Token, split, top_level};
use crate::program::{
    Expr, ExprKind, FunctionKind, Shape, Statement, StatementKind, Storage, SymbolId, SymbolKind, Type,
};

/// What stands before the names.
#[derive(Clone, Copy, Default)]
pub(super) struct Specifiers {
    element: Type,
    shape: Shape,
    pub(super) has_type: bool,
    is_const: bool,
    is_constexpr: bool,
    is_static: bool,
    is_thread_local: bool,
    is_typedef: bool,
    is_atomic: bool,
}

pub(super) struct Declarator<'a> {
    pub(super) name: Option<Token>,
    shape: Shape,
    is_reference: bool,
    is_const: bool,
    sizes: Vec<&'a [Token]>,
    /// The brackets straight after the name: parameters, or in C++ the arguments of a constructor.
    pub(super) brackets: Option<&'a [Token]>,
}

impl<'a> Cursor<'a, '_, '_> {
    pub(super) fn starts_declaration(&mut self) -> bool {
        let word = self.peek(0);
        match self.builder.kind_of(word) {
            _ if self.kind(0) != Some(Kind::Word) || starts_statement(word) => return false,
            _ if is_qualifier(word) || is_attribute(word) || builtin_type(word).is_some() => return true,
            SymbolKind::Variable | SymbolKind::Constant(_) => return false,
            _ if matches!(word, "struct" | "union" | "enum" | "typeof" | "__typeof__" | "decltype") => {
                return true;
            }
            _ if matches!(word, "delete" | "throw" | "new") && self.builder.language == Language::Cpp => {
                return false;
            }
            _ => {}
        }
        let start = self.at;
        self.qualified_name();
        self.skip_template_arguments();
        while matches!(self.peek(0), "*" | "&" | "&&") {
            self.at += 1;
        }
        let is_declaration = match self.peek(0) {
            "(" => self.peek(1) == "*" && self.peek(3) == ")" && self.peek(4) == "[",
            next if self.kind(0) == Some(Kind::Word) => {
                is_qualifier(next)
                    || builtin_type(next).is_some()
                    || !starts_statement(next)
                        && matches!(self.peek(1), "=" | ";" | "," | "[" | "(" | "{" | ":" | "")
                    || is_attribute(self.peek(1))
            }
            _ => false,
        };
        self.at = start;
        is_declaration
    }

    fn skip_attributes(&mut self) {
        while is_attribute(self.peek(0)) {
            self.at += 1;
            self.group("(");
        }
    }

    pub(super) fn specifiers(&mut self, output: &mut Vec<Statement>) -> Specifiers {
        let mut found = Specifiers::default();
        loop {
            self.skip_attributes();
            let word = self.peek(0);
            if let Some(element) = builtin_type(word) {
                if !found.has_type || found.element != Type::Complex && element != Type::Integer {
                    found.element = element;
                }
                found.has_type = true;
            } else if is_qualifier(word) {
                found.is_const |= matches!(word, "const" | "constexpr");
                found.is_constexpr |= word == "constexpr";
                found.is_static |= matches!(word, "static" | "extern");
                found.is_thread_local |= matches!(word, "thread_local" | "_Thread_local" | "__thread");
                found.is_typedef |= word == "typedef";
                found.is_atomic |= word == "_Atomic";
            } else if word == "complex" && found.element == Type::Real && self.kind(1) == Some(Kind::Word) {
                found.element = Type::Complex;
            } else if !found.has_type && self.named_type(&mut found, output) {
                found.has_type = true;
                continue;
            } else if found.has_type
                && self.kind(0) == Some(Kind::Word)
                && self.kind(1) == Some(Kind::Word)
                && word != "operator"
                && !is_attribute(self.peek(1))
                && !starts_statement(self.peek(1))
            {
                // One of the words is a macro, so the type is not known.
                found.element = Type::Unknown;
            } else {
                return found;
            }
            self.at += 1;
        }
    }

    fn named_type(&mut self, found: &mut Specifiers, output: &mut Vec<Statement>) -> bool {
        let start = self.at;
        match self.peek(0) {
            "struct" | "union" | "enum" => found.element = self.record(output),
            "class" if self.builder.language == Language::Cpp => found.element = self.record(output),
            "typeof" | "__typeof__" | "decltype" => {
                self.at += 1;
                self.group("(");
            }
            "operator" => return false,
            _ => {
                let Some(name) = self.qualified_name() else { return false };
                let is_template = self.skip_template_arguments();
                // A constructor has no type, and a name alone is a parameter or a macro.
                if self.peek(0) == "(" && !matches!(self.peek(1), "*" | "&") || self.peek(0) == "::" {
                    self.at = start;
                    return false;
                }
                let known = self.builder.lookup(&name.text).map(|id| &*self.builder.symbol(id));
                (found.element, found.shape) = match known.filter(|it| it.kind == SymbolKind::Type) {
                    Some(symbol) => (symbol.element, symbol.shape),
                    None if name.text.ends_with("complex") => (Type::Complex, Shape::Scalar),
                    None if is_template || name.text.contains("atomic") => (Type::Record, Shape::Scalar),
                    None => (builtin_type(&name.text).unwrap_or_default(), Shape::Scalar),
                };
            }
        }
        true
    }

    pub(super) fn declarator(&mut self, specifiers: Specifiers) -> Declarator<'a> {
        let Specifiers { shape, is_const, .. } = specifiers;
        let mut found = Declarator {
            name: None,
            shape,
            is_reference: false,
            is_const,
            sizes: Vec::new(),
            brackets: None,
        };
        loop {
            self.skip_attributes();
            match self.peek(0) {
                "*" => (found.shape, found.is_const) = (Shape::Pointer, false),
                "&" | "&&" => found.is_reference = true,
                "const" => found.is_const = true,
                "..." => {}
                word if is_qualifier(word) => {}
                _ if self.kind(0) == Some(Kind::Word)
                    && self.kind(1) == Some(Kind::Word)
                    && self.peek(0) != "operator"
                    && !is_attribute(self.peek(1)) => {}
                _ => break,
            }
            self.at += 1;
        }
        let is_wrapped = self.peek(0) == "(" && matches!(self.peek(1), "*" | "&");
        if let Some(inside) = is_wrapped.then(|| self.group("(")).flatten() {
            found.is_reference = inside[0].text == "&";
            found.shape = if found.is_reference { Shape::Array } else { Shape::Pointer };
            found.name =
                top_level(inside).map(|at| &inside[at]).filter(|it| it.kind == Kind::Word).last().cloned();
            self.group("(");
        } else {
            found.name = self.declared_name();
            found.brackets = self.group("(");
        }
        while let Some(size) = self.group("[") {
            found.sizes.push(size);
            found.shape = if is_wrapped { found.shape } else { Shape::Array };
        }
        self.skip_attributes();
        found
    }

    /// A name, with the class before it, and that of a destructor or an operator too.
    fn declared_name(&mut self) -> Option<Token> {
        self.eat("~");
        let mut name = self.qualified_name()?;
        self.skip_template_arguments();
        if self.peek(0) == "::" && self.peek(1) == "~" {
            self.at += 3;
            name.text.push_str("::~");
        }
        if name.text.rsplit("::").next() == Some("operator") {
            self.group("(").map(drop).or_else(|| self.take().map(drop));
            while !self.is_done() && !matches!(self.peek(0), "(" | ";") {
                self.at += 1;
            }
        }
        Some(name)
    }

    pub(super) fn add_symbol(
        &mut self,
        specifiers: Specifiers,
        declarator: &Declarator,
        is_function: bool,
    ) -> Option<SymbolId> {
        let kind = match () {
            _ if specifiers.is_typedef => SymbolKind::Type,
            _ if is_function => SymbolKind::Procedure,
            _ => SymbolKind::Variable,
        };
        let name = declarator.name.as_ref()?;
        let earlier = self.builder.lookup(&name.text).filter(|_| self.builder.owner == 0);
        let was_thread_private = earlier.is_some_and(|id| self.builder.symbol(id).is_thread_private);
        let (id, is_member) = (self.builder.declare(name, kind), self.builder.scope().is_class);
        let symbol = self.builder.symbol(id);
        symbol.element = if specifiers.is_atomic { Type::Record } else { specifiers.element };
        symbol.shape = declarator.shape;
        symbol.is_read_only = declarator.is_const;
        symbol.is_alias = declarator.is_reference;
        symbol.is_thread_private = specifiers.is_thread_local || was_thread_private;
        if specifiers.is_static || specifiers.is_thread_local {
            // OpenMP has rules of its own for static members.
            (symbol.storage, symbol.may_be_hidden) = (Storage::Static, is_member);
        } else if is_member {
            symbol.storage = Storage::Member;
        }
        Some(id)
    }

    pub(super) fn parameters(&mut self, tokens: &[Token]) {
        for parameter in split(tokens, ",") {
            let mut cursor = self.builder.cursor(parameter);
            let specifiers = cursor.specifiers(&mut Vec::new());
            let declarator = cursor.declarator(specifiers);
            let Some(id) = cursor.add_symbol(specifiers, &declarator, false) else { continue };
            let symbol = self.builder.symbol(id);
            symbol.storage = Storage::Parameter;
            if symbol.shape == Shape::Array && !symbol.is_alias || declarator.brackets.is_some() {
                (symbol.shape, symbol.is_read_only) = (Shape::Pointer, false);
            }
            self.builder.function().parameters.push(id);
        }
    }

    /// Reads up to the `;`, or a whole function. Returns whether all of it was understood.
    pub(super) fn declaration(&mut self, output: &mut Vec<Statement>) -> bool {
        let start = self.at;
        let specifiers = self.specifiers(output);
        let is_local = self.builder.function().kind != FunctionKind::Declarations;
        while !self.eat(";") && !self.is_done() {
            if self.builder.language == Language::Cpp && self.bindings(output) {
                continue;
            }
            let declarator = self.declarator(specifiers);
            let has_body = declarator.brackets.is_some() && self.skip_to_function_body();
            let is_function = declarator.brackets.is_some_and(|inside| {
                has_body
                    || !is_local
                    || self.builder.language == Language::C
                    || inside.is_empty()
                    || self.builder.cursor(inside).starts_declaration()
            });
            let sizes = declarator
                .sizes
                .iter()
                .filter(|it| !it.is_empty())
                .map(|it| self.builder.expression(it))
                .collect();
            let Some(symbol) = self.add_symbol(specifiers, &declarator, is_function) else { return false };
            let arguments = declarator
                .brackets
                .filter(|_| !is_function)
                .or_else(|| (!has_body).then(|| self.group("{")).flatten());
            let value = match arguments {
                Some(inside) if specifiers.element == Type::Record => Some(self.builder.unknown(inside)),
                Some(inside) => {
                    Some(Expr { kind: ExprKind::List(self.list(inside)), span: self.span_from(start) })
                }
                None if self.eat("=") || !is_local && self.eat(":") => Some(self.initializer()),
                None => None,
            };
            let known = value.as_ref().and_then(|value| value.constant(&self.builder.symbols));
            if declarator.is_const
                && declarator.shape == Shape::Scalar
                && !declarator.is_reference
                && (specifiers.is_constexpr || known.is_some() && specifiers.element == Type::Integer)
            {
                self.builder.symbol(symbol).kind =
                    SymbolKind::Constant(known.filter(|_| specifiers.element == Type::Integer));
            }
            output.push(Statement {
                kind: StatementKind::Declare { symbol, sizes, value },
                span: self.span_from(start),
            });
            if has_body {
                self.function_definition(start, &declarator);
                return true;
            }
            if !self.eat(",") && !matches!(self.peek(0), ";") && !self.is_done() {
                return false;
            }
        }
        true
    }

    /// `auto [a, b] = pair`.
    fn bindings(&mut self, output: &mut Vec<Statement>) -> bool {
        let start = self.at;
        self.eat("&");
        let Some(names) = self.group("[") else {
            self.at = start;
            return false;
        };
        let value = self.eat("=").then(|| self.initializer());
        output
            .extend(value.map(|it| Statement { span: it.span.clone(), kind: StatementKind::Expression(it) }));
        for name in names.iter().filter(|token| token.kind == Kind::Word) {
            let symbol = self.builder.declare(name, SymbolKind::Variable);
            self.builder.symbol(symbol).is_alias = true;
            let kind = StatementKind::Declare { symbol, sizes: Vec::new(), value: None };
            output.push(Statement { kind, span: name.span.clone() });
        }
        true
    }

    fn initializer(&mut self) -> Expr {
        let (start, end) = (self.at, self.statement_end());
        while self.at < end && self.peek(0) != "," {
            let is_template = self.builder.kind_of(self.peek(0)) != SymbolKind::Variable
                && self.kind(0) == Some(Kind::Word);
            self.at += 1 + self.tokens[self.at].reach as usize;
            if is_template {
                self.skip_template_arguments();
            }
        }
        self.at = self.at.min(end);
        self.builder.expression(&self.tokens[start..self.at])
    }
}
