//! The compilers and flags of a build, from the commands that the wrapper saw.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use accinst_profile::provenance::Compiler;
use accinst_project::arguments::Invocation;
use serde::{Deserialize, Serialize};

use super::output_of;
use crate::notes::Step;
use crate::toolchain::unwrapped;

/// The options that say where files are, and so differ between two checkouts of one program. The value may be
/// joined to the option, or be the next argument.
const NAMES_A_PLACE: [&str; 13] = [
    "-o",
    "-I",
    "-J",
    "-L",
    "-MF",
    "-MJ",
    "-MQ",
    "-MT",
    "-idirafter",
    "-iquote",
    "-isystem",
    "-module-dir",
    "-module",
];

/// The options that only say which files to write.
const CHOOSES_OUTPUT: [&str; 4] = ["-c", "-MD", "-MMD", "-MP"];

/// One command of a build, without the files that it names.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct CompilerCall {
    compiler: String,
    flags: Vec<String>,
}

impl CompilerCall {
    pub(crate) fn of(compiler: &Path, invocation: &Invocation) -> CompilerCall {
        let sources = invocation.units.iter().map(|unit| &unit.path);
        let inputs: BTreeSet<&PathBuf> = sources.chain(&invocation.other_inputs).collect();
        let mut flags: Vec<String> = Vec::new();
        let mut words = invocation.arguments.iter().map(|word| word.to_string_lossy());
        while let Some(word) = words.next() {
            let is_input =
                inputs.contains(&PathBuf::from(&*word)) && flags.last().is_none_or(|it| it != "-include");
            let names_a_place = NAMES_A_PLACE.iter().any(|option| word.starts_with(option));
            if NAMES_A_PLACE.contains(&&*word) {
                words.next();
            } else if !(is_input || names_a_place || CHOOSES_OUTPUT.contains(&&*word)) {
                flags.push(word.into_owned());
            }
        }
        let compiler = std::path::absolute(compiler).unwrap_or(compiler.to_owned());
        CompilerCall { compiler: compiler.to_string_lossy().into_owned(), flags }
    }
}

/// Each compiler, once for each list of flags that it was given.
pub(super) fn compilers_of(steps: &[Step]) -> Vec<Compiler> {
    let calls: BTreeSet<&CompilerCall> =
        steps.iter().filter(|step| !is_trial(step)).filter_map(|step| step.call.as_ref()).collect();
    let mut versions = BTreeMap::new();
    let describe = |call: &CompilerCall| Compiler {
        name: Path::new(&call.compiler).file_name().unwrap_or_default().to_string_lossy().into_owned(),
        version: versions.entry(call.compiler.clone()).or_insert_with(|| version_of(&call.compiler)).clone(),
        flags: Some(call.flags.clone()),
    };
    calls.into_iter().map(describe).collect()
}

/// A build tries out its compilers, and removes what they made. CMake keeps the program that identifies one.
fn is_trial(step: &Step) -> bool {
    let is_kept = |output: &PathBuf| output.exists() && !output.to_string_lossy().contains("/CompilerId");
    !step.outputs.iter().any(is_kept)
}

fn version_of(compiler: &str) -> Option<String> {
    let banner = output_of(unwrapped(compiler).arg("--version").env("LC_ALL", "C"))?;
    banner.lines().map(str::trim).find(|line| !line.is_empty()).map(str::to_owned)
}
