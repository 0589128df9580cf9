//! Which code can lead to which.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::Name;

/// Follows calls by name, so a mention counts as a call and all functions of one name count as one. It
/// therefore finds too much and never too little, which suits those who ask in order to keep away from
/// something.
pub struct CallGraph<Function> {
    functions: FxHashMap<Name, Vec<Function>>,
    aliases: FxHashMap<Name, Vec<Name>>,
}

impl<Function> Default for CallGraph<Function> {
    fn default() -> Self {
        CallGraph { functions: FxHashMap::default(), aliases: FxHashMap::default() }
    }
}

impl<Function> CallGraph<Function> {
    pub fn add_function(&mut self, name: &str, function: Function) {
        self.functions.entry(name.into()).or_default().push(function);
    }

    /// Notes that `name` stands for `other`, as a macro does for the words in it.
    pub fn add_alias(&mut self, name: &str, other: &str) {
        self.aliases.entry(name.into()).or_default().push(other.into());
    }

    pub fn add_macros(&mut self, source: &crate::Source) {
        for (name, body) in source.macros() {
            crate::words(body).for_each(|word| self.add_alias(name, &Name::from_utf8_lossy(word)));
        }
    }

    pub fn functions(&self) -> impl Iterator<Item = (&str, &[Function])> {
        self.functions.iter().map(|(name, functions)| (name.as_str(), functions.as_slice()))
    }

    /// Every name that `names` lead to, those included. `enter` is given each function that is reached, with
    /// the name that reached it, and returns the names to go on with.
    pub fn reach<Names: IntoIterator<Item: Into<Name>>>(
        &self,
        names: impl IntoIterator<Item: Into<Name>>,
        mut enter: impl FnMut(&Function, &str) -> Names,
    ) -> FxHashSet<Name> {
        let (mut pending, mut seen): (Vec<Name>, _) =
            (names.into_iter().map(Into::into).collect(), FxHashSet::default());
        while let Some(name) = pending.pop() {
            if seen.insert(name.clone()) {
                for function in self.functions.get(&name).into_iter().flatten() {
                    pending.extend(enter(function, &name).into_iter().map(Into::into));
                }
                pending.extend(self.aliases.get(&name).into_iter().flatten().cloned());
            }
        }
        seen
    }
}
