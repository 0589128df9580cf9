//! The specifications as tables, which checks, completion and hover all read. Combined constructs have no
//! rows: they are chains of leaves.

mod clause;
mod names;
mod openacc;
mod openacc_clauses;
mod openmp;
mod openmp_clauses;
mod words;

pub use clause::{ClauseSpec, Items, Layout, Presence, Takes};
#[doc(hidden)]
pub use names::{ClauseName, LeafName};
pub use words::{Version, Words};

use crate::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Model {
    OpenAcc,
    OpenMp,
}

impl Model {
    pub const ALL: [Model; 2] = [Model::OpenAcc, Model::OpenMp];

    /// The word after `#pragma` or `!$`.
    pub fn sentinel(self) -> &'static str {
        match self {
            Model::OpenAcc => "acc",
            Model::OpenMp => "omp",
        }
    }

    /// The macro that a compiler defines when it obeys the model's directives.
    pub fn feature_macro(self) -> &'static str {
        match self {
            Model::OpenAcc => "_OPENACC",
            Model::OpenMp => "_OPENMP",
        }
    }

    pub(crate) fn from_sentinel(word: &[u8]) -> Option<Model> {
        Model::ALL.into_iter().find(|model| model.sentinel().as_bytes() == word)
    }

    /// The name of the specification.
    pub fn title(self) -> &'static str {
        match self {
            Model::OpenAcc => "OpenACC",
            Model::OpenMp => "OpenMP",
        }
    }

    pub fn other(self) -> Model {
        match self {
            Model::OpenAcc => Model::OpenMp,
            Model::OpenMp => Model::OpenAcc,
        }
    }

    /// Its published versions, from the oldest.
    pub fn versions(self) -> impl Iterator<Item = Version> {
        let tenths: &[u8] = match self {
            Model::OpenAcc => &[10, 20, 25, 26, 27, 30, 31, 32, 33, 34],
            Model::OpenMp => &[25, 30, 31, 40, 45, 50, 51, 52, 60],
        };
        tenths.iter().copied().map(Version)
    }

    pub fn leaves(self) -> &'static [Leaf] {
        match self {
            Model::OpenAcc => openacc::LEAVES,
            Model::OpenMp => openmp::LEAVES,
        }
    }

    pub fn leaf(self, name: &str) -> Option<&'static Leaf> {
        self.leaves().iter().find(|leaf| leaf.name == name)
    }

    pub fn clauses(self) -> &'static [ClauseSpec] {
        match self {
            Model::OpenAcc => openacc_clauses::CLAUSES,
            Model::OpenMp => openmp_clauses::CLAUSES,
        }
    }

    /// The row of a clause. Some names mean something else on one directive, so that counts too.
    pub fn clause(self, name: &str, leaves: &[&Leaf]) -> Option<&'static ClauseSpec> {
        let applies = |only_on| leaves.iter().any(|leaf| leaf.name == only_on);
        self.clauses().iter().find(|row| row.name == name && row.only_on.is_none_or(applies))
    }

    /// Every directive of a language, combined ones included, up to OpenMP 5.2's combinations.
    pub fn chains(self, language: Language) -> Vec<Vec<&'static Leaf>> {
        let leaves = || self.leaves().iter().filter(move |leaf| leaf.exists_in(language));
        let mut chains: Vec<Vec<&Leaf>> = leaves().map(|leaf| vec![leaf]).collect();
        let mut next = 0;
        while let Some(chain) = chains.get(next).cloned() {
            let last = chain[chain.len() - 1];
            let longer = leaves().filter(|leaf| last.combines_with.contains(&leaf.name));
            chains.extend(longer.map(|leaf| [&chain[..], &[leaf]].concat()));
            next += 1;
        }
        chains.retain(|chain| is_whole(chain) && !is_new_combination(chain));
        chains
    }
}

/// The code that a directive governs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Association {
    /// None, and it is not executed.
    Declaration,
    /// None: the directive is a statement of its own.
    Standalone,
    /// A C statement, or Fortran statements up to the END directive.
    Block,
    Loop,
    /// One statement, in Fortran too (two for an atomic capture).
    Statement,
}

/// What a directive does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Class {
    /// Runs its body on a device.
    Compute,
    Data,
    /// Starts, stops or chooses a device.
    Device,
    /// Starts a team, or a league of teams.
    Parallel,
    Worksharing,
    Synchronisation,
    Task,
    Simd,
    Atomic,
    Flush,
    Cancellation,
    /// Only has a meaning as part of the construct around it.
    Subsidiary,
    /// Chooses among other directives or functions.
    Variant,
    /// Tells the compiler something, and does nothing at run time.
    Information,
}

#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Leaf {
    pub name: &'static str,
    pub association: Association,
    pub class: Class,
    pub since: Version,
    pub summary: &'static str,
    /// What may stand in brackets after the name.
    pub takes: Takes,
    /// The clauses that may appear once, and those that may recur.
    pub once: Words,
    pub many: Words,
    /// Groups of clauses, of each of which at most one may appear.
    pub exclusive: &'static [Words],
    /// Clauses of which at least one must appear.
    pub needs: Words,
    /// The clauses that may follow `device_type`, where that starts a group of clauses.
    pub per_device: Words,
    /// The clauses that its Fortran END directive may have.
    pub on_end: Words,
    /// The leaves that may follow this one in a combined construct.
    pub(crate) combines_with: &'static [&'static str],
    /// Those that OpenMP 6.0 adds.
    pub(crate) newly_combines_with: Words,
    is_for_fortran: Option<bool>,
}

/// Whether a chain is a whole name: `distribute parallel` is only the start of one.
pub fn is_whole(chain: &[&Leaf]) -> bool {
    let after_distribute = chain.iter().map(|leaf| leaf.name).skip_while(|&name| name != "distribute");
    matches!(after_distribute.collect::<Vec<_>>()[..], [] | [_] | [_, "simd"] | [_, _, "for" | "do", ..])
}

/// Whether only OpenMP 6.0 allows a combination.
pub fn is_new_combination(chain: &[&Leaf]) -> bool {
    let is_new_pair = |pair: &[&Leaf]| {
        !pair[0].combines_with.contains(&pair[1].name) || matches!(pair[1].name, "single" | "workdistribute")
    };
    chain.windows(2).any(is_new_pair)
        || chain.len() > 2 && chain[0].name == "target" && chain[2].association != Association::Loop
}

/// The name of a chain in its usual spelling, such as `parallel for`.
pub fn name_of(chain: &[&Leaf]) -> String {
    chain.iter().map(|leaf| leaf.name).collect::<Vec<_>>().join(" ")
}

/// The clauses that a chain takes, each with the version since which it does and whether it may recur.
pub fn clauses_of<'a>(
    chain: &'a [&'static Leaf],
) -> impl Iterator<Item = (&'static str, Version, bool)> + 'a {
    let has = |name| chain.iter().any(|leaf| leaf.name == name);
    let is_combined = chain.len() > 1;
    let admits = move |leaf: &Leaf, clause: &str| match clause {
        "nowait" => !has("target") || leaf.name == "target",
        "copyin" => !is_combined || !has("target"),
        "ordered" => !has("distribute"),
        "in_reduction" => !has("parallel") || leaf.name == "target",
        _ => true,
    };
    // Earlier versions except `nowait` from the clauses of `parallel for`.
    let is_new = move |clause| clause == "nowait" && has("parallel") && !has("target");
    chain.iter().flat_map(move |leaf| {
        let dated = move |(name, since)| (name, if is_new(name) { Version(60) } else { since }, false);
        let once = leaf.once.dated().map(dated);
        let many = leaf.many.dated().map(|(name, since)| (name, since, true));
        once.chain(many).filter(move |(name, ..)| admits(leaf, name))
    })
}

const fn leaf(name: LeafName, association: Association, class: Class, summary: &'static str) -> Leaf {
    Leaf {
        name: name.into_str(),
        association,
        class,
        since: Version::FIRST,
        summary,
        takes: Takes::NOTHING,
        once: Words::NONE,
        many: Words::NONE,
        exclusive: &[],
        needs: Words::NONE,
        per_device: Words::NONE,
        on_end: Words::NONE,
        combines_with: &[],
        newly_combines_with: Words::NONE,
        is_for_fortran: None,
    }
}

impl Leaf {
    pub fn exists_in(&self, language: Language) -> bool {
        self.is_for_fortran.is_none_or(|it| it == language.is_fortran())
    }

    const fn then(self, combines_with: &'static [&'static str]) -> Leaf {
        Leaf { combines_with, ..self }
    }

    const fn newly_then(self, leaves: &'static str) -> Leaf {
        Leaf { newly_combines_with: Words(leaves), ..self }
    }

    const fn since(self, tenths: u8) -> Leaf {
        Leaf { since: Version(tenths), ..self }
    }

    const fn takes(self, takes: Takes) -> Leaf {
        Leaf { takes, ..self }
    }

    const fn once(self, clauses: &'static str) -> Leaf {
        Leaf { once: Words(clauses), ..self }
    }

    const fn many(self, clauses: &'static str) -> Leaf {
        Leaf { many: Words(clauses), ..self }
    }

    const fn exclusive(self, exclusive: &'static [Words]) -> Leaf {
        Leaf { exclusive, ..self }
    }

    const fn needs(self, clauses: &'static str) -> Leaf {
        Leaf { needs: Words(clauses), ..self }
    }

    const fn per_device(self, clauses: &'static str) -> Leaf {
        Leaf { per_device: Words(clauses), ..self }
    }

    const fn on_end(self, clauses: &'static str) -> Leaf {
        Leaf { on_end: Words(clauses), ..self }
    }

    const fn only_fortran(self) -> Leaf {
        Leaf { is_for_fortran: Some(true), ..self }
    }

    const fn only_c(self) -> Leaf {
        Leaf { is_for_fortran: Some(false), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_clause_of_a_directive_has_a_row_and_every_row_a_directive() {
        for model in Model::ALL {
            let mut named = Vec::new();
            for leaf in model.leaves() {
                let allowed: Vec<_> = clauses_of(&[leaf]).map(|(name, ..)| name).collect();
                let others = [leaf.needs, leaf.per_device].into_iter().chain(leaf.exclusive.iter().copied());
                for name in others.flat_map(Words::iter) {
                    assert!(allowed.contains(&name), "{name} on {}", leaf.name);
                }
                for name in &allowed {
                    assert!(model.clause(name, &[leaf]).is_some(), "{name} on {}", leaf.name);
                }
                named.extend(allowed);
            }
            for row in model.clauses() {
                assert!(named.contains(&row.stands_for.unwrap_or(row.name)), "{}", row.name);
            }
        }
    }

    #[test]
    fn combined_constructs_come_from_their_parts() {
        let chains = Model::OpenMp.chains(Language::C);
        let find = |name: &str| chains.iter().find(|chain| name_of(chain) == name);
        let takes = |name, clause| clauses_of(find(name).unwrap()).any(|(it, ..)| it == clause);
        assert!(takes("parallel for", "copyin") && !takes("target parallel for", "copyin"));
        assert!(takes("target teams distribute parallel for simd", "nowait"));
        assert!(find("parallel do").is_none() && find("distribute parallel").is_none());
    }
}
