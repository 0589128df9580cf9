//! Fortran modules, and what a name means to a scope that uses one. The top level of a C header, and each of
//! its classes, are modules too.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::program::{ArgumentUse, Name, Shape, Storage, Symbol, SymbolKind, Type};

/// The modules of the runtimes, whose names all have prefixes that no user would choose.
const RUNTIME_MODULES: [&str; 5] = ["omp_lib", "omp_lib_kinds", "openacc", "openacc_kinds", "iso_c_binding"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Module {
    /// A submodule's is `module:submodule`, and a header's is empty.
    pub name: Name,
    pub uses: Vec<Use>,
    pub(crate) entities: BTreeMap<Name, Entity>,
    pub(crate) access: Access,
    /// Whether text that was not read, or that differs from build to build, may declare more or add to
    /// declarations.
    pub(crate) is_incomplete: bool,
}

/// A USE statement, or the tie of a submodule to its parent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Use {
    pub module: Name,
    /// The local name and the module's own name of each item that it lists.
    pub(crate) items: Vec<(Name, Name)>,
    pub(crate) is_only: bool,
    /// The module's names that any USE of it in the same scope renames, and so hides.
    pub(crate) renamed: BTreeSet<Name>,
    pub(crate) sees_private: bool,
}

/// What PUBLIC and PRIVATE say.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Access {
    pub(crate) is_private_by_default: bool,
    pub(crate) public: BTreeSet<Name>,
    pub(crate) private: BTreeSet<Name>,
}

/// What a module declares under a name. Its kind is `Unseen` if builds disagree about it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Entity {
    pub(crate) kind: SymbolKind,
    pub(crate) element: Type,
    pub(crate) shape: Shape,
    pub(crate) type_name: Name,
    pub(super) arguments: Vec<(Name, ArgumentUse)>,
    pub(super) routine_level: Name,
    /// `module::name`, once it has been found through a USE statement.
    #[serde(skip)]
    pub(crate) origin: Name,
    common_block: Option<Name>,
    rank: u8,
    is_member: bool,
    is_read_only: bool,
    is_internal: bool,
    is_polymorphic: bool,
    is_alias: bool,
    is_pointer: bool,
    is_allocatable: bool,
    is_thread_private: bool,
    pub(crate) is_on_device: bool,
    is_in_namelist: bool,
    pub(crate) may_be_hidden: bool,
}

/// What a module offers under a name.
pub(crate) enum Export {
    Known(Entity),
    /// It may offer something, which cannot be seen.
    Unknown,
    Nothing,
}

/// The modules of other files that a file can reach, by their names. One that is missing or ambiguous is not
/// among them.
#[derive(Clone, Default)]
pub struct Modules<'a> {
    named: FxHashMap<&'a str, &'a Module>,
    headers: Vec<&'a Module>,
}

impl<'a> FromIterator<&'a Module> for Modules<'a> {
    fn from_iter<I: IntoIterator<Item = &'a Module>>(modules: I) -> Modules<'a> {
        let (headers, named): (Vec<_>, Vec<_>) = modules.into_iter().partition(|it| it.name.is_empty());
        let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
        named.iter().for_each(|module| *counts.entry(&module.name).or_default() += 1);
        // Two namespaces may each have a class of one name.
        let unique = named.iter().filter(|module| counts[module.name.as_str()] == 1);
        Modules { named: unique.map(|&module| (module.name.as_str(), module)).collect(), headers }
    }
}

impl Access {
    pub(crate) fn is_public(&self, name: &str) -> bool {
        if self.is_private_by_default { self.public.contains(name) } else { !self.private.contains(name) }
    }
}

impl Use {
    pub(crate) fn new(module: Name, items: Vec<(Name, Name)>, is_only: bool) -> Use {
        let renamed =
            items.iter().filter(|(local, remote)| local != remote).map(|item| item.1.clone()).collect();
        Use { module, items, is_only, renamed, sees_private: false }
    }

    pub(crate) fn share_renames(&mut self, other: &mut Use) {
        if self.module == other.module {
            self.renamed.append(&mut other.renamed);
            other.renamed.clone_from(&self.renamed);
        }
    }

    pub(crate) fn is_of_runtime(&self) -> bool {
        RUNTIME_MODULES.contains(&self.module.as_str())
    }

    /// The module's own name for what the statement makes visible as `local`.
    pub(crate) fn remote_name<'a>(&'a self, local: &'a str) -> Option<&'a str> {
        let listed = self.items.iter().find(|item| item.0 == local).map(|item| item.1.as_str());
        listed.or_else(|| (!self.is_only && !self.renamed.contains(local)).then_some(local))
    }
}

impl Entity {
    pub(super) fn of(symbol: &Symbol, is_on_device: bool) -> Entity {
        Entity {
            kind: symbol.kind,
            element: symbol.element,
            shape: symbol.shape,
            type_name: symbol.type_name().into(),
            arguments: Vec::new(),
            routine_level: Name::default(),
            origin: Name::default(),
            common_block: symbol.common_block.clone(),
            rank: symbol.rank,
            is_member: symbol.storage == Storage::Member,
            is_read_only: symbol.is_read_only,
            is_internal: symbol.is_internal,
            is_polymorphic: symbol.is_polymorphic,
            // Another unit may know a member of a common block by another name.
            is_alias: symbol.is_alias || symbol.common_block.is_some(),
            is_pointer: symbol.is_fortran_pointer,
            is_allocatable: symbol.is_allocatable,
            is_thread_private: symbol.is_thread_private,
            is_on_device: is_on_device || symbol.is_on_device,
            is_in_namelist: symbol.is_in_namelist,
            may_be_hidden: symbol.may_be_hidden,
        }
    }

    pub(crate) fn describe(self, symbol: &mut Symbol) {
        (symbol.kind, symbol.element, symbol.shape) = (self.kind, self.element, self.shape);
        (symbol.is_alias, symbol.is_fortran_pointer) = (self.is_alias, self.is_pointer);
        (symbol.is_allocatable, symbol.is_in_namelist) = (self.is_allocatable, self.is_in_namelist);
        (symbol.is_thread_private, symbol.is_on_device) = (self.is_thread_private, self.is_on_device);
        symbol.may_be_hidden = self.may_be_hidden || self.kind == SymbolKind::Unseen;
        symbol.storage = if self.is_member { Storage::Member } else { Storage::Static };
        (symbol.is_read_only, symbol.is_internal) = (self.is_read_only, self.is_internal);
        (symbol.rank, symbol.is_polymorphic) = (self.rank, self.is_polymorphic);
        let details = symbol.details_mut();
        (details.type_name, details.arguments) = (self.type_name, self.arguments);
        details.routine_level = self.routine_level;
        details.origin = match self.common_block {
            Some(block) => format!("/{block}/{}", self.origin.rsplit(':').next().unwrap_or_default()).into(),
            None => self.origin,
        };
    }

    pub(crate) fn is_variable(&self) -> bool {
        !matches!(self.kind, SymbolKind::Type | SymbolKind::Procedure)
    }
}

impl Module {
    /// Whether compilers bring a module of this name, so that one in a project is only a stand-in for some
    /// builds.
    pub fn is_the_compilers(name: &str) -> bool {
        RUNTIME_MODULES
            .iter()
            .chain(&["iso_fortran_env", "cudafor", "mpi", "mpi_f08"])
            .any(|known| *known == name)
    }

    pub(super) fn add_directives_of(&mut self, other: &Module) {
        for (entity, other) in
            self.entities.iter_mut().filter_map(|(name, it)| Some((it, other.entities.get(name)?)))
        {
            entity.is_thread_private |= other.is_thread_private;
            entity.is_on_device |= other.is_on_device;
            if entity.routine_level.is_empty() {
                entity.routine_level.clone_from(&other.routine_level);
            }
        }
    }

    /// Keeps what another reading of the module agrees on.
    fn keep_common(&mut self, other: Module) {
        for (name, entity) in &mut self.entities {
            if other.entities.get(name) != Some(entity)
                || self.access.is_public(name) != other.access.is_public(name)
            {
                *entity = Entity::default();
            }
        }
        other.entities.into_keys().for_each(|name| _ = self.entities.entry(name).or_default());
        self.is_incomplete |= other.is_incomplete;
        // A USE that only some builds have can still offer names, but what they stand for is then unknown.
        for mut differing in other
            .uses
            .iter()
            .chain(&self.uses)
            .filter(|it| !other.uses.contains(it) || !self.uses.contains(it))
            .cloned()
            .collect::<Vec<_>>()
        {
            self.uses.retain(|it| *it != differing);
            differing.module = Name::default();
            self.uses.push(differing);
        }
        self.access.is_private_by_default &= other.access.is_private_by_default;
        self.access.public.extend(other.access.public);
        self.access.private.retain(|name| other.access.private.contains(name));
    }
}

/// The modules that every reading has, with what all those readings agree on.
pub(super) fn agreed(readings: Vec<Vec<Module>>) -> Vec<Module> {
    let merge = |mut known: Vec<Module>, others: Vec<Module>| {
        let mut others: FxHashMap<Name, Module> =
            others.into_iter().map(|it| (it.name.clone(), it)).collect();
        known.retain_mut(|module| {
            others.remove(&module.name).map(|other| module.keep_common(other)).is_some()
        });
        known
    };
    readings.into_iter().reduce(merge).unwrap_or_default()
}

/// What any reading of a header declares. An include guard makes one reading empty, and a name that some
/// builds lack is not used in those. What readings declare differently is unknown.
pub(super) fn united(readings: Vec<Vec<Module>>) -> Vec<Module> {
    let mut modules: BTreeMap<Name, Module> = BTreeMap::new();
    for module in readings.into_iter().flatten() {
        let empty = || Module { name: module.name.clone(), ..Module::default() };
        let known = modules.entry(module.name.clone()).or_insert_with(empty);
        for (name, entity) in module.entities {
            let earlier = known.entities.entry(name).or_insert_with(|| entity.clone());
            if *earlier != entity {
                *earlier = Entity::default();
            }
        }
    }
    modules.into_values().collect()
}

impl<'a> Modules<'a> {
    pub(crate) fn has(&self, module: &str) -> bool {
        self.named.contains_key(module)
    }

    /// Every name that a module or a header declares or lists, some of them several times.
    pub(crate) fn names(&self) -> impl Iterator<Item = &Name> {
        self.named.values().chain(&self.headers).flat_map(|module| {
            let listed = module.uses.iter().flat_map(|it| &it.items).map(|(local, _)| local);
            module.entities.keys().chain(listed)
        })
    }

    /// What the headers declare under a name, if they agree.
    pub(crate) fn in_headers(&self, name: &str) -> Option<Entity> {
        let mut declared = self.headers.iter().filter_map(|header| header.entities.get(name));
        let first = declared.next().filter(|it| it.kind != SymbolKind::Unseen)?;
        declared.all(|other| other == first).then(|| first.clone())
    }

    /// What a USE statement makes visible as `local`.
    pub(crate) fn through(&self, statement: &Use, local: &str) -> Export {
        let (mut pending, mut seen) = (vec![(statement, local)], FxHashSet::default());
        let mut otherwise = Export::Nothing;
        while let Some((statement, local)) = pending.pop() {
            let Some(name) = statement.remote_name(local) else { continue };
            let Some(module) = self.named.get(statement.module.as_str()) else {
                let is_listed = statement.items.iter().any(|item| item.0 == local);
                otherwise = if is_listed || !statement.is_of_runtime() { Export::Unknown } else { otherwise };
                continue;
            };
            let is_visible = statement.sees_private || module.access.is_public(name);
            // With implicit types, PUBLIC alone declares a variable.
            if module.is_incomplete || module.access.public.contains(name) {
                otherwise = Export::Unknown;
            }
            match module.entities.get(name) {
                _ if !is_visible || !seen.insert((&module.name, name)) => {}
                Some(entity) => {
                    return Export::Known(Entity {
                        may_be_hidden: entity.may_be_hidden || module.is_incomplete,
                        origin: format!("{}::{name}", module.name).into(),
                        ..entity.clone()
                    });
                }
                None => pending.extend(module.uses.iter().map(|inner| (inner, name))),
            }
        }
        otherwise
    }
}
