//! The names that USE statements bring into a scope, from this file's modules and from those of other files.

use super::builder::{Builder, Scope};
use super::{Storage, SymbolId, SymbolKind, Type};
use crate::summary::{Entity, Export, Use};
use crate::text::Word;

/// How many of the file's own modules a name may pass through.
const LONGEST_CHAIN: usize = 8;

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
    pub(super) fn find_in(&self, scope: &Scope, name: &str, depth: usize) -> Found {
        if let Some(&id) = scope.names.get(name) {
            return Found::Symbol(id);
        }
        let mut otherwise = if scope.is_incomplete { Found::Doubt } else { Found::Nothing };
        for statement in &scope.uses {
            match self.find_through(statement, name, depth) {
                Found::Nothing => {}
                Found::Doubt => otherwise = Found::Doubt,
                found => return found,
            }
        }
        otherwise
    }

    fn find_through(&self, statement: &Use, local: &str, depth: usize) -> Found {
        match (self.module(&statement.module), statement.remote_name(local)) {
            (_, None) => Found::Nothing,
            (Some(_), _) if depth == LONGEST_CHAIN => Found::Doubt,
            (Some(module), Some(name)) if statement.sees_private || module.access.is_public(name) => {
                self.find_in(module, name, depth + 1)
            }
            (Some(module), _) => {
                if module.is_incomplete {
                    Found::Doubt
                } else {
                    Found::Nothing
                }
            }
            (None, _) => match self.context.modules.through(statement, local) {
                Export::Known(entity) => Found::Foreign(entity),
                Export::Unknown => Found::Doubt,
                Export::Nothing => Found::Nothing,
            },
        }
    }

    /// Takes a USE statement. `locals` are the local names of its items.
    pub(super) fn use_module(&mut self, statement: Use, locals: &[Word]) {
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
            match self.find_through(&statement, &local.text, 0) {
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
        scope.uses.push(statement);
    }

    pub(super) fn describe_import(&mut self, id: SymbolId, entity: Entity) {
        let symbol = self.symbol(id);
        entity.describe(symbol);
        (symbol.storage, symbol.is_declared, symbol.is_imported) = (Storage::Static, true, true);
    }
}
