//! Finds out how a run is built and launched. Whatever cannot be found out is left out, and the run goes on.

mod commands;
mod producers;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::process::{Command, Stdio};

use accinst_profile::provenance::{Commit, Provenance};
pub(crate) use commands::CompilerCall;

use crate::run::{BuildFacts, Job};
use crate::toolchain::unwrapped;

/// No variable with another beginning is ever stored.
const SETTING_PREFIXES: [&str; 2] = ["OMP_", "ACC_"];

pub(crate) fn gather(job: &Job, build: Option<&BuildFacts>) -> Provenance {
    Provenance {
        compilers_of_build: build.map_or(Vec::new(), |build| commands::compilers_of(&build.steps)),
        compilers_in_program: producers::compilers_in(&job.executable()),
        settings: settings(job),
        allowed_cores: field_of("/proc/self/status", "Cpus_allowed_list"),
        processor: processor(),
        commit: commit(),
    }
}

/// Those of the environment, and over them those of a launcher, as in `env OMP_NUM_THREADS=4 ./app`.
fn settings(job: &Job) -> BTreeMap<String, String> {
    let inherited = std::env::vars_os()
        .map(|(name, value)| (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned()));
    let assigned = job.command[..job.program_position()].iter().filter_map(|word| {
        let (name, value) = word.to_str()?.split_once('=')?;
        Some((name.to_owned(), value.to_owned()))
    });
    let is_setting = |name: &str| SETTING_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    inherited.chain(assigned).filter(|(name, _)| is_setting(name)).collect()
}

/// The value of the first line that reads `name: value`.
fn field_of(file: &str, name: &str) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    let (_, value) =
        text.lines().filter_map(|line| line.split_once(':')).find(|(it, _)| it.trim() == name)?;
    Some(value.trim().to_owned())
}

/// The kernel names it in one way for x86 and in another for POWER. For Arm it gives only numbers.
pub(crate) fn processor() -> Option<String> {
    let field = |name| field_of("/proc/cpuinfo", name);
    let arm = || Some(format!("Arm implementer {}, part {}", field("CPU implementer")?, field("CPU part")?));
    field("model name").or_else(|| field("cpu")).or_else(arm)
}

fn commit() -> Option<Commit> {
    let git = |arguments: &[&str]| output_of(Command::new("git").arg("--no-optional-locks").args(arguments));
    let id = git(&["rev-parse", "--verify", "HEAD"])?.trim().to_owned();
    let changed_files = git(&["status", "--porcelain", "--untracked-files=no"])?;
    Some(Commit { id, dirty: !changed_files.is_empty() })
}

pub(crate) fn version_of(program: &OsStr) -> Option<String> {
    first_line_of(unwrapped(program).arg("--version").env("LC_ALL", "C"))
}

/// The first that is not blank.
pub(crate) fn first_line_of(command: &mut Command) -> Option<String> {
    output_of(command)?.lines().map(str::trim).find(|line| !line.is_empty()).map(str::to_owned)
}

/// What a command prints, if it succeeds.
fn output_of(command: &mut Command) -> Option<String> {
    let output = command.stdin(Stdio::null()).output().ok().filter(|it| it.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}
