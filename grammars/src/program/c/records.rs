//! Structures, classes and their members, for the glossary.

use super::Lowering;
use super::declarations::{Declarator, Specifiers};
use super::expressions::plain_name;
use crate::program::{Component, GlobalName, Record, SymbolId, SymbolKind};
use crate::syntax::Node;

/// Without its namespace. A structure that has no name is known by its place.
fn name_of_type(node: Node) -> Option<GlobalName> {
    match node.kind() {
        "struct_specifier" | "union_specifier" | "class_specifier" => {
            let by_place = || Some(GlobalName::nearby(format!("@{}", node.span().start)));
            node.field("name").map_or_else(by_place, name_of_type)
        }
        "type_identifier" | "qualified_identifier" | "template_type" => {
            plain_name(node).text.rsplit("::").next().map(GlobalName::nearby)
        }
        _ => None,
    }
}

impl Lowering<'_> {
    /// Notes the type of a variable, or what a `typedef` stands for.
    pub(super) fn note_type(&mut self, id: SymbolId, type_node: Node) {
        let Some(type_name) = name_of_type(type_node) else { return };
        let symbol = &self.builder.symbols[id.index()];
        if symbol.kind == SymbolKind::Type {
            let alias = Record { name: symbol.name.clone(), bases: vec![type_name], components: Vec::new() };
            self.builder.glossary.records.push(alias);
        } else {
            self.builder.glossary.types.insert(id, type_name);
        }
    }

    /// Notes a structure or a class, and those that are defined inside it.
    pub(super) fn note_records(&mut self, outermost: Node) {
        let all = std::iter::once(outermost).chain(outermost.descendants());
        self.builder.glossary.records.extend(all.filter_map(record));
    }
}

fn record(node: Node) -> Option<Record> {
    let (name, body) = (name_of_type(node)?.name, node.field("body")?);
    let inherited = node.child("base_class_clause").into_iter().flat_map(Node::children);
    let (mut bases, mut components): (Vec<_>, _) = (inherited.filter_map(name_of_type).collect(), Vec::new());
    for field in body.children().filter(|it| it.kind() == "field_declaration") {
        let type_name = field.field("type").and_then(name_of_type);
        // The members of `union { int a; float b; };` belong to the structure around it.
        let is_anonymous = field.field("declarator").is_none();
        bases.extend(type_name.clone().filter(|it| is_anonymous && it.name.starts_with('@')));
        let declarators =
            field.fields("declarator").map(|it| Declarator::of(Some(it), Specifiers::default()));
        let names = declarators.filter(|it| it.brackets.is_none()).filter_map(|it| it.name).map(plain_name);
        components.extend(names.map(|it| Component {
            name: it.text,
            span: it.span,
            type_name: type_name.clone(),
        }));
    }
    Some(Record { name, bases, components })
}
