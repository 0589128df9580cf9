//! Derived types and their components, for the glossary.

use super::Lowering;
use crate::fortran::Row;
use crate::program::{Component, GlobalName, Record};
use crate::syntax::Node;

impl Lowering<'_> {
    /// The `t` of a declaration that starts with `type(t)` or `class(t)`.
    pub(super) fn derived_type_of(&self, declaration: Node) -> Option<GlobalName> {
        let name = declaration.field("type").filter(|_| self.builder.keeps_glossary())?.child("type_name")?;
        Some(self.builder.global_name(&name.word().text))
    }

    /// Its components follow, row by row.
    pub(super) fn open_record(&mut self, heading: Node, name: Node) {
        let parent = heading.child("base_type_specifier").and_then(Node::first);
        let bases = parent.map(|it| self.builder.global_name(&it.word().text)).into_iter().collect();
        self.builder.glossary.records.push(Record { name: name.word().text, bases, components: Vec::new() });
    }

    pub(super) fn add_components(&mut self, row: &Row) -> Option<()> {
        let tree = self.file.parse_alone(&self.builder.context.trees, row)?;
        let declaration = tree.root().child("program")?.child("variable_declaration")?;
        declaration.field("type").filter(|it| it.kind() != "procedure")?;
        let type_name = self.derived_type_of(declaration);
        let component = |declarator: Node| {
            let name = declarator.descendants().find(|it| it.kind() == "identifier");
            let name = name.unwrap_or(declarator).word();
            Component { name: name.text, span: name.span, type_name: type_name.clone() }
        };
        let record = self.builder.glossary.records.last_mut()?;
        record.components.extend(declaration.fields("declarator").map(component));
        Some(())
    }
}
