//! `accinst doctor --report`: the facts about this machine and this folder that a bug report needs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use accinst_profile::report::printable;
use regex::Regex;

use super::Examination;
use crate::notes::Note;
use crate::provenance::{first_line_of, processor, version_of};
use crate::toolchain::{self, Toolchain};

/// No other variable is shown, since the environment may hold secrets.
const VARIABLES: [&str; 8] = ["CC", "CXX", "FC", "CFLAGS", "CXXFLAGS", "FFLAGS", "LOADEDMODULES", "PE_ENV"];
const VARIABLE_PREFIXES: [&str; 4] = ["ACCINST_", "ACCVIEW_", "ACC_", "OMP_"];

const LAUNCHERS: [&str; 3] = ["mpirun", "mpiexec", "srun"];

/// The facts, and then the examination. The home folder is written as `~`.
#[doc(hidden)]
pub fn bug_report(examination: &Examination) -> String {
    let parts = [
        ("Machine", machine()),
        ("Compilers", examination.compilers.iter().map(|name| compiler(name)).collect()),
        ("Launchers", LAUNCHERS.iter().filter_map(|name| launcher(name)).collect()),
        ("Variables", variables()),
        ("Files in this folder that were built without timers", failures()),
    ];
    let part = |(title, lines): (&str, Vec<String>)| {
        let lines = if lines.is_empty() { vec!["none".to_owned()] } else { lines };
        format!(
            "{title}\n{}",
            lines.iter().map(|line| format!("  {}\n", printable(line))).collect::<String>()
        )
    };
    let text = format!("accinst {}\n{}{examination}", env!("CARGO_PKG_VERSION"), parts.map(part).concat());
    without_home(&text)
}

fn without_home(text: &str) -> String {
    let Some(home) = std::env::home_dir().filter(|home| home.parent().is_some()) else {
        return text.to_owned();
    };
    // A path starts a word or follows an option, as in `-I/home/name`.
    let pattern = format!(r"([\s=:,'(]|-[A-Za-z]+){}([/\s:,']|$)", regex::escape(&home.to_string_lossy()));
    Regex::new(&pattern).expect("the path is escaped").replace_all(text, "${1}~$2").into_owned()
}

fn machine() -> Vec<String> {
    let system = fs::read_to_string("/etc/os-release").ok().and_then(|text| {
        Some(text.lines().find_map(|line| line.strip_prefix("PRETTY_NAME="))?.trim_matches('"').to_owned())
    });
    let facts = [
        ("system", system),
        ("kernel", first_line_of(Command::new("uname").arg("-srm"))),
        ("C library", first_line_of(Command::new("getconf").arg("GNU_LIBC_VERSION"))),
        ("processor", processor()),
        ("cores", std::thread::available_parallelism().ok().map(|count| count.to_string())),
        ("perf_event_paranoid", fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").ok()),
    ];
    facts.map(|(name, value)| format!("{name}: {}", value.as_deref().map_or("unknown", str::trim))).into()
}

fn compiler(name: &Path) -> String {
    let path = which::which(name).unwrap_or(name.to_owned());
    let vendor = toolchain::identify(&path).map_or("not recognised", Toolchain::title);
    format!("{} ({vendor})", described(&path))
}

fn launcher(name: &str) -> Option<String> {
    Some(described(&which::which(name).ok()?))
}

fn described(program: &Path) -> String {
    let version = version_of(program.as_os_str());
    format!("{}: {}", program.display(), version.as_deref().unwrap_or("it gives no version"))
}

fn variables() -> Vec<String> {
    let is_shown =
        |name: &str| VARIABLES.contains(&name) || VARIABLE_PREFIXES.iter().any(|it| name.starts_with(it));
    let shown = std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_shown));
    let mut lines: Vec<String> =
        shown.map(|(name, value)| format!("{}={}", name.display(), value.display())).collect();
    lines.sort();
    lines
}

fn failures() -> Vec<String> {
    let Ok(here) = std::env::current_dir() else { return Vec::new() };
    let lines = |note: Note| {
        let file = PathBuf::from(&note.file).strip_prefix(&here).ok()?.display().to_string();
        let command = shlex::try_join(note.command.iter().map(String::as_str)).ok()?;
        Some([format!("{file}: {}", note.failure?), format!("  {command}")])
    };
    Note::read_all().into_iter().filter_map(lines).flatten().collect()
}
