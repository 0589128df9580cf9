//! The options of Intel's compilers.

use accinst_instrumentor::Model::OpenMp;

use super::Meaning::*;
use super::gnu::is_debug_level;
use super::row::{Row, either, flag, is_keyword, is_number, joined, lists, next, next_if};
use crate::arguments::Goal;

/// What all of them have.
pub(super) const SHARED: &[Row] = &[
    flag(&["-EP", "-dryrun"], StopsAt(Goal::NoCode)),
    flag(&["-qopenmp", "-fiopenmp", "-openmp"], Obeys(OpenMp, true)),
    joined(&["-qopenmp=", "-fopenmp="], Obeys(OpenMp, true)),
    // These would be taken for `-o`.
    joined(&["-offload", "-onetrip", "-openmp-", "-opt-", "-override-limits"], Other),
    flag(&["-qno-openmp", "-qopenmp-stubs"], Obeys(OpenMp, false)),
    flag(&["-fast"], LinkTimeOptimisation),
    flag(&["-fast"], OptimisationLevel),
    joined(&["-ipo"], LinkTimeOptimisation),
    next_if(&["-debug"], is_keyword, DebugLevel),
    next_if(
        &["-diag-disable", "-diag-enable", "-diag-error", "-diag-warning", "-fp-model"],
        is_keyword,
        Other,
    ),
    next(
        &[
            "-Xopenmp-target-backend",
            "-Xopenmp-target-frontend",
            "-Xopenmp-target-linker",
            "-Xs",
            "-Xsycl-target-backend",
            "-Xsycl-target-frontend",
            "-Xsycl-target-linker",
            "-mllvm-lto",
            "-fsycl-default-sub-group-size",
            "-iexternal",
            "-ivfsoverlay-lib",
            "-pc",
            "-pch-use",
        ],
        Other,
    ),
];

/// Under icx, `-x` names either a language or a processor, as in `-xHost`.
pub(super) const C: &[Row] = &[either(&["-x"], Language).when(is_language)];

pub(super) const SOURCE_FORM: &[Row] = &[
    flag(&["-free", "-FR", "-nofixed"], FreeForm),
    flag(&["-fixed", "-FI", "-nofree"], FixedForm),
    flag(&["-72", "-noextend-source", "-noextend_source"], LastColumn(72)),
    flag(&["-80"], LastColumn(80)),
    flag(&["-132"], LastColumn(132)),
    next_if(&["-extend-source", "-extend_source"], is_number, LastColumn(132)).when(str::is_empty),
    next_if(&["-extend-source", "-extend_source"], is_number, LastColumnInValue).when(is_number),
    flag(&["-fpp", "-cpp"], Preprocessing(true)),
    flag(&["-nofpp"], Preprocessing(false)),
];

pub(super) const FORTRAN: &[Row] = &[
    flag(
        &[
            "-P",
            "-preprocess-only",
            "-preprocess_only",
            "-syntax-only",
            "-syntax_only",
            "-fsyntax-only",
            "-y",
        ],
        StopsAt(Goal::NoCode),
    ),
    flag(&["-r"], StopsAt(Goal::Objects)),
    joined(&["-Fo"], Output),
    either(&["-Tf"], FortranSource),
    next(&["-module"], ModuleFolder),
    flag(&["-MD", "-MMD"], DependenciesBesideOutput),
    either(&["-MF"], DependencyFile),
    joined(&["-gen-dep="], DependencyFile),
    flag(&["-gen-dep"], DependenciesToStdout),
    either(&["-isystem", "-idirafter"], OtherPlace),
    flag(&["-fopenmp"], Obeys(OpenMp, true)),
    flag(&["-fno-openmp"], Obeys(OpenMp, false)),
    joined(&["-flto"], LinkTimeOptimisation),
    joined(&["-g"], DebugLevel).when(is_debug_level),
    next_if(&["-stand"], is_keyword, OldStandard).when(|it| lists(it, &["f90", "f95", "f03", "f2003"])),
    flag(&["-std90", "-std95", "-std03", "-e90", "-e95", "-e03"], OldStandard),
    next_if(&["-check"], is_keyword, ChecksPointers)
        .when(|it| lists(it, &["", "all", "pointer", "pointers"])),
    flag(&["-C", "-CA"], ChecksPointers),
    next_if(&["-warn"], is_keyword, WarnsOfOurCalls { silenced_by: "-diag-disable=8889" })
        .when(|it| lists(it, &["", "all", "external", "externals"])),
    next_if(
        &[
            "-align",
            "-allow",
            "-arch",
            "-assume",
            "-ccdefault",
            "-convert",
            "-debug-parameters",
            "-double-size",
            "-error-limit",
            "-fpscomp",
            "-gen-interfaces",
            "-heap-arrays",
            "-integer-size",
            "-mcmodel",
            "-names",
            "-qopenmp-threadprivate",
            "-qopt-report",
            "-real-size",
            "-reentrancy",
            "-rounding-mode",
            "-show",
            "-watch",
        ],
        is_keyword,
        Other,
    ),
    next(&["-B", "-Qinstall", "-T", "-Xarch_device", "-Xarch_host", "-Xassembler", "-mllvm", "-z"], Other),
    // These would be taken for `-D` and `-l`.
    flag(&["-DD", "-list", "-logo"], Other),
    joined(&["-list=", "-list-"], Other),
];

fn is_language(name: &str) -> bool {
    let first_word = name.split('-').next().unwrap_or(name);
    ["assembler", "c", "c++", "cl", "cpp", "cuda", "f77", "f95", "hip", "ir", "none", "objective"]
        .contains(&first_word)
}
