//! What holds statements or other declarations: files, namespaces, classes, functions and lambdas.

use super::declarations::Declarator;
use super::names::starts_statement;
use crate::Language;
use crate::program::builder::Builder;
use crate::program::cursor::Cursor;
use crate::program::token::{Kind, Token, split, top_level};
use crate::program::{FunctionKind, Name, Statement, SymbolKind, Type};
use crate::{Association, Class};

impl Cursor<'_, '_, '_> {
    /// The contents of a file, a namespace or a class.
    pub(super) fn definitions(&mut self) -> Vec<Statement> {
        let mut output = Vec::new();
        if !self.builder.descend() {
            return output;
        }
        while let Some(kind) = self.kind(0) {
            let start = self.at;
            match (kind, self.peek(0)) {
                (Kind::Directive(index), _) => self.directive_among_definitions(index, &mut output),
                (Kind::Include | Kind::Text, _) | (_, ";" | "}") => self.at += 1,
                (_, "extern") if self.kind(1) == Some(Kind::Text) => self.at += 2,
                (_, "public" | "private" | "protected") if self.peek(1) == ":" => self.at += 2,
                (_, "namespace") => {
                    self.at += 1;
                    self.qualified_name();
                }
                (_, "template") => {
                    self.at += 1;
                    self.skip_template_arguments();
                }
                (_, "{") => match self.group("{") {
                    Some(inside)
                        if inside.iter().any(|it| matches!(it.kind, Kind::Directive(_)))
                            && self.follows_bracket(start) =>
                    {
                        self.builder.fragment(&[], inside);
                    }
                    Some(inside) => output.extend(self.builder.cursor(inside).definitions()),
                    None => self.at += 1,
                },
                (_, "using") => self.alias(),
                (_, word) if starts_statement(word) => self.loose_statement(),
                _ => {
                    if !self.declaration(&mut output) {
                        while !self.is_done()
                            && !matches!(self.peek(0), ";" | "{")
                            && !matches!(self.kind(0), Some(Kind::Directive(_)))
                        {
                            self.group("(").map(drop).or_else(|| self.take().map(drop));
                        }
                    }
                }
            }
            self.at = self.at.max(start + 1);
        }
        self.builder.ascend();
        output
    }

    /// Whether the brace at `at` starts the body of something that was not understood, such as `TEST(a, b)`.
    fn follows_bracket(&self, at: usize) -> bool {
        at.checked_sub(1).is_some_and(|before| matches!(self.tokens[before].text.as_str(), ")" | ";"))
    }

    fn directive_among_definitions(&mut self, index: u32, output: &mut Vec<Statement>) {
        let directives = self.builder.directives;
        let directive = self.builder.directive(&directives[index as usize]);
        let is_declarative =
            directive.association() == Association::Declaration || directive.class() == Some(Class::Variant);
        if is_declarative { self.statement(output) } else { self.loose_statement() }
    }

    /// A statement outside any function, as in a file that is included into one.
    fn loose_statement(&mut self) {
        let start = self.at;
        let outer = self.builder.open_function(
            Name::default(),
            FunctionKind::Fragment,
            self.tokens[start].span.start,
        );
        self.builder.scope().hides = true;
        self.builder.function().is_broken = true;
        let mut body = Vec::new();
        self.statement(&mut body);
        let end = self.span_from(start).end;
        self.builder.close_function(outer, body, end);
    }

    /// `using T = double;`, or any other `using`.
    pub(super) fn alias(&mut self) {
        let end = self.statement_end();
        if let [_, name, equals, target @ ..] = &self.tokens[self.at..end.max(self.at)]
            && equals.text == "="
        {
            let mut cursor = self.builder.cursor(target);
            let specifiers = cursor.specifiers(&mut Vec::new());
            let mut declarator = cursor.declarator(specifiers);
            declarator.name = Some(name.clone());
            if let Some(id) = cursor.add_symbol(specifiers, &declarator, false) {
                self.builder.symbol(id).kind = SymbolKind::Type;
            }
        }
        self.at = end.max(self.at + 1);
    }

    /// `struct`, `class`, `union` or `enum`, with its body if it has one.
    pub(super) fn record(&mut self, output: &mut Vec<Statement>) -> Type {
        let is_enum = self.take().is_some_and(|keyword| keyword.text == "enum");
        self.eat("class");
        let name = self.qualified_name();
        self.skip_template_arguments();
        self.eat("final");
        if self.peek(0) == ":" {
            while !self.is_done() && !matches!(self.peek(0), "{" | ";") {
                self.at += 1;
            }
        }
        let element = if is_enum { Type::Integer } else { Type::Record };
        let start = self.at;
        let Some(inside) = self.group("{") else { return element };
        if let Some(name) = name.filter(|_| self.builder.language == Language::Cpp) {
            let id = self.builder.declare(&name, SymbolKind::Type);
            self.builder.symbol(id).element = element;
        }
        if is_enum {
            for name in split(inside, ",").filter_map(<[Token]>::first) {
                self.builder.declare(name, SymbolKind::Constant(None));
            }
        } else if self.builder.language == Language::Cpp {
            let span = self.span_from(start);
            self.builder.open_scope(span.start);
            // Members may be declared further down, or in a base class.
            self.builder.scope().hides = true;
            self.builder.scope().is_class = true;
            let members = self.builder.cursor(inside).definitions();
            self.builder.close_scope(span.end);
            output.extend(members);
        }
        element
    }

    /// After a parameter list, goes to the brace that opens a body, if one follows.
    pub(super) fn skip_to_function_body(&mut self) -> bool {
        let rest = self.rest();
        let mut has_initializers = false;
        for at in top_level(rest).take(200) {
            let after_name = at > 0 && (rest[at - 1].kind == Kind::Word || rest[at - 1].text == ">");
            match rest[at].text.as_str() {
                "{" if !(has_initializers && after_name) => {
                    self.at += at;
                    return rest[at].reach > 0;
                }
                ":" => has_initializers = true,
                ";" | "=" | "}" => break,
                "," if !has_initializers => break,
                word if starts_statement(word) || matches!(rest[at].kind, Kind::Directive(_)) => break,
                _ => {}
            }
        }
        while matches!(self.peek(0), "const" | "noexcept" | "override" | "final") {
            self.at += 1;
        }
        false
    }

    pub(super) fn function_definition(&mut self, start: usize, declarator: &Declarator) {
        let name = declarator.name.as_ref().map(|name| name.text.clone()).unwrap_or_default();
        let is_member = name.contains("::");
        let kind = if name == "main" { FunctionKind::Main } else { FunctionKind::Procedure };
        let outer = self.builder.open_function(name, kind, self.tokens[start].span.start);
        self.builder.scope().hides |= is_member;
        self.parameters(declarator.brackets.unwrap_or_default());
        let inside = self.group("{").unwrap_or_default();
        let body = self.builder.cursor(inside).statements();
        let end = self.span_from(start).end;
        self.builder.close_function(outer, body, end);
    }
}

impl Builder<'_> {
    /// Reads the bodies with directives in text that is otherwise passed over, which are those of lambdas.
    pub(in crate::program) fn functions_among(&mut self, tokens: &[Token]) {
        let (mut at, mut parameters): (usize, &[Token]) = (0, &[]);
        while let Some(token) = tokens.get(at) {
            let inside = tokens.get(at + 1..at + token.reach as usize).unwrap_or_default();
            if token.text == "{" {
                if inside.iter().any(|it| matches!(it.kind, Kind::Directive(_))) {
                    self.fragment(parameters, inside);
                }
                at += token.reach as usize;
            } else if token.text == "(" && at > 0 && tokens[at - 1].text == "]" {
                parameters = inside;
            }
            at += 1;
        }
    }

    fn fragment(&mut self, parameters: &[Token], inside: &[Token]) {
        let (Some(first), Some(last)) = (parameters.first().or(inside.first()), inside.last()) else {
            return;
        };
        let outer = self.open_function(Name::default(), FunctionKind::Fragment, first.span.start);
        self.scope().hides = true;
        self.cursor(&[]).parameters(parameters);
        let body = self.cursor(inside).statements();
        self.close_function(outer, body, last.span.end);
    }
}
