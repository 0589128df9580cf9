//! Words the reasons why a command gets no timers, or fewer figures.

use std::collections::BTreeSet;
use std::path::Path;

use accinst_instrumentor::{Dialect, Entry, Model, Plan, Status};
use accinst_project::arguments::Invocation;
use accinst_project::options::Meaning;
use regex::Regex;

use super::{Compiler, contains_any};
use crate::toolchain::Family;

/// How an error is marked by GCC, LLVM and Intel, by NVHPC and the classic Flang, by Cray, and by linkers.
/// The bare word may be part of a warning, of a file's name or of a quoted line.
const ERROR_MARK: &str = r"(?i:\berror( #\d+)?:)|-[SF]-\d{4}-|^\S+-\d+ \S+: ERROR|undefined reference to";

/// Enough to tell a source that accinst does not read from assembly or an object.
const SIGNS_OF_DIRECTIVES: [&str; 6] = ["pragma omp", "pragma acc", "$omp", "$OMP", "$acc", "$ACC"];

impl Compiler<'_> {
    fn short_name(&self) -> String {
        Path::new(self.name).file_name().unwrap_or(self.name).display().to_string()
    }
}

/// `messages` are those of a compiler that failed on the instrumented copies.
pub(super) fn why_timers_fail(compiler: &Compiler, messages: &[u8]) -> String {
    let plain = String::from_utf8_lossy(&strip_ansi_escapes::strip(messages)).into_owned();
    let mark = Regex::new(ERROR_MARK).expect("the pattern is valid");
    let lines = || plain.lines().map(str::trim).filter(|line| !line.is_empty());
    let said = lines().find(|line| mark.is_match(line)).or(lines().next()).unwrap_or("the compiler failed");
    match compiler.invocation.family {
        Family::Unknown => format!("{said} ({})", unknown_compiler(compiler)),
        _ => said.to_owned(),
    }
}

fn unknown_compiler(compiler: &Compiler) -> String {
    format!("accinst does not know the compiler `{}`, and reads its options as GCC's", compiler.short_name())
}

/// Why a command that compiles something has no timers, apart from a flag that it lacks.
pub(super) fn why_untimed(compiler: &Compiler, plans: &[Plan]) -> Vec<String> {
    let invocation = &compiler.invocation;
    let ignored: BTreeSet<Model> = plans.iter().flat_map(|plan| &plan.ignored_models).copied().collect();
    let lacking =
        ignored.into_iter().filter(|&model| invocation.toolchain.is_some_and(|it| it.flag(model).is_none()));
    let lacks = |model: Model| {
        format!(
            "`{}` has no {}, so it ignores those directives; build with GCC, NVHPC or Cray Fortran",
            compiler.short_name(),
            model.title()
        )
    };
    lacking.map(lacks).chain(unread_source(compiler)).collect()
}

fn unread_source(compiler: &Compiler) -> Option<String> {
    let invocation = &compiler.invocation;
    if !invocation.units.is_empty() {
        return None;
    }
    if let Some((option, source)) = source_taken_for_value(invocation) {
        return Some(format!(
            "accinst took {} for the value of `{option}`, which may mean something else to `{}`; move that \
             option away from the file's name",
            source.display(),
            compiler.short_name()
        ));
    }
    let input = invocation.other_inputs.iter().find(|path| contains_any(path, &SIGNS_OF_DIRECTIVES))?;
    match invocation.last_value(Meaning::Language).filter(|name| *name != Path::new("none")) {
        Some(language) => Some(format!(
            "{} is compiled with `-x {}`, and accinst times only C, C++ and Fortran",
            input.display(),
            language.display()
        )),
        None => Some(format!(
            "accinst times only C, C++ and Fortran, and {} is not named as one of them",
            input.display()
        )),
    }
}

fn source_taken_for_value(invocation: &Invocation) -> Option<(String, &Path)> {
    let separate =
        invocation.options.iter().filter(|it| it.meaning == Meaning::Other && it.positions.len() > 1);
    separate
        .map(|given| {
            (invocation.arguments[given.positions.start].display().to_string(), Path::new(&given.value))
        })
        .find(|(_, path)| Dialect::of_unit(path).is_some() && path.is_file())
}

pub(super) fn is_timed_under(entry: &Entry, model: Model) -> bool {
    entry.status == Status::Timed && entry.directive.starts_with(model.sentinel())
}

/// What a reader of the profile must know about a command, if it has timers.
pub(super) fn cautions(compiler: &Compiler, plans: &[Plan]) -> Vec<String> {
    let invocation = &compiler.invocation;
    let times = |model: Model| {
        let mut entries = plans.iter().flat_map(|plan| &plan.entries);
        invocation.obeys(model) != Some(false) && entries.any(|entry| is_timed_under(entry, model))
    };
    let mut cautions = Vec::new();
    if invocation.family == Family::Unknown && Model::ALL.into_iter().any(times) {
        cautions.push(unknown_compiler(compiler));
    }
    // Without the preprocessor, nothing in Fortran can ask whether OpenACC is on.
    let has_unguarded_timers = invocation.units.iter().any(|unit| !unit.dialect.preprocessed);
    if invocation.obeys(Model::OpenAcc).is_none() && has_unguarded_timers && times(Model::OpenAcc) {
        cautions.push(format!(
            "the flags of `{}` do not say whether OpenACC is on, so its regions are timed even if the \
             compiler ignored their directives",
            compiler.short_name()
        ));
    }
    if invocation.family == Family::Nvhpc && !invocation.has(Meaning::EnablesOmpt) && times(Model::OpenMp) {
        let text = "NVHPC's OpenMP tells of threads' waits only with -mp=ompt; compile and link with that";
        cautions.push(text.to_owned());
    }
    cautions
}
