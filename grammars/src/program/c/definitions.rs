//! What holds statements or other declarations: files, namespaces, classes, functions and lambdas.

use super::Lowering;
use super::declarations::Declarator;
use super::expressions::plain_name;
use crate::c::name_before_parameters;
use crate::program::{FunctionKind, Heading, Name, Statement, StatementKind, SymbolKind, Type};
use crate::syntax::Node;
use crate::{Association, Class, Language, Span, lossy, words};

/// A full name has at most this many parts, which keeps deeply nested lambdas linear.
const LONGEST_PATH: usize = 8;

impl Lowering<'_> {
    /// The contents of a file, a namespace or a class, with the markers before `end`.
    pub(super) fn definitions<'n>(
        &mut self,
        holders: impl IntoIterator<Item = Node<'n>>,
        end: usize,
        output: &mut Vec<Statement>,
    ) {
        if self.builder.descend() {
            for node in holders.into_iter().flat_map(Node::children) {
                if !self.directives_among_definitions(Some(node), node.start(), output)
                    && !self.definition(node, output)
                {
                    self.loose_statement(node);
                }
                self.misplaced_before(node.end());
            }
            self.builder.ascend();
        }
        self.directives_among_definitions(None, end, output);
    }

    /// Returns whether one of the directives before `start` has taken the node as its statement.
    fn directives_among_definitions(
        &mut self,
        node: Option<Node>,
        start: usize,
        output: &mut Vec<Statement>,
    ) -> bool {
        while let Some(marker) = self.marker_before(start) {
            let Some(index) = marker.directive else {
                self.next_marker += 1;
                continue;
            };
            let directive = self.take_directive(index);
            let is_declarative = directive.association() == Association::Declaration
                || directive.class() == Some(Class::Variant);
            let span = directive.span.start..node.map_or(0, |it| it.span().end).max(directive.span.end);
            let has_taken = match is_declarative {
                true => self.construct(directive, marker, node, start, output),
                false => self.loose(span, |it, body| it.construct(directive, marker, node, start, body)),
            };
            if has_taken {
                return true;
            }
        }
        false
    }

    /// Lowers a declaration or a definition of any kind. Returns whether the node is one.
    pub(super) fn definition(&mut self, node: Node, output: &mut Vec<Statement>) -> bool {
        match node.kind() {
            "function_definition" => self.function_definition(node, output),
            "declaration" | "field_declaration" | "type_definition" => self.declaration(node, output),
            "struct_specifier" | "union_specifier" | "class_specifier" | "enum_specifier" => {
                _ = self.record(node, output)
            }
            "alias_declaration" => _ = self.alias(node),
            "namespace_definition" => {
                self.named(node.field("name"), |it| it.definitions(node.field("body"), node.end(), output))
            }
            "template_declaration" => {
                let was_in_template = std::mem::replace(&mut self.is_in_template, true);
                self.definitions(Some(node), node.end(), output);
                self.is_in_template = was_in_template;
            }
            "linkage_specification" | "declaration_list" | "friend_declaration" | "ERROR" => {
                self.definitions(Some(node), node.end(), output)
            }
            "using_declaration" | "static_assert_declaration" | "namespace_alias_definition" => {}
            _ => return false,
        }
        true
    }

    fn named(&mut self, name: Option<Node>, lower: impl FnOnce(&mut Self)) {
        let depth = self.path.len();
        self.path.extend(name.map(spelling));
        lower(self);
        self.path.truncate(depth);
    }

    /// `struct`, `class`, `union` or `enum`, with its body if it has one.
    pub(super) fn record(&mut self, node: Node, output: &mut Vec<Statement>) -> Type {
        let (is_enum, is_cpp) = (node.kind() == "enum_specifier", self.builder.language == Language::Cpp);
        let element = if is_enum { Type::Integer } else { Type::Record };
        let Some(body) = node.field("body") else { return element };
        if self.builder.keeps_glossary() {
            self.note_records(node);
        }
        if let Some(name) = node.field("name").filter(|_| is_cpp) {
            let id = self.builder.declare(&plain_name(name), SymbolKind::Type);
            self.builder.symbol(id).element = element;
        }
        if is_enum {
            for name in body.children().filter_map(|enumerator| enumerator.field("name")) {
                self.builder.declare(&name.word(), SymbolKind::Constant(None));
            }
        } else if is_cpp {
            self.builder.open_scope(body.span().start);
            // Members may be declared further down, or in a base class.
            self.builder.scope().hides = true;
            self.builder.scope().is_class = true;
            self.named(node.field("name"), |it| it.definitions(Some(body), body.end(), output));
            let members = self.builder.close_scope(body.span().end);
            if let Some(name) = node.field("name") {
                self.builder.keep_module(plain_name(name).text, members);
            }
        }
        element
    }

    fn function_definition(&mut self, node: Node, output: &mut Vec<Statement>) {
        let specifiers = self.specifiers(node, output);
        let declarator = Declarator::of(node.field("declarator"), specifiers);
        let body = node.field("body").or(node.child("try_statement"));
        let heading = node.start()..body.map_or(node.end(), Node::start);
        let Some(name) = declarator.name.filter(|name| !name.is_masked() && !name.is_missing()) else {
            return body.into_iter().for_each(|body| self.loose_statement(body));
        };
        if let Some(symbol) = self.add_symbol(specifiers, &declarator, true) {
            let kind = StatementKind::Declare { symbol, sizes: Vec::new(), value: None };
            output.push(Statement { kind, span: self.code.text.span(&heading) });
        }
        let Some(body) = body else { return };
        self.misplaced_before(body.start());
        let plain = plain_name(name).text;
        let is_member =
            plain.contains("::") || self.builder.language == Language::Cpp && node.field("type").is_none();
        let kind = if plain == "main" { FunctionKind::Main } else { FunctionKind::Procedure };
        let own_name = spelling(name);
        let called_as = callable_names(&own_name, self.path.last().map(String::as_str));
        let outer = self.builder.open_function(plain.clone(), kind, node.span().start);
        plain.rsplit("::").nth(1).into_iter().for_each(|class| self.builder.use_class(class));
        self.builder.scope().hides |= is_member || node.children().any(|part| part.kind() == "ERROR");
        let is_shallow = self.is_shallow;
        let old_style = node.children().filter(|child| child.kind() == "declaration");
        let parameters = declarator.brackets.into_iter().flat_map(Node::children).chain(old_style);
        self.parameters(parameters.filter(|_| !is_shallow));
        self.finish_function(outer, (own_name, called_as), heading, node.span().end, |it| {
            match body.kind() {
                "compound_statement" => it.block(body),
                _ => it.statements(std::iter::once(body), body.end()),
            }
        });
    }

    /// Lowers the body of the function that has just been opened, which follows `heading`.
    fn finish_function(
        &mut self,
        outer: usize,
        (name, called_as): (String, Vec<String>),
        heading: Span,
        end: usize,
        lower_body: impl FnOnce(&mut Self) -> Vec<Statement>,
    ) {
        let text = &self.code.text;
        // The word may be masked, and so come before the node.
        let start = text.bytes[..heading.start]
            .iter()
            .rposition(|byte| b";{}(,=".contains(byte))
            .map_or(0, |at| at + 1);
        let is_pure = words(&text.bytes[start..heading.end])
            .any(|word| matches!(word, b"constexpr" | b"consteval" | b"__device__" | b"__global__"));
        let is_generic =
            self.is_in_template || words(&text.bytes[heading.clone()]).any(|word| word == b"auto");
        let has_brace = text.bytes.get(heading.end) == Some(&b'{') && !text.is_expanded(heading.end);
        self.path.push(name);
        self.builder.function().heading = Heading {
            full_name: self.path[self.path.len().saturating_sub(LONGEST_PATH)..].join("::"),
            called_as,
            is_pure,
            is_recursive: true,
            is_generic,
            edge: has_brace.then(|| text.origin(heading.end).end),
            ..Heading::default()
        };
        let body = lower_body(self);
        self.path.pop();
        self.builder.close_function(outer, body, end);
    }

    /// Lowers the lambdas in an expression as functions of their own. `holder` is the variable that it
    /// initialises.
    pub(super) fn lambdas_in(&mut self, node: Node, holder: Option<Node>) {
        let (mut done, mut calls) = (0, Vec::new());
        for inner in std::iter::once(node).chain(node.descendants()) {
            match inner.kind() {
                "call_expression" => calls.push(inner),
                "lambda_expression" if inner.start() >= done => {
                    let is_argument = |call: &&Node| {
                        call.field("arguments")
                            .is_some_and(|list| list.children().any(|it| it.start() == inner.start()))
                    };
                    let callee = calls.iter().rfind(is_argument).and_then(|call| call.field("function"));
                    // A local variable's name means something else in any other function.
                    self.lambda(inner, callee.or(holder.filter(|_| !self.seeks_only_arguments)));
                    done = inner.end();
                }
                "compound_statement" if inner.start() >= done => {
                    self.misplaced_before(inner.start());
                    if self.code.has_directive_in(&inner.range()) {
                        self.fragment(inner.span(), |it, body| body.extend(it.block(inner)));
                    }
                    done = inner.end();
                }
                _ => {}
            }
        }
    }

    /// `holder` is the variable that it initialises, or the function that it is an argument of.
    fn lambda(&mut self, node: Node, holder: Option<Node>) {
        let Some(body) = node.field("body") else { return };
        self.misplaced_before(body.start());
        let has_directive = self.code.has_directive_in(&body.range());
        let is_needed = has_directive || self.is_shallow && self.code.may_pass_lambda_in(&body.range());
        let called_as = holder.map(|it| callable_names(&spelling(it), None)).unwrap_or_default();
        let outer = self.builder.open_function(Name::default(), FunctionKind::Fragment, node.span().start);
        self.builder.scope().hides = true;
        let parameters =
            node.field("declarator").and_then(|it| it.field("parameters")).filter(|_| has_directive);
        self.parameters(parameters.into_iter().flat_map(Node::children));
        self.finish_function(
            outer,
            ("lambda".to_owned(), called_as),
            node.start()..body.start(),
            node.span().end,
            |it| {
                if is_needed { it.block(body) } else { Vec::new() }
            },
        );
    }

    /// Lowers the next of the pieces' bodies, which belongs to something that was not understood.
    pub(super) fn unclaimed_body(&mut self) {
        let (index, text) = (self.next_body, &self.code.text);
        let range = &self.pieces.bodies[index].range;
        self.next_body += 1;
        let Some(name) = name_before_parameters(&text.bytes, range.start) else {
            return self.fragment(text.span(range), |it, body| body.extend(it.body(index)));
        };
        let own_name = lossy(&text.bytes[name.clone()]);
        let outer = self.builder.open_function(
            Name::default(),
            FunctionKind::Fragment,
            text.origin(name.start).start,
        );
        self.builder.scope().hides = true;
        let names = (own_name.clone(), vec![own_name]);
        self.finish_function(outer, names, name.start..range.start, text.span(range).end, |it| {
            it.body(index)
        });
    }

    fn loose_statement(&mut self, node: Node) {
        let is_statement = node.kind().ends_with("_statement") || node.kind() == "for_range_loop";
        match self.pieces.body_at(node.start()) {
            Some(index) if index >= self.next_body => {
                self.next_body = index;
                self.unclaimed_body();
            }
            _ if is_statement && self.code.has_directive_in(&node.range()) => {
                self.loose(node.span(), |it, body| it.bare_statement(node, body))
            }
            _ => {}
        }
    }

    /// Statements outside any function, as in a file that is included into one.
    pub(super) fn loose<T>(
        &mut self,
        span: Span,
        lower: impl FnOnce(&mut Self, &mut Vec<Statement>) -> T,
    ) -> T {
        self.fragment(span, |it, body| {
            it.builder.function().is_broken = true;
            lower(it, body)
        })
    }

    fn fragment<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self, &mut Vec<Statement>) -> T) -> T {
        let outer = self.builder.open_function(Name::default(), FunctionKind::Fragment, span.start);
        self.builder.scope().hides = true;
        let mut body = Vec::new();
        let result = lower(self, &mut body);
        self.builder.close_function(outer, body, span.end);
        result
    }
}

fn spelling(node: Node) -> String {
    lossy(node.bytes()).split_whitespace().collect()
}

/// The identifier whose mention may mean a call: the function's own, or for an operator that of its class.
fn callable_names(name: &str, scope: Option<&str>) -> Vec<String> {
    // A name such as `operator_norm` or `operators` is no operator's.
    let before_operator = name.split_once("operator").filter(|(_, symbol)| !symbol.starts_with(['_', 's']));
    let plain = before_operator.map_or(name, |(class, _)| class).split('<').next().unwrap_or(name);
    let last_word = |text: &str| words(text.as_bytes()).last().map(lossy);
    let after_template = name.rsplit_once(">::").and_then(|(_, member)| last_word(member));
    // A template's constructors have its name too, so that only its operators need it.
    let member = after_template.filter(|_| before_operator.is_none());
    member.or_else(|| last_word(plain)).or_else(|| scope.and_then(last_word)).into_iter().collect()
}
