//! Programs, modules, procedures and interfaces.

use super::declarations::type_of;
use super::{Lowering, constructs};
use crate::fortran::{Attempt, Depth, Role, Segment};
use crate::program::{FunctionKind, Generic, Heading, Name, Statement, Storage, SymbolKind, Type};
use crate::summary::Use;
use crate::syntax::Node;
use crate::text::Word;
use crate::words;

/// The node of the unit that a segment holds.
fn unit_of<'a>(segment: &'a Segment) -> Option<Node<'a>> {
    let root = segment.tree.as_ref()?.root();
    let wrapped = root.first()?.child("internal_procedures").and_then(|list| list.child("module_procedure"));
    wrapped.or(root.children().last())
}

fn heading_of(unit: Node) -> Option<Node> {
    let kinds =
        ["program", "module", "submodule", "block_data", "subroutine", "function", "module_procedure"];
    unit.first()
        .filter(|first| first.kind().strip_suffix("_statement").is_some_and(|kind| kinds.contains(&kind)))
}

/// Whether a word may stand before the name in a heading. A number is a length, as in `real*8`.
fn is_of_heading(word: &[u8]) -> bool {
    const KEYWORDS: &str = "attributes byte character class complex double doublecomplex doubleprecision \
        elemental function impure integer logical module non_recursive precision procedure program pure \
        real recursive simple subroutine type";
    word[0].is_ascii_digit() || KEYWORDS.split_ascii_whitespace().any(|it| it.as_bytes() == word)
}

fn name_of(heading: Node) -> Option<Word> {
    heading.child("name").map(Node::word)
}

impl Lowering<'_> {
    fn last_role(&self, segment: usize) -> Role {
        self.file.rows[self.segments[segment].rows.end - 1].role
    }

    fn has_heading(&self, segment: usize) -> bool {
        self.file.rows[self.segments[segment].rows.start].role == Role::Heading
    }

    /// Lowers the unit that the current segment starts, with the procedures that it contains.
    pub(super) fn segment_unit(&mut self) {
        let (segment, last_role) = (self.current(), self.last_role(self.segment));
        let (unit, last_row) = (unit_of(segment), &self.file.rows[segment.rows.end - 1]);
        let is_included = self.builder.context.is_included;
        let outer = self.open_unit(unit, self.file.rows[segment.rows.start].span.start, is_included);
        let has_edge = matches!(last_role, Role::Contains | Role::EndUnit);
        let end = if has_edge { last_row.range.start } else { last_row.range.end };
        let mut body = self.unit_body(unit, end);
        if let Some(edge) = self.row_before(usize::MAX) {
            self.take(edge, &mut body);
        }
        let function = self.builder.function();
        function.is_broken |= segment.attempt >= Attempt::PlainConstructs;
        function.heading.edge =
            (has_edge && segment.depth == Depth::Everything).then_some(segment.rows.end - 1);
        self.nest(&mut body);
        (self.segment, self.next_row) = (self.segment + 1, segment.rows.end);
        let is_closed = if last_role == Role::Contains { self.contained(&mut body) } else { has_edge };
        let function = self.builder.function();
        function.is_broken |= !is_closed;
        if function.kind == FunctionKind::Fragment && is_closed && !is_included {
            function.kind = FunctionKind::Main;
            (function.heading.full_name, function.heading.called_as) =
                ("main".to_owned(), vec!["main".to_owned()]);
        }
        self.builder.close_function(outer, body, self.end);
    }

    fn nest(&mut self, body: &mut Vec<Statement>) {
        let is_flat = self.segments.get(self.segment).is_some_and(|it| it.attempt == Attempt::Flat);
        self.builder.function().is_broken |=
            !constructs::nest(self.builder.context, self.file, self.model, body, is_flat);
    }

    fn unit_body(&mut self, unit: Option<Node>, end: usize) -> Vec<Statement> {
        let mut body = unit.map(|unit| self.statements(unit, end)).unwrap_or_default();
        self.rows_before(end, &mut body);
        body
    }

    /// Lowers the procedures after CONTAINS, and returns whether an END follows them.
    fn contained(&mut self, body: &mut Vec<Statement>) -> bool {
        self.builder.function().is_host = true;
        let (segments, mut depth) = (self.segments, 0);
        for (index, segment) in segments.iter().enumerate().skip(self.segment) {
            if depth == 0 && self.has_heading(index) {
                self.declare_procedure(unit_of(segment).and_then(heading_of));
            }
            depth += i32::from(self.has_heading(index)) - i32::from(self.last_role(index) == Role::EndUnit);
            if depth < 0 {
                break;
            }
        }
        while let Some(segment) = segments.get(self.segment) {
            let is_procedure =
                unit_of(segment).is_none_or(|it| !matches!(it.kind(), "module" | "submodule" | "program"));
            if self.has_heading(self.segment) {
                if !is_procedure || !self.builder.descend() {
                    break;
                }
                self.segment_unit();
                self.builder.ascend();
                continue;
            }
            let mut between = Vec::new();
            self.rows_before(usize::MAX, &mut between);
            self.nest(&mut between);
            body.extend(between);
            (self.segment, self.end) = (self.segment + 1, self.file.rows[segment.rows.end - 1].span.end);
            if self.last_role(self.segment - 1) == Role::EndUnit {
                return true;
            }
        }
        false
    }

    fn declare_procedure(&mut self, heading: Option<Node>) {
        if let Some(name) = heading.and_then(name_of) {
            self.builder.declare(&name, SymbolKind::Procedure);
        }
    }

    /// Starts a function, and takes its heading. `is_open` says that unread text may declare things for it.
    fn open_unit(&mut self, unit: Option<Node>, start: usize, is_open: bool) -> usize {
        let heading = unit.and_then(heading_of);
        let kind = match heading.map_or("", Node::kind) {
            "" => FunctionKind::Fragment,
            "program_statement" => FunctionKind::Main,
            "module_statement" | "submodule_statement" | "block_data_statement" => FunctionKind::Declarations,
            _ => FunctionKind::Procedure,
        };
        let name: Name = heading.and_then(name_of).map(|name| name.text).unwrap_or_default();
        let outer = self.builder.open_function(name.clone(), kind, start);
        // Its dummy arguments are declared only in its interface.
        let is_extension = unit.is_some_and(|unit| unit.kind() == "module_procedure");
        let scope = self.builder.scope();
        (scope.hides, scope.is_incomplete) =
            (scope.hides || is_extension || is_open, is_extension || is_open);
        heading.into_iter().for_each(|heading| self.extend_parent(heading));
        let Some((heading, row)) = heading.and_then(|it| Some((it, self.take_row_of(it, &mut Vec::new())?)))
        else {
            return outer;
        };
        if kind != FunctionKind::Declarations {
            // The prefix may be masked, because it holds a macro.
            let prefix = &self.file.text.bytes
                [row.range.start..heading.child("name").map_or(row.range.start, Node::start)];
            // The `simple` of `real(simple) function` is a kind.
            let after_brackets = prefix.rsplit(|&byte| byte == b')').next().unwrap_or_default();
            let before_brackets = prefix.split(|&byte| byte == b'(').next().unwrap_or_default();
            let has = |wanted: &str| words(prefix).any(|word| word == wanted.as_bytes());
            let has_keyword = |wanted: &str| {
                words(before_brackets).chain(words(after_brackets)).any(|it| it == wanted.as_bytes())
            };
            let is_declared_pure =
                !has("impure") && ["pure", "elemental", "simple"].into_iter().any(has_keyword);
            self.builder.function().is_declared_pure = is_declared_pure;
            self.builder.function().is_elemental = has("elemental");
            self.builder.function().heading = Heading {
                full_name: name.to_string(),
                called_as: vec![name.to_string()],
                is_pure: !has("impure") && ["pure", "elemental", "simple", "attributes"].into_iter().any(has),
                is_recursive: has("recursive") || is_extension,
                is_generic: false,
                is_separate: is_extension,
                has_unknown_prefix: !words(before_brackets).chain(words(after_brackets)).all(is_of_heading),
                edge: None,
            };
            self.dummy_arguments(heading);
        }
        outer
    }

    /// A submodule sees all of its parent, and is known by its module's name and its own.
    fn extend_parent(&mut self, heading: Node) {
        let Some(module) = heading.field("ancestor").map(|it| it.word().text) else { return };
        let qualified = |name: &str| Name::from(format!("{module}:{name}"));
        let parent = heading.field("parent").map_or(module.clone(), |it| qualified(&it.word().text));
        self.builder.function().name = qualified(&self.builder.function().name);
        self.builder.use_module(Use { sees_private: true, ..Use::new(parent, Vec::new(), false) }, &[]);
    }

    /// Declares the dummy arguments and the result.
    fn dummy_arguments(&mut self, heading: Node) {
        for dummy in
            heading.child("parameters").into_iter().flat_map(Node::children).filter(|it| it.bytes() != b"*")
        {
            let id = self.builder.declare(&dummy.word(), SymbolKind::Variable);
            self.builder.symbol(id).storage = Storage::Parameter;
            self.builder.function().parameters.push(id);
        }
        let has_masked_prefix = heading.start() > self.file.rows[self.next_row - 1].range.start;
        let result = heading.child("function_result").map_or(heading.child("name"), Node::first);
        if let Some(result) = result.filter(|_| heading.kind() == "function_statement") {
            let id = self.builder.declare(&result.word(), SymbolKind::Variable);
            let symbol = self.builder.symbol(id);
            (symbol.storage, symbol.element) = (
                Storage::Parameter,
                heading
                    .field("type")
                    .map_or(if has_masked_prefix { Type::Unknown } else { symbol.element }, type_of),
            );
        }
    }

    pub(super) fn interface(&mut self, node: Node, output: &mut Vec<Statement>) {
        let generic = node.first().and_then(name_of);
        let start = self.file.rows[self.next_row - 1].span.start;
        self.declare_procedure(node.first());
        let bodies = node.children().filter(|child| matches!(child.kind(), "subroutine" | "function"));
        bodies.clone().for_each(|unit| self.declare_procedure(heading_of(unit)));
        let listed = node.children().flat_map(|statement| statement.fields("declarator")).map(Node::word);
        for specific in listed.chain(bodies.clone().filter_map(heading_of).filter_map(name_of)) {
            self.builder
                .aliases
                .extend(generic.as_ref().map(|name| (name.text.clone(), specific.text.clone())));
            let is_operator =
                node.first().is_some_and(|it| it.child("operator").or(it.child("assignment")).is_some());
            self.builder.bindings.extend(is_operator.then(|| (Name::default(), specific.text)));
        }
        for unit in bodies {
            self.rows_before(unit.start(), output);
            let Some(closer) = unit.children().last().filter(|_| self.builder.descend()) else { continue };
            let outer = self.open_unit(Some(unit), unit.span().start, true);
            self.builder.function().is_interface = true;
            let mut body = self.unit_body(Some(unit), closer.start());
            self.take_row_of(closer, &mut body);
            self.nest(&mut body);
            self.builder.close_function(outer, body, self.end);
            self.builder.ascend();
        }
        node.children().last().and_then(|closer| self.take_row_of(closer, output));
        self.builder.generics.extend(generic.map(|name| Generic { name: name.text, span: start..self.end }));
    }
}
