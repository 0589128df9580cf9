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
            | DebugPrefixMap
            | DependencyFile
            | DependenciesBesideOutput
            | DependenciesToStdout
    )
}

/// One command of a build, without the files that it names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct CompilerCall {
    compiler: String,
    only_links: bool,
    flags: Vec<String>,
}

impl CompilerCall {
    pub(crate) fn of(compiler: &Path, invocation: &Invocation) -> CompilerCall {
        let kept = invocation.options.iter().filter(|given| !is_about_files(given.meaning));
        // An option with several meanings is listed once for each.
        let positions: BTreeSet<usize> = kept.flat_map(|given| given.positions.clone()).collect();
        let word = |at: usize| invocation.arguments[at].to_string_lossy().into_owned();
        let compiler = std::path::absolute(compiler).unwrap_or(compiler.to_owned());
        CompilerCall {
            compiler: compiler.to_string_lossy().into_owned(),
            only_links: invocation.units.is_empty(),
            flags: positions.into_iter().map(word).collect(),
        }
    }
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
        flags: Some(call.flags.clone()),
        only_links: call.only_links,
    };
    calls.into_iter().map(describe).collect()
}

/// A build tries out its compilers, and removes what they made. CMake keeps the program that identifies one.
fn is_trial(step: &Step) -> bool {
    let is_kept = |output: &PathBuf| output.exists() && !output.to_string_lossy().contains("/CompilerId");
    !step.outputs.iter().any(is_kept)
}
