//! Recognises compilers by their names.

use std::path::{Path, PathBuf};
use std::process::Command;

use accinst_instrumentor::Model;

/// The programs that a wrapped build hands to `accinst cc`, as a pattern for `fnmatch` with `FNM_EXTMATCH`.
/// MPI's wrappers are absent, because the compilers that they call are caught.
pub(crate) const COMPILER_PATTERN: &str = "?(*-)@(gcc|g++|gfortran|cc|c++|f77|f95|clang|clang++|flang|flang-new|\
    amdclang|amdclang++|amdflang|nvc|nvc++|nvfortran|pgcc|pgc++|pgfortran|pgf90|icx|icpx|ifx|icc|icpc|ifort|CC|ftn)\
    ?(-+([0-9.]))";

/// Set for everything that the wrapper starts, so that nothing is instrumented twice.
const INSIDE_VARIABLE: &str = "ACCINST_INSIDE";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Gnu,
    Clang,
    Flang,
    Nvidia,
    Unknown,
}

/// A command that a wrapped build will leave alone.
pub(crate) fn unwrapped(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env(INSIDE_VARIABLE, "1");
    command
}

pub(crate) fn is_inside_wrapper() -> bool {
    std::env::var_os(INSIDE_VARIABLE).is_some()
}

fn name_of(program: &Path) -> String {
    program.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

impl Family {
    /// Looks through links such as `cc`, and through MPI's wrappers.
    pub(crate) fn of(compiler: &Path) -> Family {
        let by_name = Family::named(&name_of(compiler));
        if by_name != Family::Unknown {
            return by_name;
        }
        let behind = match name_of(compiler).starts_with("mpi") {
            true => unwrapped(compiler).arg("-show").output().ok().and_then(|output| {
                String::from_utf8_lossy(&output.stdout)
                    .split_whitespace()
                    .next()
                    .and_then(|name| which::which(name).ok())
            }),
            false => Some(compiler.to_owned()),
        };
        behind
            .and_then(|path| path.canonicalize().ok())
            .map_or(Family::Unknown, |path| Family::named(&name_of(&path)))
    }

    pub(crate) fn named(name: &str) -> Family {
        let family = |word| match word {
            "gcc" | "g++" | "gfortran" => Some(Family::Gnu),
            "clang" | "clang++" | "amdclang" | "amdclang++" => Some(Family::Clang),
            "flang" | "amdflang" => Some(Family::Flang),
            "nvc" | "nvc++" | "nvfortran" | "pgcc" | "pgc++" | "pgfortran" | "pgf90" => Some(Family::Nvidia),
            _ => None,
        };
        name.split('-').find_map(family).unwrap_or(Family::Unknown)
    }

    pub(crate) fn flag_for(self, model: Model) -> &'static str {
        match (self, model) {
            (Family::Nvidia, Model::OpenAcc) => "-acc",
            (Family::Nvidia, Model::OpenMp) => "-mp",
            (_, Model::OpenAcc) => "-fopenacc",
            (_, Model::OpenMp) => "-fopenmp",
        }
    }

    /// The models that these flags switch on, for a compiler that switches on none by default.
    pub(crate) fn models(self, flags: &[String]) -> Option<Vec<Model>> {
        let is_on = |model: Model| {
            let on = self.flag_for(model);
            let off = on.replacen("-f", "-fno-", 1);
            let says_on = |flag: &String| {
                flag.strip_prefix(on).is_some_and(|rest| rest.is_empty() || rest.starts_with('='))
            };
            flags.iter().rfind(|flag| says_on(flag) || **flag == off).is_some_and(says_on)
        };
        matches!(self, Family::Gnu | Family::Clang | Family::Flang)
            .then(|| Model::ALL.into_iter().filter(|&model| is_on(model)).collect())
    }
}

/// The first of `names` that is on the path.
pub(crate) fn find(names: &[&str]) -> Option<PathBuf> {
    names.iter().find_map(|name| which::which(name).ok())
}

/// The C compiler for the target of a cross compiler such as `aarch64-linux-gnu-gfortran`.
pub(crate) fn cross_c_compiler(compiler: &Path) -> Option<PathBuf> {
    let name = name_of(compiler);
    let (target, version) = ["-gcc", "-g++", "-gfortran"].iter().find_map(|tool| name.split_once(tool))?;
    let is_foreign = target.contains('-') && !target.starts_with(std::env::consts::ARCH);
    is_foreign.then(|| compiler.with_file_name(format!("{target}-gcc{version}")))
}
