//! The compilers and flags of a build, from the commands that the wrapper saw.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use accinst_profile::provenance::Compiler;
use accinst_project::arguments::{Goal, Invocation};
use accinst_project::options::Meaning;
use serde::{Deserialize, Serialize};

use super::version_of;
use crate::notes::Step;

/// Options that say where files are differ between two checkouts of one program, and those that say which
/// files to write do not change it.
fn is_about_files(meaning: Meaning) -> bool {
    use Meaning::*;
    matches!(
        meaning,
        StopsAt(Goal::Objects)
            | Output
            | FortranSource
            | IncludeFolder
            | QuotedIncludeFolder
            | ModuleFolder
            | ModuleSearchFolder
            | LibraryFolder
            | OtherPlace
            | DependencyFile
            | DependenciesBesideOutput
            | DependenciesToStdout
    )
}

/// One command of a build, without the files that it names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct CompilerCall {
    compiler: String,
    options: Vec<Given>,
    only_links: bool,
}

/// An option with its value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Given {
    words: Vec<String>,
    is_for_linker: bool,
}

impl CompilerCall {
    pub(crate) fn of(compiler: &Path, invocation: &Invocation) -> CompilerCall {
        let mut kept =
            Vec::from_iter(invocation.options.iter().filter(|given| !is_about_files(given.meaning)));
        // An option with several meanings is listed once for each.
        kept.dedup_by_key(|given| given.positions.start);
        let word = |at: usize| invocation.arguments[at].to_string_lossy().into_owned();
        let options = kept.iter().map(|given| Given {
            words: given.positions.clone().map(word).collect(),
            is_for_linker: matches!(
                given.meaning,
                Meaning::Library | Meaning::ForLinker | Meaning::ListForLinker
            ),
        });
        let compiler = std::path::absolute(compiler).unwrap_or(compiler.to_owned());
        CompilerCall {
            compiler: compiler.to_string_lossy().into_owned(),
            options: options.collect(),
            only_links: invocation.units.is_empty(),
        }
    }

    /// Whether a link has no options but this call's and the linker's own.
    fn covers(&self, link: &CompilerCall) -> bool {
        self.compiler == link.compiler
            && link.options.iter().all(|it| it.is_for_linker || self.options.contains(it))
    }
}

/// A link that adds only libraries and the like is shown as a part of the call that compiles.
fn with_links_merged(calls: BTreeSet<&CompilerCall>) -> Vec<CompilerCall> {
    let (links, mut merged): (Vec<_>, Vec<_>) = calls.into_iter().cloned().partition(|call| call.only_links);
    for link in links {
        match merged.iter_mut().find(|call| call.covers(&link)) {
            Some(call) => {
                let added = Vec::from_iter(link.options.into_iter().filter(|it| !call.options.contains(it)));
                call.options.extend(added);
            }
            None => merged.push(link),
        }
    }
    merged
}

/// Each compiler, once for each list of flags that it was given.
pub(super) fn compilers_of(steps: &[Step]) -> Vec<Compiler> {
    let calls: BTreeSet<&CompilerCall> =
        steps.iter().filter(|step| !is_trial(step)).filter_map(|step| step.call.as_ref()).collect();
    let mut versions = BTreeMap::new();
    let describe = |call: &CompilerCall| Compiler {
        name: Path::new(&call.compiler).file_name().unwrap_or_default().to_string_lossy().into_owned(),
        version: versions
            .entry(call.compiler.clone())
            .or_insert_with(|| version_of(call.compiler.as_ref()))
            .clone(),
        flags: Some(call.options.iter().flat_map(|it| it.words.clone()).collect()),
    };
    with_links_merged(calls).iter().map(describe).collect()
}

/// A build tries out its compilers, and removes what they made. CMake keeps the program that identifies one.
fn is_trial(step: &Step) -> bool {
    let is_kept = |output: &PathBuf| output.exists() && !output.to_string_lossy().contains("/CompilerId");
    !step.outputs.iter().any(is_kept)
}
