//! How a run was built and launched, and what differs in that between two runs.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::Profile;

/// Of the environment it holds only the variables whose names begin with `OMP_` or `ACC_`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    /// What the run's own build called. It is empty if there was none, or if that had nothing to do.
    pub compilers_of_build: Vec<Compiler>,
    /// What the compilers wrote of themselves into the program's file.
    pub compilers_in_program: Vec<Compiler>,
    pub settings: BTreeMap<String, String>,
    /// The cores that the program was allowed when it started, as in `0-3,8`.
    pub allowed_cores: Option<String>,
    pub processor: Option<String>,
    /// That of the working directory, when the run started.
    pub commit: Option<Commit>,
}

/// One compiler with one list of flags.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Compiler {
    pub name: String,
    pub version: Option<String>,
    /// `None` if the compiler did not record them.
    pub flags: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    pub id: String,
    /// Whether a tracked file had been changed since.
    pub dirty: bool,
}

/// One fact that two runs disagree on. A side is `None` where a setting is not set.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Difference {
    pub(crate) what: String,
    pub(crate) before: Option<String>,
    pub(crate) after: Option<String>,
}

impl Provenance {
    /// The build knows more than the program's file does, such as the macros that it defined.
    pub(crate) fn compilers(&self) -> &[Compiler] {
        if self.compilers_of_build.is_empty() { &self.compilers_in_program } else { &self.compilers_of_build }
    }
}

impl Compiler {
    pub(crate) fn title(&self) -> String {
        match &self.version {
            Some(version) if version.starts_with(&self.name) => version.clone(),
            Some(version) => format!("{} {version}", self.name),
            None => self.name.clone(),
        }
    }
}

impl Commit {
    pub(crate) fn title(&self) -> String {
        format!("{:.12}{}", self.id, if self.dirty { " with uncommitted changes" } else { "" })
    }
}

/// How many threads worked, if the run timed any.
pub(crate) fn threads_of(profile: &Profile) -> Option<usize> {
    Some(profile.working_threads).filter(|&threads| threads > 0 && !profile.is_simulated())
}

/// `None` if either run is from a release that kept no provenance. A fact that either lacks is not compared.
pub(crate) fn differences(before: &Profile, after: &Profile) -> Option<Vec<Difference>> {
    let (old, new) = (before.info.provenance.as_ref()?, after.info.provenance.as_ref()?);
    let facts = |profile: &Profile, provenance: &Provenance| {
        [
            ("commit", provenance.commit.as_ref().map(Commit::title)),
            ("arguments", profile.info.command.get(1..).map(|words| listed(words.iter().cloned(), " "))),
            ("threads", threads_of(profile).map(|threads| threads.to_string())),
            ("ranks", Some(profile.ranks.to_string())),
            ("allowed cores", provenance.allowed_cores.clone()),
            ("processor", provenance.processor.clone()),
        ]
    };
    let both_known = facts(before, old).into_iter().zip(facts(after, new)).filter_map(|(old, new)| {
        Some(Difference { what: old.0.to_owned(), before: Some(old.1?), after: Some(new.1?) })
    });
    let names: BTreeSet<&String> = old.settings.keys().chain(new.settings.keys()).collect();
    let settings = names.into_iter().map(|name| Difference {
        what: name.clone(),
        before: old.settings.get(name).cloned(),
        after: new.settings.get(name).cloned(),
    });
    let all = both_known.chain(compiler_differences(old, new)).chain(settings);
    Some(all.filter(|it| it.before != it.after).collect())
}

/// A build and a program's file spell the same flags differently, so like is compared only with like.
fn compiler_differences(old: &Provenance, new: &Provenance) -> Vec<Difference> {
    let sources = [
        [&old.compilers_of_build, &new.compilers_of_build],
        [&old.compilers_in_program, &new.compilers_in_program],
    ];
    let Some(sides) = sources.into_iter().find(|sides| sides.iter().all(|it| !it.is_empty())) else {
        return Vec::new();
    };
    let difference = |what: &str, [before, after]: [String; 2]| Difference {
        what: what.to_owned(),
        before: Some(before),
        after: Some(after),
    };
    let titles = sides.map(|side| listed(BTreeSet::from_iter(side.iter().map(Compiler::title)), ", "));
    let mut found = vec![difference("compilers", titles)];
    let lists = sides.map(|side| BTreeSet::from_iter(side.iter().filter_map(|it| it.flags.as_ref())));
    if lists.iter().all(|side| !side.is_empty()) {
        let flags = lists.each_ref().map(|side| BTreeSet::from_iter(side.iter().copied().flatten()));
        // The same flags may come in another order, or be given to other files.
        found.push(difference(
            "flags",
            match flags[0] == flags[1] {
                true => lists.map(|side| listed(side.into_iter().map(|list| list.join(" ")), "; ")),
                false => [0, 1].map(|at| listed(flags[at].difference(&flags[1 - at]).copied().cloned(), " ")),
            },
        ));
    }
    found
}

fn listed(words: impl IntoIterator<Item = String>, separator: &str) -> String {
    let words = Vec::from_iter(words);
    if words.is_empty() { "(none)".to_owned() } else { words.join(separator) }
}
