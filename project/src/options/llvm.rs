//! The options of Clang and Flang that GCC lacks.

use accinst_instrumentor::Model::OpenMp;

use super::Meaning::*;
use super::row::{Row, either, flag, joined, next};
use crate::arguments::Goal;

pub(super) const CLANG: &[Row] = &[
    flag(&["--analyze", "--precompile", "-emit-ast"], StopsAt(Goal::NoCode)),
    either(&["-MJ"], OtherPlace),
    // This one would be taken for `-o`.
    joined(&["-object-file-name="], Other),
    next(
        &[
            "-G",
            "-Xanalyzer",
            "-Xarch_device",
            "-Xarch_host",
            "-Xclang",
            "-Xclangas",
            "-Xcuda-fatbinary",
            "-Xcuda-ptxas",
            "-Xoffload-linker",
            "-Xopenmp-target",
            "-b",
            "-cxx-isystem",
            "-dependency-dot",
            "-dependency-file",
            "-fmodules-user-build-path",
            "-iframework",
            "-include-pch",
            "-isystem-after",
            "-ivfsoverlay",
            "-iwithsysroot",
            "-meabi",
            "-mllvm",
            "-mmlir",
            "-module-dependency-dir",
            "-mthread-model",
            "-resource-dir",
            "-serialize-diagnostics",
            "-target",
            "-vfsoverlay",
            "-working-directory",
            "--analyzer-output",
            "--config",
            "-fexperimental-openacc-macro-override",
        ],
        Other,
    ),
    // These are for other languages and systems.
    next(
        &[
            "-arcmt-migrate-report-output",
            "-darwin-target-variant",
            "-darwin-target-variant-triple",
            "-dsym-dir",
            "-hlsl-entry",
            "-iapinotes-modules",
            "-iframeworkwithsysroot",
        ],
        Other,
    ),
];

pub(super) const FLANG: &[Row] = &[
    either(&["-module-dir"], ModuleFolder),
    next(&["-Xflang"], Other),
    // The rest are the classic Flang's.
    next(&["-module"], ModuleFolder),
    flag(&["-mp"], Obeys(OpenMp, true)),
    flag(&["-nomp"], Obeys(OpenMp, false)),
];
