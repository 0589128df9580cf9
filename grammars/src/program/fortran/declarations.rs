//! The statements of a specification part.

use bstr::ByteSlice;

use super::Lowering;
use crate::fortran::Row;
use crate::leading_word;
use crate::program::{
    Name, Purpose, Shape, Statement, StatementKind, Storage, Symbol, SymbolId, SymbolKind, Type,
};
use crate::summary::Use;
use crate::syntax::Node;

#[derive(Clone, Copy, Default)]
struct Attributes<'a> {
    /// The brackets of DIMENSION.
    extents: Option<Node<'a>>,
    is_output: bool,
    is_optional: bool,
    is_polymorphic: bool,
    is_coarray: bool,
    is_procedure: bool,
    is_array: bool,
    is_assumed_size: bool,
    is_saved: bool,
    is_constant: bool,
    is_pointer: bool,
    is_allocatable: bool,
    is_input: bool,
    is_value: bool,
    is_on_device: bool,
    is_public: Option<bool>,
}

const INTRINSIC_TYPES: &str = "integer real doubleprecision complex logical character";

pub(super) fn type_of(node: Node) -> Type {
    let mut text = squeezed(node);
    // `type(real(8))` is another way to write `real(8)`.
    if let Some(inside) = text.strip_prefix("type(")
        && INTRINSIC_TYPES.split(' ').any(|name| name.as_bytes() == leading_word(inside.as_bytes()))
    {
        text = inside.into();
    }
    let types = [
        ("integer", Type::Integer),
        ("byte", Type::Integer),
        ("real", Type::Real),
        ("doubleprecision", Type::Real),
        ("doublecomplex", Type::Complex),
        ("complex", Type::Complex),
        ("logical", Type::Logical),
        ("character", Type::Character),
        ("type(", Type::Record),
        ("class(", Type::Record),
    ];
    types.into_iter().find(|(start, _)| text.starts_with(start)).map_or(Type::Unknown, |(_, element)| element)
}

/// Whether a statement that the grammar does not know may say something about the names in it.
pub(super) fn starts_declaration(text: &[u8]) -> bool {
    const KEYWORDS: &str = "byte character class common complex data dimension double doubleprecision \
        equivalence integer logical parameter pointer real record save type";
    text.contains_str("::") || KEYWORDS.split_ascii_whitespace().any(|it| it.as_bytes() == leading_word(text))
}

fn squeezed(node: Node) -> Name {
    node.bytes().iter().filter(|&&byte| byte != b' ').map(|&byte| char::from(byte)).collect()
}

/// Whether the last extent of a list is `*`.
fn is_assumed_size(extents: Node) -> bool {
    extents.children().last().is_some_and(|last| last.bytes().ends_with(b"*"))
}

impl<'a> Attributes<'a> {
    fn of(statement: Node<'a>) -> Attributes<'a> {
        let is_procedure = statement.field("type").is_some_and(|it| it.kind() == "procedure");
        let is_on_device = statement.child("variable_attributes").is_some();
        let is_polymorphic = statement.field("type").is_some_and(|it| it.bytes().starts_with(b"class"));
        let mut found = Attributes { is_procedure, is_on_device, is_polymorphic, ..Attributes::default() };
        // The grammar puts the `pointer` of `procedure(f), pointer` inside the type.
        let in_type = statement.field("type").into_iter().flat_map(Node::children);
        let is_attribute = |child: &Node| matches!(child.kind(), "type_qualifier" | "procedure_attribute");
        for attribute in in_type.chain(statement.children()).filter(is_attribute) {
            match squeezed(attribute).as_str() {
                "external" | "intrinsic" => found.is_procedure = true,
                "save" | "static" => found.is_saved = true,
                "parameter" => found.is_constant = true,
                "pointer" => found.is_pointer = true,
                "allocatable" => found.is_allocatable = true,
                "intent(in)" => found.is_input = true,
                "intent(out)" => found.is_output = true,
                "optional" => found.is_optional = true,
                "public" => found.is_public = Some(true),
                "private" => found.is_public = Some(false),
                "device" | "managed" | "constant" => found.is_on_device = true,
                "value" => found.is_value = true,
                other if other.starts_with("codimension[") => found.is_coarray = true,
                other if other.starts_with("dimension(") => {
                    found.extents = attribute.first();
                    (found.is_array, found.is_assumed_size) =
                        (true, attribute.first().is_some_and(is_assumed_size))
                }
                _ => {}
            }
        }
        found
    }
}

impl Lowering<'_> {
    /// Returns whether the statement is a declaration.
    pub(super) fn declaration(&mut self, node: Node, output: &mut Vec<Statement>) -> bool {
        let names = || node.descendants().filter(|it| it.kind() == "identifier");
        match node.kind() {
            "variable_modification"
                if matches!(node.first().map(Node::bytes), Some(b"public" | b"private")) =>
            {
                let is_public = Attributes::of(node).is_public;
                node.fields("declarator").for_each(|name| self.set_access(name.word().text, is_public));
            }
            "variable_declaration" | "variable_modification" => {
                let (element, attributes) = (node.field("type").map(type_of), Attributes::of(node));
                let derived_type = self.derived_type_of(node);
                for declarator in node.fields("declarator") {
                    let id = self.entity(declarator, element, attributes, output);
                    self.builder.glossary.types.extend(derived_type.clone().map(|it| (id, it)));
                }
            }
            "parameter_statement" => {
                let constant = Attributes { is_constant: true, ..Attributes::default() };
                node.children().for_each(|it| _ = self.entity(it, None, constant, output));
            }
            "save_statement" => {
                self.builder.scope().saves_all |= node.first().is_none();
                names().for_each(|it| {
                    self.entity(it, None, Attributes { is_saved: true, ..Attributes::default() }, output);
                });
            }
            "cray_pointer_declaration" => node.children().for_each(|pair| _ = self.cray_pointer(pair)),
            // The grammar may take `pointer (p, a)` for a call.
            "call_expression" if node.first().is_some_and(|it| it.bytes() == b"pointer") => {
                node.child("argument_list").into_iter().for_each(|pair| _ = self.cray_pointer(pair))
            }
            "use_statement" => _ = self.use_module(node),
            "implicit_statement" => self.implicit(node),
            "common_statement" => self.common(node),
            "namelist_statement" => self.mark(names(), |symbol| symbol.is_in_namelist = true),
            "equivalence_statement" => {
                self.mark(names(), |symbol| (symbol.is_alias, symbol.is_in_equivalence) = (true, true))
            }
            "data_statement" => self.data(node),
            "private_statement" | "public_statement" => self.access(node),
            "import_statement" | "bind_statement" => {}
            _ => return false,
        }
        true
    }

    fn mark<'n>(&mut self, names: impl Iterator<Item = Node<'n>>, change: impl Fn(&mut Symbol)) {
        for name in names {
            let id = self.builder.resolve(&name.word());
            change(self.builder.symbol(id));
        }
    }

    /// DATA saves what it initialises. In an implied loop only the arrays are initialised.
    fn data(&mut self, statement: Node) {
        self.builder.block_hazards.push(statement.span().start);
        for object in statement.children().flat_map(Node::children).filter(|it| it.kind() != "data_value") {
            let names =
                std::iter::once(object).chain(object.descendants()).filter(|it| it.kind() == "identifier");
            match object.kind() {
                "implied_do_loop_expression" => self.mark(names, |symbol| {
                    symbol.may_be_hidden |= symbol.shape == Shape::Array && symbol.storage != Storage::Static
                }),
                _ => self.mark(names.take(1), |symbol| symbol.storage = Storage::Static),
            }
        }
    }

    /// One name of a declaration, with its extents and its value.
    fn entity(
        &mut self,
        node: Node,
        element: Option<Type>,
        attributes: Attributes,
        output: &mut Vec<Statement>,
    ) -> SymbolId {
        let has_value = node.kind().ends_with("init_declarator")
            || matches!(node.kind(), "data_declarator" | "parameter_assignment");
        let declarator = node.first().filter(|_| has_value).unwrap_or(node);
        let kind = if attributes.is_procedure { SymbolKind::Procedure } else { SymbolKind::Variable };
        let id = self.declarator(declarator, kind);
        if let Some(extents) = attributes.extents.filter(|_| declarator.child("size").is_none()) {
            self.set_extents(id, extents);
        }
        let is_value_needed = attributes.is_constant || self.builder.context.purpose == Purpose::Behaviour;
        let initial = node.children().last().filter(|_| has_value && is_value_needed);
        let initial = initial.map(|value| self.builder.expression(value));
        let value = initial.as_ref().and_then(|value| value.constant(&self.builder.symbols));
        let symbol = self.builder.symbol(id);
        if initial.is_some() {
            symbol.details_mut().initial = initial;
        }
        symbol.is_output |= attributes.is_output;
        symbol.is_optional |= attributes.is_optional;
        symbol.is_polymorphic |= attributes.is_polymorphic;
        symbol.is_coarray |= attributes.is_coarray || declarator.kind() == "coarray_declarator";
        symbol.is_typed |= element.is_some();
        symbol.element = element.unwrap_or(symbol.element);
        symbol.is_fortran_pointer |= attributes.is_pointer;
        symbol.is_alias |= attributes.is_pointer;
        symbol.is_allocatable |= attributes.is_allocatable;
        symbol.is_on_device |= attributes.is_on_device;
        symbol.is_read_only |= attributes.is_input;
        if attributes.is_array {
            symbol.shape = Shape::Array;
            symbol.is_assumed_size |= attributes.is_assumed_size && declarator.kind() == "identifier";
        }
        if attributes.is_constant {
            symbol.kind = SymbolKind::Constant(value.filter(|_| symbol.element == Type::Integer));
        } else if attributes.is_saved || has_value {
            symbol.storage = Storage::Static;
        } else if attributes.is_value {
            symbol.storage = Storage::Automatic;
        }
        let kind = StatementKind::Declare { symbol: id, sizes: Vec::new(), value: None };
        output.extend(element.map(|_| Statement { kind, span: symbol.span.clone() }));
        let name = symbol.name.clone();
        self.set_access(name, attributes.is_public);
        id
    }

    /// Declares a name, as an array if extents follow it.
    fn declarator(&mut self, node: Node, kind: SymbolKind) -> SymbolId {
        let name = node.descendants().find(|it| it.kind() == "identifier").unwrap_or(node).word();
        let id = self.builder.declare(&name, kind);
        let symbol = self.builder.symbol(id);
        (symbol.span, symbol.may_be_hidden) = (name.span, false);
        if let Some(extents) = node.descendants().find(|it| it.kind() == "size") {
            (symbol.shape, symbol.is_assumed_size) = (Shape::Array, is_assumed_size(extents));
            self.set_extents(id, extents);
        }
        id
    }

    fn set_extents(&mut self, id: SymbolId, list: Node) {
        let is_assumed_rank = list.child("assumed_rank").is_some();
        self.builder.symbol(id).rank = if is_assumed_rank { 0 } else { list.children().count() as u8 };
        if matches!(self.builder.context.purpose, Purpose::Findings | Purpose::Behaviour) {
            let extents = self.expressions(list.children());
            self.builder.symbol(id).details_mut().extents = extents;
        }
    }

    /// `procedure :: area => circle_area` or `generic :: add => add_one, add_many`, inside a type.
    pub(super) fn bindings(&mut self, row: &Row) -> Option<()> {
        let tree = self.file.parse_binding(&self.builder.context.trees, row)?;
        let statement = tree.root().descendants().find(|it| it.field("declarator").is_some())?;
        let passes_object_first =
            |attribute: Node| !attribute.bytes().contains_str("pass") || squeezed(attribute) == "pass";
        statement
            .children()
            .filter(|it| it.kind() == "procedure_attribute")
            .all(passes_object_first)
            .then_some(())?;
        for declarator in statement.fields("declarator") {
            let name = declarator.child("binding_name").unwrap_or(declarator).word().text;
            let targets =
                declarator.children().skip(1).chain(declarator.first().is_none().then_some(declarator));
            self.builder.bindings.extend(targets.map(|target| (name.clone(), target.word().text)));
        }
        Some(())
    }

    fn cray_pointer(&mut self, pair: Node) -> Option<()> {
        let pointer = self.declarator(pair.first()?, SymbolKind::Variable);
        self.builder.symbol(pointer).element = Type::Integer;
        let pointee = self.declarator(pair.children().last()?, SymbolKind::Variable);
        let pointee = self.builder.symbol(pointee);
        (pointee.kind, pointee.is_alias, pointee.may_be_hidden) = (SymbolKind::Unseen, true, true);
        pointee.is_cray_pointee = true;
        Some(())
    }

    fn common(&mut self, statement: Node) {
        let mut block = Name::default();
        let is_group = |node: &Node| node.kind() == "variable_group";
        for part in
            statement.children().flat_map(|it| if is_group(&it) { it.children().collect() } else { vec![it] })
        {
            if part.kind() == "name" {
                block = part.word().text;
                continue;
            }
            let (id, hides) = (self.declarator(part, SymbolKind::Variable), self.builder.scope().hides);
            let symbol = self.builder.symbol(id);
            (symbol.storage, symbol.common_block, symbol.may_be_hidden) =
                (Storage::Static, Some(block.clone()), hides);
        }
    }

    fn use_module(&mut self, statement: Node) -> Option<()> {
        let (module, only) = (statement.child("module_name")?.word().text, statement.child("included_items"));
        let names = |item: Node| match item.kind() {
            "identifier" => Some((item.word(), item.word().text)),
            "use_alias" => Some((item.first()?.word(), item.children().last()?.word().text)),
            _ => None,
        };
        let (locals, remotes): (Vec<_>, Vec<_>) =
            only.unwrap_or(statement).children().filter_map(names).unzip();
        let items = locals.iter().map(|local| local.text.clone()).zip(remotes).collect();
        self.builder.use_module(Use::new(module, items, only.is_some()), &locals);
        Some(())
    }

    /// A PUBLIC or PRIVATE statement.
    fn access(&mut self, statement: Node) {
        let is_public = statement.kind() == "public_statement";
        if statement.first().is_none() {
            self.builder.scope().access.is_private_by_default = !is_public;
        }
        statement.children().for_each(|name| self.set_access(name.word().text, Some(is_public)));
    }

    fn set_access(&mut self, name: Name, is_public: Option<bool>) {
        let access = &mut self.builder.scope().access;
        match is_public {
            Some(true) => _ = access.public.insert(name),
            Some(false) => _ = access.private.insert(name),
            None => {}
        }
    }

    fn implicit(&mut self, statement: Node) {
        let (implicit, mut element) = (&mut self.builder.scope().implicit, Type::Unknown);
        for part in statement.children() {
            match (part.kind(), part.bytes()) {
                ("none", _) if squeezed(statement) == "implicitnone(external)" => {}
                ("none", _) => *implicit = [None; 26],
                (
                    "implicit_range",
                    &[first @ b'a'..=b'z', .., last @ b'a'..=b'z'] | &[first @ last @ b'a'..=b'z'],
                ) => (first..=last).for_each(|letter| implicit[usize::from(letter - b'a')] = Some(element)),
                _ => element = type_of(part),
            }
        }
        // Dummy arguments are declared before the IMPLICIT statement that gives their type.
        let implicit = *implicit;
        for id in self.builder.function().parameters.clone() {
            let symbol = self.builder.symbol(id);
            let letter =
                symbol.name.bytes().next().map_or(usize::MAX, |it| usize::from(it.wrapping_sub(b'a')));
            symbol.element = implicit.get(letter).copied().flatten().unwrap_or_default();
        }
    }

    /// A derived type, whose components are no variables, or an enumeration.
    pub(super) fn type_definition(&mut self, node: Node, output: &mut Vec<Statement>) {
        if let Some(name) = node.first().and_then(|heading| heading.child("type_name")) {
            self.builder.declare(&name.word(), SymbolKind::Type);
            let access = node.first().and_then(|heading| heading.field("access"));
            self.set_access(name.word().text, access.map(|it| it.bytes() == b"public"));
            if let Some(heading) = node.first().filter(|_| self.builder.keeps_glossary()) {
                self.open_record(heading, name);
            }
        }
        let constant = Attributes { is_constant: true, ..Attributes::default() };
        for enumerator in node.children().flat_map(|statement| statement.fields("declarator")) {
            self.entity(enumerator, Some(Type::Integer), constant, output);
        }
        node.children().last().and_then(|closer| self.take_row_of(closer, output));
    }
}
