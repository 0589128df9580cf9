//! GCC's options, of which other compilers have taken over many.

use accinst_instrumentor::Model::{OpenAcc, OpenMp};

use super::Meaning::*;
use super::row::{Row, either, flag, joined, lists, next};
use crate::arguments::Goal;

/// What every compiler has.
pub(super) const POSIX: &[Row] = &[
    flag(&["-c"], StopsAt(Goal::Objects)),
    flag(&["-S"], StopsAt(Goal::Assembly)),
    flag(&["-E", "-###", "--version", "--help"], StopsAt(Goal::NoCode)),
    // MPI's wrappers add these.
    flag(&["-show", "-showme", "--showme"], StopsAt(Goal::NoCode)),
    either(&["-o"], Output),
    either(&["-D"], Define),
    either(&["-U"], Other),
    either(&["-I"], IncludeFolder),
    either(&["-L"], LibraryFolder),
    either(&["-l"], Library),
    joined(&["-O"], OptimisationLevel),
    joined(&["-Wl,"], ListForLinker),
    next(&["-Xlinker"], ForLinker),
];

/// What Clang has too.
pub(super) const SHARED: &[Row] = &[
    flag(&["-r"], StopsAt(Goal::Objects)),
    flag(&["-M", "-MM", "-fsyntax-only"], StopsAt(Goal::NoCode)),
    next(&["--output"], Output),
    joined(&["--output="], Output),
    either(&["-x"], Language),
    next(&["--language"], Language),
    next(&["--define-macro"], Define),
    next(&["--include-directory"], IncludeFolder),
    joined(&["--include-directory="], IncludeFolder),
    either(&["-iquote"], QuotedIncludeFolder),
    next(&["-include", "--include"], ForcedInclude),
    flag(&["-MD", "-MMD"], DependenciesBesideOutput),
    either(&["-MF"], DependencyFile),
    flag(&["-MP"], OtherPlace),
    either(&["-MT", "-MQ", "-isystem", "-idirafter"], OtherPlace),
    next(&["-Xpreprocessor"], ForPreprocessor),
    joined(&["-Wp,"], ListForPreprocessor),
    flag(&["-fopenmp"], Obeys(OpenMp, true)),
    joined(&["-fopenmp="], Obeys(OpenMp, true)),
    flag(&["-fno-openmp"], Obeys(OpenMp, false)),
    flag(&["-fopenacc"], Obeys(OpenAcc, true)),
    flag(&["-fno-openacc"], Obeys(OpenAcc, false)),
    flag(&["-flto"], LinkTimeOptimisation),
    joined(&["-flto="], LinkTimeOptimisation),
    joined(&["-ffile-prefix-map=", "-fdebug-prefix-map="], DebugPrefixMap),
    joined(&["-g"], DebugLevel).when(is_debug_level),
    next(
        &[
            "-B",
            "-F",
            "-T",
            "-e",
            "-u",
            "-z",
            "-Xassembler",
            "-dumpdir",
            "-imacros",
            "-iprefix",
            "-isysroot",
            "-iwithprefix",
            "-iwithprefixbefore",
            "-rpath",
            "-soname",
            "--assert",
            "--imacros",
            "--include-directory-after",
            "--include-prefix",
            "--include-with-prefix",
            "--include-with-prefix-after",
            "--include-with-prefix-before",
            "--param",
            "--sysroot",
            "--undefine-macro",
        ],
        Other,
    ),
];

/// What Flang has too.
pub(super) const FORTRAN: &[Row] = &[
    either(&["-J"], ModuleFolder),
    next(&["-fintrinsic-modules-path"], Other),
    flag(&["-ffree-form"], FreeForm),
    flag(&["-ffixed-form"], FixedForm),
    joined(&["-ffixed-line-length-", "-ffixed-line-length="], LastColumnInValue),
    flag(&["-cpp"], Preprocessing(true)),
    flag(&["-nocpp", "-fpreprocessed"], Preprocessing(false)),
    flag(&["-std=f95", "-std=f2003"], OldStandard),
];

pub(super) const OWN: &[Row] = &[
    joined(&["-fcheck="], ChecksPointers).when(|checks| lists(checks, &["all", "pointer"])),
    flag(
        &["-Wimplicit-interface", "-Werror=implicit-interface"],
        WarnsOfOurCalls { silenced_by: "-Wno-implicit-interface" },
    ),
    flag(
        &["-Wimplicit-procedure", "-Werror=implicit-procedure"],
        WarnsOfOurCalls { silenced_by: "-Wno-implicit-procedure" },
    ),
    next(
        &[
            "-A",
            "-aux-info",
            "-dumpbase",
            "-dumpbase-ext",
            "-imultiarch",
            "-imultilib",
            "-specs",
            "-wrapper",
            "--dump",
            "--dumpbase",
            "--dumpbase-ext",
            "--dumpdir",
            "-Hd",
            "-Hf",
            "-Xf",
            "-gnatO",
        ],
        Other,
    ),
];

/// What follows `-g` in `-g`, `-g3`, `-ggdb` or `-gline-tables-only`, and not in `-gsplit-dwarf`.
pub(super) fn is_debug_level(rest: &str) -> bool {
    let rest = rest.strip_prefix("gdb").or(rest.strip_prefix("lldb")).unwrap_or(rest);
    rest.chars().all(|it| it.is_ascii_digit())
        || ["dwarf", "line-", "mlt", "full"].iter().any(|it| rest.starts_with(it))
}
