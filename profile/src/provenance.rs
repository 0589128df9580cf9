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
    /// The cores that accview was allowed, as in `0-3,8`. A launcher may leave the program fewer.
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
    #[serde(default)]
    pub only_links: bool,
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

/// How many cores the threads of one process really had between them, after any launcher and binding.
pub(crate) fn cores_of_team(profile: &Profile) -> Option<usize> {
    profile.cores?.allowed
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
            ("cores of a team", cores_of_team(profile).map(|cores| cores.to_string())),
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
    let builds = [&old.compilers_of_build, &new.compilers_of_build];
    // A build that had less to do calls only some of what the other called, or nothing.
    let is_part_of = |part: &[Compiler], whole: &[Compiler]| part.iter().all(|it| whole.contains(it));
    let builds_differ = !is_part_of(builds[0], builds[1]) && !is_part_of(builds[1], builds[0]);
    let sides = if builds_differ { builds } else { [&old.compilers_in_program, &new.compilers_in_program] };
    if sides.iter().any(|side| side.is_empty()) {
        return Vec::new();
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    fn built_by(commands: &[&str]) -> Provenance {
        let compiler = |command: &&str| {
            let (name, flags) = command.split_once(' ').unwrap();
            let flags = Some(flags.split(' ').map(str::to_owned).collect());
            Compiler { name: name.to_owned(), version: None, flags, only_links: false }
        };
        Provenance { compilers_of_build: commands.iter().map(compiler).collect(), ..Provenance::default() }
    }

    #[test]
    fn the_order_of_flags_is_a_difference_and_a_build_with_less_to_do_is_none() {
        let differing = |before: &[&str], after: &[&str]| {
            let found = compiler_differences(&built_by(before), &built_by(after)).into_iter();
            Vec::from_iter(found.filter(|it| it.before != it.after).filter_map(|it| it.after))
        };
        assert_eq!(differing(&["gcc -O0 -O2"], &["gcc -O2 -O0"]), ["-O2 -O0"]);
        assert_eq!(differing(&["gcc -O2 -g"], &["clang -O2"]), ["clang", "(none)"]);
        assert!(differing(&["gcc -O2", "gfortran -O3"], &["gcc -O2"]).is_empty());
    }
}
