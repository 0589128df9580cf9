//! The names that USE statements bring into a scope, from this file's modules and from those of other files.

use rustc_hash::FxHashSet;

use super::builder::{Builder, Scope};
use super::{Shape, Storage, SymbolId, SymbolKind, Type};
use crate::summary::{Entity, Export, Use};
use crate::text::Word;

pub(super) enum Found {
    Symbol(SymbolId),
    /// Another file declares it.
    Foreign(Entity),
    /// A module that cannot be seen may declare it.
    Doubt,
    Nothing,
}

impl Builder<'_> {
    /// What a name means in one scope, leaving out the scopes around that.
    pub(super) fn find_in(&self, scope: &Scope, name: &str) -> Found {
        match scope.names.get(name) {
            Some(&id) => Found::Symbol(id),
            None => self.find_through(&scope.uses, name, scope.is_incomplete),
        }
    }

    /// Whether a USE statement of the innermost Fortran scope brings in a variable of this name.
    pub(super) fn is_used_variable(&self, name: &str) -> bool {
        let uses = self.own_uses();
        self.language.is_fortran()
            && match self.find_through(uses, name, false) {
                Found::Symbol(id) => self.symbols[id.index()].kind == SymbolKind::Variable,
                Found::Foreign(entity) => entity.kind == SymbolKind::Variable,
                Found::Doubt | Found::Nothing => false,
            }
    }

    /// What some USE statements make visible as `local`.
    pub(super) fn find_through<'s>(
        &'s self,
        statements: &'s [Use],
        local: &'s str,
        mut is_in_doubt: bool,
    ) -> Found {
        let mut pending: Vec<(&Use, &str)> = statements.iter().map(|statement| (statement, local)).collect();
        let mut seen = FxHashSet::default();
        while let Some((statement, local)) = pending.pop() {
            let Some(name) = statement.remote_name(local) else { continue };
            let Some(module) = self.module(&statement.module) else {
                match self.context.modules.through(statement, local) {
                    Export::Known(entity) => return Found::Foreign(entity),
                    Export::Unknown => is_in_doubt = true,
                    Export::Nothing => {}
                }
                continue;
            };
            // With implicit types, PUBLIC alone declares a variable.
            is_in_doubt |= module.is_incomplete || module.access.public.contains(name);
            let is_visible = statement.sees_private || module.access.is_public(name);
            match module.names.get(name) {
                _ if !is_visible || !seen.insert((&statement.module, name)) => {}
                Some(&id) => return Found::Symbol(id),
                None => pending.extend(module.uses.iter().map(|inner| (inner, name))),
            }
        }
        if is_in_doubt { Found::Doubt } else { Found::Nothing }
    }

    /// Takes a USE statement. `locals` are the local names of its items.
    pub(super) fn use_module(&mut self, mut statement: Use, locals: &[Word]) {
        let own = self.module(&statement.module);
        let is_known =
            own.is_some() || self.context.modules.has(&statement.module) || statement.is_of_runtime();
        let hides = !statement.is_only && own.map_or(!is_known, |module| module.hides);
        let is_from_elsewhere =
            own.map_or(!statement.is_of_runtime(), |module| module.has_imports && !statement.is_only);
        let renames = statement.items.iter().any(|(local, remote)| local != remote);
        self.aliases.extend(statement.items.iter().filter(|(local, remote)| local != remote).cloned());
        for local in locals {
            let is_known_as_unseen =
                self.lookup(&local.text).is_some() && self.kind_of(&local.text) == SymbolKind::Unseen;
            match self.find_through(std::slice::from_ref(&statement), &local.text, false) {
                Found::Symbol(id) => self.import(local.text.clone(), id),
                Found::Foreign(entity) => {
                    let id = self.declare(local, SymbolKind::Unseen);
                    self.describe_import(id, entity);
                }
                _ if is_known_as_unseen => {}
                _ => {
                    let id = self.declare(local, SymbolKind::Unseen);
                    let symbol = self.symbol(id);
                    (symbol.element, symbol.storage, symbol.may_be_hidden) =
                        (Type::Unknown, Storage::Static, true);
                    symbol.is_imported = true;
                }
            }
        }
        let scope = self.scope();
        scope.hides |= hides;
        scope.has_imports |= renames || is_from_elsewhere;
        scope.uses.iter_mut().for_each(|earlier| earlier.share_renames(&mut statement));
        scope.uses.push(statement);
    }

    /// Makes the members of a class visible in a method that is defined outside it.
    pub(super) fn use_class(&mut self, class: &str) {
        self.scope().uses.push(Use::new(class.into(), Vec::new(), false));
    }

    pub(super) fn describe_import(&mut self, id: SymbolId, entity: Entity) {
        let is_fortran = self.language.is_fortran();
        let type_name = entity.type_name.clone();
        let of_other_header =
            (entity.element == Type::Unknown).then(|| self.type_named(&type_name)).flatten();
        let symbol = self.symbol(id);
        entity.describe(symbol);
        (symbol.is_declared, symbol.is_imported) = (true, true);
        if !is_fortran {
            symbol.owner = 0;
        }
        if let Some((element, shape)) = of_other_header {
            symbol.element = element;
            symbol.shape = if symbol.shape == Shape::Scalar { shape } else { symbol.shape };
        }
    }
}
