//! What only an editor asks of a program: the components of its types, and the names that reach the cursor
//! from other modules and headers. Other readings leave it empty, so no finding can depend on it.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::imports::Found;
use super::{Expr, ExprKind, Name, Program, StatementKind, SymbolId, SymbolKind};
use crate::Span;
use crate::summary::Entity;

#[derive(Debug, Default)]
pub struct Glossary {
    /// What the function at the cursor can name and does not declare, whether it does name it or not.
    pub imports: Vec<Import>,
    pub records: Vec<Record>,
    /// The types of the variables that may have components.
    pub types: FxHashMap<SymbolId, GlobalName>,
    has_passed_cursor: bool,
}

/// A name as its own file knows it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GlobalName {
    /// A Fortran module or a C++ class of another file. It is empty for this file and its headers.
    pub module: Name,
    pub name: Name,
}

#[derive(Debug)]
pub struct Import {
    /// As it is named here, after any renaming.
    pub name: Name,
    pub kind: SymbolKind,
    pub origin: GlobalName,
}

/// A structure, a class or a derived type. A `typedef` is one with a base and no components.
#[derive(Debug)]
pub struct Record {
    pub name: Name,
    /// The types whose components it has too.
    pub bases: Vec<GlobalName>,
    pub components: Vec<Component>,
}

#[derive(Debug)]
pub struct Component {
    pub name: Name,
    /// Its name in its declaration.
    pub span: Span,
    pub type_name: Option<GlobalName>,
}

/// The `a(i)%b%c` or `a[i].b->c` that leads to a component.
pub struct ComponentPath {
    pub variable: SymbolId,
    pub components: Vec<Name>,
    /// The last name.
    pub span: Span,
}

impl GlobalName {
    pub fn nearby(name: impl Into<Name>) -> GlobalName {
        GlobalName { module: Name::default(), name: name.into() }
    }

    fn of_export(entity: &Entity) -> Option<GlobalName> {
        let (module, name) = entity.origin.rsplit_once("::")?;
        Some(GlobalName { module: module.into(), name: name.into() })
    }
}

impl Builder<'_> {
    pub(super) fn keeps_glossary(&self) -> bool {
        self.context.cursor.is_some()
    }

    /// Call it as each function ends. The first that holds the cursor is the innermost.
    pub(super) fn list_imports(&mut self, function: &Span) {
        let holds_cursor = self.context.cursor.is_some_and(|cursor| function.contains(&cursor));
        if !holds_cursor || std::mem::replace(&mut self.glossary.has_passed_cursor, true) {
            return;
        }
        let scopes = self.scopes.iter().chain(self.modules.values());
        let listed = scopes.flat_map(|scope| &scope.uses).flat_map(|it| &it.items).map(|(local, _)| local);
        let of_this_file = self.modules.values().flat_map(|module| module.names.keys());
        let names: BTreeSet<&Name> = listed.chain(of_this_file).chain(self.context.modules.names()).collect();
        self.glossary.imports = names.into_iter().filter_map(|name| self.import_named(name)).collect();
    }

    /// Unlike the rules, it lets no module that was not found cast doubt on a name.
    fn import_named(&self, name: &str) -> Option<Import> {
        let import = |kind, origin| Some(Import { name: name.into(), kind, origin });
        for scope in self.scopes.iter().rev() {
            let own = scope.names.get(name).map(|id| &self.symbols[id.index()]);
            match self.find_through(&scope.uses, name, false) {
                _ if own.is_some_and(|it| it.is_declared && !it.is_imported && it.name == name) => {
                    return None;
                }
                Found::Foreign(entity) => return import(entity.kind, GlobalName::of_export(&entity)?),
                Found::Symbol(id) => {
                    let symbol = &self.symbols[id.index()];
                    let module = self.functions[symbol.owner].name.clone();
                    return import(symbol.kind, GlobalName { module, name: symbol.name.clone() });
                }
                Found::Doubt | Found::Nothing => {}
            }
        }
        import(self.context.modules.in_headers(name)?.kind, GlobalName::nearby(name))
    }

    /// What the name of a Fortran type stands for here.
    pub(super) fn global_name(&self, name: &str) -> GlobalName {
        self.import_named(name).map_or_else(|| GlobalName::nearby(name), |import| import.origin)
    }
}

impl Program {
    /// The path to the component whose name stands at an offset.
    #[doc(hidden)]
    pub fn component_at(&self, offset: usize) -> Option<ComponentPath> {
        let mut found = None;
        let mut is_at_offset = |expr: &Expr| {
            let ExprKind::Member(_, name) = &expr.kind else { return false };
            let span = expr.span.end.saturating_sub(name.len())..expr.span.end;
            let root = expr.root().filter(|_| (span.start..=span.end).contains(&offset));
            let Some(variable) = root else { return false };
            found = Some(ComponentPath { variable, components: components_of(expr), span });
            true
        };
        self.visit(&mut |_, statement| {
            let mut expressions = statement.expressions();
            if let StatementKind::Construct(construct) = &statement.kind {
                let directive = &construct.directive;
                let lists = directive.clauses.iter().flat_map(|it| &it.arguments).chain(&directive.arguments);
                expressions.extend(lists.flat_map(|list| &list.items).flat_map(|item| &item.expr));
            }
            expressions.iter().any(|expr| expr.any(&mut is_at_offset));
        });
        found
    }
}

/// From the outermost, of an expression that has a root.
fn components_of(expr: &Expr) -> Vec<Name> {
    let mut names = expr.children().next().map(components_of).unwrap_or_default();
    if let ExprKind::Member(_, name) = &expr.kind {
        names.push(name.clone());
    }
    names
}
