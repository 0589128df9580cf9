//! Recognises compilers.

mod identify;

use std::path::{Path, PathBuf};
use std::process::Command;

use accinst_instrumentor::Model;
pub(crate) use accinst_project::compilers::{CompilerLanguage, Toolchain, Vendor};
pub(crate) use identify::identify;

/// The programs that a wrapped build hands to `accinst cc`, as a pattern for `fnmatch` with `FNM_EXTMATCH`.
/// MPI's wrappers are absent, because the compilers that they call are caught.
pub(crate) const COMPILER_PATTERN: &str = "?(*-)@(gcc|g++|gfortran|cc|c++|f77|f95|clang|clang++|flang|flang-new|\
    amdclang|amdclang++|amdflang|nvc|nvc++|nvfortran|pgcc|pgc++|pgfortran|pgf90|icx|icpx|ifx|icc|icpc|ifort|CC|ftn|\
    craycc|crayCC|craycxx|crayftn|pgCC|pgcxx|pgf95|pgf77)\
    ?(-+([0-9.]))";

/// Set for everything that the wrapper starts, so that nothing is instrumented twice.
const INSIDE_VARIABLE: &str = "ACCINST_INSIDE";

/// The front ends whose options the wrapper relies on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Gnu,
    Clang,
    Flang,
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

impl From<Toolchain> for Family {
    fn from(toolchain: Toolchain) -> Family {
        match (toolchain.vendor, toolchain.language) {
            (Vendor::Gnu, _) => Family::Gnu,
            (Vendor::Llvm | Vendor::Amd, CompilerLanguage::Fortran) => Family::Flang,
            (Vendor::Llvm | Vendor::Amd, _) => Family::Clang,
            _ => Family::Unknown,
        }
    }
}

/// What GCC and LLVM take, and so the best guess for a compiler that is not known.
pub(crate) fn usual_flag(model: Model) -> &'static str {
    match model {
        Model::OpenAcc => "-fopenacc",
        Model::OpenMp => "-fopenmp",
    }
}

impl Family {
    pub(crate) fn of(compiler: &Path) -> Family {
        crate::toolchain::identify(compiler).map_or(Family::Unknown, Family::from)
    }

    /// The flag that gives samples their functions and lines and changes no code, unless the build has chosen
    /// its debug information itself.
    pub(crate) fn flag_for_lines(self, flags: &[String]) -> Option<&'static str> {
        let is_level = |rest: &str| {
            let rest = rest.strip_prefix("gdb").unwrap_or(rest);
            rest.chars().all(|it| it.is_ascii_digit())
                || ["dwarf", "line-", "mlt", "full"].iter().any(|it| rest.starts_with(it))
        };
        let has_chosen = flags.iter().any(|flag| flag.strip_prefix("-g").is_some_and(is_level));
        (self != Family::Unknown && !has_chosen).then_some("-g1")
    }

    /// The models that these flags switch on, for a compiler that switches on none by default.
    pub(crate) fn models(self, flags: &[String]) -> Option<Vec<Model>> {
        let is_on = |model: Model| {
            let on = usual_flag(model);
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
