//! Recognises compilers.

mod identify;

use std::path::{Path, PathBuf};
use std::process::Command;

use accinst_instrumentor::Model;
pub(crate) use accinst_project::compilers::{CompilerLanguage, Toolchain, Vendor};
pub(crate) use accinst_project::options::Family;
pub(crate) use identify::identify;

/// The programs that a wrapped build hands to `accinst cc`, as a pattern for `fnmatch` with `FNM_EXTMATCH`.
/// MPI's wrappers are absent, because the compilers that they call are caught.
pub(crate) const COMPILER_PATTERN: &str = "?(*-)@(gcc|g++|gfortran|cc|c++|f77|f95|clang|clang++|flang|flang-new|\
    amdclang|amdclang++|amdflang|nvc|nvc++|nvfortran|pgcc|pgc++|pgfortran|pgf90|icx|icpx|ifx|icc|icpc|ifort|CC|ftn|\
    craycc|crayCC|craycxx|crayftn|pgCC|pgcxx|pgf95|pgf77)\
    ?(-+([0-9.]))";

/// Set for everything that the wrapper starts, so that nothing is instrumented twice.
const INSIDE_VARIABLE: &str = "ACCINST_INSIDE";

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

/// What GCC and LLVM take, and so the best guess for a compiler that is not known.
pub(crate) fn usual_flag(model: Model) -> &'static str {
    match model {
        Model::OpenAcc => "-fopenacc",
        Model::OpenMp => "-fopenmp",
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
