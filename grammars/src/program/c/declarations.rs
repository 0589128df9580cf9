//! Declarations of variables, types and functions. With no headers, a type is often known only by its place.

use super::Lowering;
use super::expressions::plain_name;
use crate::c::names::builtin_type;
use crate::program::{
    FunctionKind, Name, Shape, Statement, StatementKind, Storage, SymbolId, SymbolKind, Type,
};
use crate::syntax::Node;
use crate::{Language, lossy, words};

/// What stands before the names.
#[derive(Clone, Copy, Default)]
pub(super) struct Specifiers<'a> {
    /// The type, unless it is built in.
    named_type: Option<Node<'a>>,
    /// The type, whichever it is.
    type_node: Option<Node<'a>>,
    is_extern: bool,
    element: Type,
    shape: Shape,
    is_const: bool,
    is_constexpr: bool,
    is_static: bool,
    is_thread_local: bool,
    is_typedef: bool,
}

#[derive(Default)]
pub(super) struct Declarator<'a> {
    pub(super) name: Option<Node<'a>>,
    shape: Shape,
    is_reference: bool,
    is_const: bool,
    sizes: Vec<Node<'a>>,
    /// The brackets straight after the name: parameters, or in C++ the arguments of a constructor.
    pub(super) brackets: Option<Node<'a>>,
    value: Option<Node<'a>>,
}

impl<'a> Declarator<'a> {
    /// The tree nests from the outside in, so the last step is the one that applies to the name.
    pub(super) fn of(outermost: Option<Node<'a>>, specifiers: Specifiers) -> Declarator<'a> {
        let mut found =
            Declarator { shape: specifiers.shape, is_const: specifiers.is_const, ..Declarator::default() };
        let mut next = outermost;
        while let Some(node) = next {
            match node.kind().trim_start_matches("abstract_") {
                "init_declarator" => found.value = node.field("value"),
                "pointer_declarator" => {
                    let is_const = node.children().any(|qualifier| qualifier.bytes() == b"const");
                    (found.shape, found.is_const, found.brackets) = (Shape::Pointer, is_const, None);
                }
                "array_declarator" => {
                    found.sizes.splice(0..0, node.field("size").filter(|size| size.bytes() != b"*"));
                    (found.shape, found.brackets) = (Shape::Array, None);
                }
                "reference_declarator" => (found.is_reference, found.brackets) = (true, None),
                "function_declarator" => found.brackets = node.field("parameters"),
                "parenthesized_declarator" | "attributed_declarator" | "variadic_declarator" => {}
                _ => return Declarator { name: Some(node), ..found },
            }
            // A reference or a bracket has its declarator in no field.
            let is_inner = |child: &Node| child.role().is_empty() && !child.kind().ends_with("qualifier");
            next = node.field("declarator").or_else(|| node.children().find(is_inner));
        }
        found
    }
}

impl Lowering<'_> {
    pub(super) fn specifiers<'n>(&mut self, node: Node<'n>, output: &mut Vec<Statement>) -> Specifiers<'n> {
        let (element, shape) = node.field("type").map(|it| self.type_of(it, output)).unwrap_or_default();
        let mut found = Specifiers {
            element,
            shape,
            named_type: node.field("type").filter(|it| {
                matches!(it.kind(), "type_identifier" | "qualified_identifier" | "template_type")
            }),
            type_node: node.field("type"),
            is_typedef: node.kind() == "type_definition",
            ..Specifiers::default()
        };
        for word in
            node.children().filter(|it| matches!(it.kind(), "storage_class_specifier" | "type_qualifier"))
        {
            match word.bytes() {
                b"const" => found.is_const = true,
                b"constexpr" => (found.is_const, found.is_constexpr) = (true, true),
                b"static" => found.is_static = true,
                b"extern" => (found.is_static, found.is_extern) = (true, true),
                b"thread_local" | b"_Thread_local" | b"__thread" => found.is_thread_local = true,
                b"_Atomic" => found.element = Type::Record,
                _ => {}
            }
        }
        found
    }

    pub(super) fn type_of(&mut self, node: Node, output: &mut Vec<Statement>) -> (Type, Shape) {
        let has_word =
            |wanted: &[&str]| words(node.bytes()).any(|word| wanted.iter().any(|it| it.as_bytes() == word));
        let element = match node.kind() {
            "struct_specifier" | "union_specifier" | "class_specifier" | "enum_specifier" => {
                self.record(node, output)
            }
            "decltype" | "placeholder_type_specifier" => Type::Unknown,
            _ if has_word(&["complex", "_Complex"]) && !has_word(&["vector", "array"]) => Type::Complex,
            "sized_type_specifier" if has_word(&["double"]) => Type::Real,
            "sized_type_specifier" => Type::Integer,
            "primitive_type" => builtin_type(&lossy(node.bytes())).unwrap_or_default(),
            _ => {
                let name = plain_name(node).text;
                let is_atomic =
                    ["atomic_", "std::atomic", "_Atomic"].iter().any(|start| name.starts_with(start));
                match self.builder.type_named(&name) {
                    Some(known) => return known,
                    _ if is_atomic || node.bytes().ends_with(b">") => Type::Record,
                    _ => builtin_type(&name).unwrap_or_default(),
                }
            }
        };
        (element, Shape::Scalar)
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
        let name = plain_name(declarator.name.filter(|name| !name.is_missing())?);
        let earlier = self.builder.lookup(&name.text).filter(|_| self.builder.owner == 0);
        let was_thread_private = earlier.is_some_and(|id| self.builder.symbol(id).is_thread_private);
        let in_header =
            (self.builder.owner == 0).then(|| self.builder.context.modules.in_headers(&name.text));
        let is_on_device = in_header.flatten().is_some_and(|entity| entity.is_on_device);
        let namespace = Name::from(self.path.join("::"));
        let is_namesake = |id: SymbolId| self.builder.symbols[id.index()].origin() != namespace;
        // Namespaces are not kept apart, so which of two variables a bare name means is not known.
        let is_ambiguous = kind == SymbolKind::Variable
            && earlier.is_some_and(is_namesake)
            && !self.builder.scope().is_class;
        let (id, is_member) = (self.builder.declare(&name, kind), self.builder.scope().is_class);
        if let Some(type_node) = specifiers.type_node.filter(|_| self.builder.keeps_glossary()) {
            self.note_type(id, type_node);
        }
        let symbol = self.builder.symbol(id);
        if let Some(named) = specifiers.named_type.filter(|_| !self.is_shallow) {
            symbol.details_mut().type_name = plain_name(named).text;
        }
        symbol.is_internal = specifiers.is_static && !specifiers.is_extern;
        (symbol.is_defined_elsewhere, symbol.is_on_device) = (specifiers.is_extern, is_on_device);
        (symbol.element, symbol.shape) = (specifiers.element, declarator.shape);
        (symbol.is_read_only, symbol.is_alias) = (declarator.is_const, declarator.is_reference);
        symbol.is_thread_private = specifiers.is_thread_local || was_thread_private;
        if specifiers.is_static || specifiers.is_thread_local {
            // OpenMP has rules of its own for static members.
            (symbol.storage, symbol.may_be_hidden) = (Storage::Static, is_member);
        } else if is_member {
            symbol.storage = Storage::Member;
        }
        if symbol.owner == 0 && !is_member && !namespace.is_empty() {
            symbol.details_mut().origin = namespace;
        }
        if is_ambiguous {
            (symbol.kind, symbol.element, symbol.may_be_hidden) = (SymbolKind::Unseen, Type::Unknown, true);
            (symbol.is_read_only, symbol.details_mut().origin) = (false, "?".into());
        }
        Some(id)
    }

    /// `declarations` are those of a parameter list, or those that follow an old-style one.
    pub(super) fn parameters<'n>(&mut self, declarations: impl Iterator<Item = Node<'n>>) {
        for declaration in declarations {
            let specifiers = self.specifiers(declaration, &mut Vec::new());
            self.builder.scope().hides |= declaration.is_masked() || declaration.has_error();
            for declarator in declaration.fields("declarator").map(|it| Declarator::of(Some(it), specifiers))
            {
                let Some(id) = self.add_symbol(specifiers, &declarator, false) else { continue };
                let symbol = self.builder.symbol(id);
                symbol.storage = Storage::Parameter;
                if symbol.shape == Shape::Array && !symbol.is_alias || declarator.brackets.is_some() {
                    (symbol.shape, symbol.is_read_only) = (Shape::Pointer, false);
                }
                self.builder.function().parameters.push(id);
            }
        }
    }

    /// Any node that has a type and declarators.
    pub(super) fn declaration(&mut self, node: Node, output: &mut Vec<Statement>) {
        let specifiers = self.specifiers(node, output);
        let may_hide_names = node.has_error() || node.is_masked() && node.bytes().contains(&b',');
        self.builder.scope().hides |= may_hide_names && self.builder.owner > 0;
        let own_value = node.field("value").or(node.field("default_value"));
        for whole in node.fields("declarator") {
            let mut declarator = Declarator::of(Some(whole), specifiers);
            if declarator.name.is_some_and(|name| name.kind() == "structured_binding_declarator") {
                self.bindings(&declarator, output);
                continue;
            }
            let arguments = declarator.brackets.filter(|&brackets| self.are_constructor_arguments(brackets));
            let is_function = declarator.brackets.is_some() && arguments.is_none();
            declarator.value = declarator.value.or(arguments).or(own_value);
            let sizes = declarator.sizes.iter().map(|&size| self.expression(size)).collect();
            let Some(symbol) = self.add_symbol(specifiers, &declarator, is_function) else { continue };
            let is_construction = |value: Node| {
                specifiers.element == Type::Record
                    && !whole.bytes()[..value.start().saturating_sub(whole.start()).min(whole.bytes().len())]
                        .contains(&b'=')
            };
            let value = declarator.value.map(|value| match is_construction(value) {
                true => {
                    self.lambdas_in(value, declarator.name);
                    self.unknown(value)
                }
                false => self.initializer(value, declarator.name),
            });
            let known = value.as_ref().and_then(|value| value.constant(&self.builder.symbols));
            let known = known.filter(|_| specifiers.element == Type::Integer);
            let is_fixed_scalar =
                declarator.is_const && declarator.shape == Shape::Scalar && !declarator.is_reference;
            let is_variable = self.builder.symbol(symbol).kind == SymbolKind::Variable;
            if is_fixed_scalar && is_variable && (specifiers.is_constexpr || known.is_some()) {
                self.builder.symbol(symbol).kind = SymbolKind::Constant(known);
            }
            let span = self.code.text.span(&(node.start()..whole.end()));
            output.push(Statement { kind: StatementKind::Declare { symbol, sizes, value }, span });
        }
    }

    /// The grammar reads a local `T a(n);` as a function whose parameter has the type `n`.
    fn are_constructor_arguments(&mut self, brackets: Node) -> bool {
        let is_local =
            self.builder.function().kind != FunctionKind::Declarations && !self.builder.scope().is_class;
        let is_value = |parameter: Node| {
            let name = parameter
                .field("type")
                .filter(|it| matches!(it.kind(), "type_identifier" | "qualified_identifier"));
            name.is_some_and(|name| match self.builder.kind_of(&plain_name(name).text) {
                SymbolKind::Type => false,
                SymbolKind::Unseen => {
                    parameter.field("declarator").is_none_or(|it| it.kind().starts_with("abstract"))
                }
                _ => true,
            })
        };
        is_local && self.builder.language == Language::Cpp && brackets.first().is_some_and(is_value)
    }

    /// `auto [a, b] = pair`.
    fn bindings(&mut self, declarator: &Declarator, output: &mut Vec<Statement>) {
        output.extend(declarator.value.map(|value| Statement::of(self.expression(value))));
        for name in declarator.name.into_iter().flat_map(Node::children) {
            let symbol = self.builder.declare(&name.word(), SymbolKind::Variable);
            self.builder.symbol(symbol).is_alias = true;
            let kind = StatementKind::Declare { symbol, sizes: Vec::new(), value: None };
            output.push(Statement { kind, span: name.span() });
        }
    }

    /// `using T = double;`
    pub(super) fn alias(&mut self, node: Node) -> Option<SymbolId> {
        let target = node.field("type")?;
        let specifiers = Specifiers { is_typedef: true, ..self.specifiers(target, &mut Vec::new()) };
        let declarator =
            Declarator { name: node.field("name"), ..Declarator::of(target.field("declarator"), specifiers) };
        self.add_symbol(specifiers, &declarator, false)
    }
}
