//! Which procedure each call leads to. What is ambiguous is never guessed.

use accinst_grammars::Dialect;
use accinst_grammars::program::Name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{FileId, ProcedureId, Whole};
use crate::analysis::behaviour::{Call, CalleeName, VariableId};
use crate::analysis::library;

#[derive(Clone)]
pub(crate) enum Callee {
    One(ProcedureId),
    /// One of these, or one in the other language, whose arguments are not followed.
    Among(Vec<ProcedureId>),
    /// No part of the project, and so it can reach only its arguments.
    Library,
    /// It may be any procedure.
    Unknown,
}

impl Callee {
    pub(crate) fn candidates(&self) -> &[ProcedureId] {
        match self {
            Callee::One(id) => std::slice::from_ref(id),
            Callee::Among(ids) => ids,
            Callee::Library | Callee::Unknown => &[],
        }
    }
}

/// A call of a name that more procedures have may lead anywhere, unless its own file defines the name.
const MOST_NAMESAKES: usize = 64;

/// Names, each with those that it stands for.
type Aliases<'a> = FxHashMap<&'a str, Vec<&'a str>>;

fn aliases<'a>(pairs: impl Iterator<Item = &'a (Name, Name)>) -> Aliases<'a> {
    let mut aliases = Aliases::default();
    pairs.for_each(|(name, other)| aliases.entry(name).or_default().push(other));
    aliases
}

/// All that `names` lead to, with themselves.
fn expanded<'a>(mut names: Vec<&'a str>, aliases: &Aliases<'a>) -> Vec<&'a str> {
    let mut seen = FxHashSet::default();
    std::iter::from_fn(|| {
        let name = std::iter::from_fn(|| names.pop()).find(|&name| seen.insert(name))?;
        names.extend(aliases.get(name).into_iter().flatten());
        Some(name)
    })
    .collect()
}

/// Keeps those that pass a test, unless none does.
fn prefer(candidates: &mut Vec<ProcedureId>, test: impl Fn(&ProcedureId) -> bool) {
    if candidates.iter().any(&test) {
        candidates.retain(test);
    }
}

impl<'a> Whole<'a> {
    pub(super) fn link_calls(&mut self) {
        let generics = aliases(self.files.iter().flat_map(|(_, part)| &part.aliases));
        let bindings = aliases(self.files.iter().flat_map(|(_, part)| &part.bindings));
        let has_main: Vec<bool> =
            self.files.iter().map(|(_, part)| part.procedures.iter().any(|it| it.is_main)).collect();
        let extensible = self.extensible_generics();
        self.callees = self.files.iter().map(|(_, part)| vec![Callee::Unknown; part.call_count]).collect();
        for caller in 0..self.procedures.len() {
            let file = self.procedures[caller].file;
            for (call, _) in self.procedures[caller].calls.clone() {
                let names = match &call.callee {
                    CalleeName::Plain { name, .. } => expanded(vec![name], &generics),
                    CalleeName::Method { name, .. } if self.part(file).is_fortran => {
                        expanded(bindings.get(name.as_str()).cloned().unwrap_or_default(), &bindings)
                    }
                    CalleeName::Method { name, .. } => vec![name.as_str()],
                    CalleeName::Indirect => continue,
                };
                let named =
                    names.iter().filter_map(|name| self.procedures_named.get(name.trim_end_matches('_')));
                if named.clone().map(Vec::len).sum::<usize>() > MOST_NAMESAKES
                    && !self.is_called_in_own_file(file, &names)
                {
                    continue;
                }
                let is_reachable = |&id: &ProcedureId| {
                    let other = &self.procedures[id];
                    let is_other_program = has_main[file] && has_main[other.file];
                    other.file == file || !other.procedure.is_internal && !is_other_program
                };
                let is_generic = generics.contains_key(call.name());
                let may_be_extended = is_generic && self.procedures[caller].procedure.sees_unread_text
                    || extensible.contains(call.name());
                let candidates = named.flatten().copied().filter(is_reachable).collect();
                let callee = match self.choose(caller, call, candidates) {
                    Callee::One(only) if may_be_extended => Callee::Among(vec![only]),
                    callee => callee,
                };
                callee.candidates().iter().for_each(|&id| self.procedures[id].has_callers |= id != caller);
                self.callees[file][call.index] = callee;
            }
        }
    }

    /// The generic names to which a module that is not seen may add procedures, whoever calls them.
    fn extensible_generics(&self) -> FxHashSet<&'a str> {
        let parts = || self.files.iter().map(|&(_, part)| part);
        let imported: FxHashSet<&Name> = parts().flat_map(|part| &part.unseen_imports).collect();
        let generics = parts().flat_map(|part| part.aliases.iter().map(move |(name, _)| (part, name)));
        let extensible = generics.filter(|(part, name)| part.has_open_module || imported.contains(name));
        extensible.map(|(_, name)| name.as_str()).collect()
    }

    /// Whether a file defines one of the names, but not too often. Procedures are numbered file by file.
    fn is_called_in_own_file(&self, file: FileId, names: &[&str]) -> bool {
        let count = |ids: &Vec<ProcedureId>| {
            ids.partition_point(|&id| self.file_of(id) <= file)
                - ids.partition_point(|&id| self.file_of(id) < file)
        };
        let own: usize = names
            .iter()
            .filter_map(|name| self.procedures_named.get(name.trim_end_matches('_')))
            .map(count)
            .sum();
        (1..=MOST_NAMESAKES).contains(&own)
    }

    fn choose(&self, caller: ProcedureId, call: &Call, mut candidates: Vec<ProcedureId>) -> Callee {
        let (file, procedure) = (self.file_of(caller), |id: &ProcedureId| self.procedures[*id].procedure);
        let part = self.part(file);
        let takes_object = part.is_fortran && matches!(call.callee, CalleeName::Method { .. });
        let count = call.arguments.len() + usize::from(takes_object);
        candidates.retain(|id| {
            !procedure(id).is_main && (procedure(id).parameters.len() >= count || !part.is_fortran)
        });
        if !part.is_fortran {
            prefer(&mut candidates, |id| procedure(id).parameters.len() == count);
        }
        // A Fortran procedure in an included file may share the variables of whatever includes it.
        let is_included = |id: &ProcedureId| Dialect::of_unit(self.files[self.file_of(*id)].0).is_none();
        if part.is_fortran && candidates.iter().any(is_included) {
            return Callee::Unknown;
        }
        let mut is_sure = !candidates.iter().any(|id| procedure(id).has_unknown_parameters);
        match &call.callee {
            CalleeName::Plain { name, owner, .. }
                if candidates.iter().all(|id| procedure(id).name == *name) =>
            {
                // In C++ another file may have an overload.
                if owner.is_empty() {
                    prefer(&mut candidates, |id| {
                        self.file_of(*id) == file && (!part.is_cpp || procedure(id).is_internal)
                    });
                }
                prefer(&mut candidates, |id| procedure(id).owner == *owner);
            }
            CalleeName::Method { class, .. } if !part.is_fortran => {
                candidates.retain(|id| !class.starts_with("std::") && !procedure(id).owner.is_empty());
                // Another class's method of the name may be an override, or may be the one that is inherited.
                is_sure &=
                    candidates.iter().all(|id| class.rsplit("::").next() == Some(&procedure(id).owner));
            }
            _ => {}
        }
        match candidates[..] {
            [] if self.is_of_library(caller, call) => Callee::Library,
            [] => Callee::Unknown,
            [only] if is_sure && self.part(self.file_of(only)).is_fortran == part.is_fortran => {
                Callee::One(only)
            }
            _ => Callee::Among(candidates),
        }
    }

    /// For a call that leads to none of the project's procedures.
    fn is_of_library(&self, caller: ProcedureId, call: &Call) -> bool {
        let linked = &self.procedures[caller];
        let may_be_unread =
            self.is_partial || linked.procedure.has_hidden_text && linked.procedure.shares_locals;
        match &call.callee {
            CalleeName::Plain { name, is_promised, .. } => {
                library::is_known(name) || !may_be_unread && !is_promised
            }
            CalleeName::Method { class, .. } => {
                class.starts_with("std::") || !may_be_unread && !self.part(linked.file).is_fortran
            }
            CalleeName::Indirect => false,
        }
    }

    /// The parameter that takes the argument at a position.
    pub(crate) fn parameter(&self, callee: ProcedureId, call: &Call, position: usize) -> Option<VariableId> {
        let (linked, keyword) = (&self.procedures[callee], &call.arguments[position].keyword);
        let takes_object =
            self.part(linked.file).is_fortran && matches!(call.callee, CalleeName::Method { .. });
        let mut parameters = linked.procedure.parameters.iter().copied();
        match keyword.is_empty() {
            true => parameters.nth(position + usize::from(takes_object)),
            false => parameters.find(|&id| self.variable(linked.file, id).name.eq_ignore_ascii_case(keyword)),
        }
    }

    /// The procedures that one may call directly.
    pub(crate) fn callees_of(&self, id: ProcedureId) -> impl Iterator<Item = ProcedureId> {
        let linked = &self.procedures[id];
        linked.calls.iter().flat_map(|(call, _)| self.callee(linked.file, call).candidates()).copied()
    }

    /// All procedures, each after those that it calls, as far as recursion allows.
    pub(super) fn callees_first(&self) -> Vec<ProcedureId> {
        self.reached_from(0..self.procedures.len())
    }

    /// Some procedures and all that they lead to, in the same order.
    pub(crate) fn reached_from(&self, roots: impl Iterator<Item = ProcedureId>) -> Vec<ProcedureId> {
        let (mut order, mut is_seen) = (Vec::new(), vec![false; self.procedures.len()]);
        let mut pending: Vec<(ProcedureId, bool)> = roots.map(|id| (id, false)).collect();
        while let Some((id, are_callees_done)) = pending.pop() {
            if are_callees_done {
                order.push(id);
            } else if !std::mem::replace(&mut is_seen[id], true) {
                pending.push((id, true));
                pending.extend(self.callees_of(id).filter(|&it| !is_seen[it]).map(|it| (it, false)));
            }
        }
        order
    }

    pub(crate) fn file_of(&self, id: ProcedureId) -> FileId {
        self.procedures[id].file
    }
}
