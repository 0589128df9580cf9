//! The options of NVIDIA's HPC compilers, and of PGI's before them.

use accinst_instrumentor::Model::{OpenAcc, OpenMp};

use super::Meaning::*;
use super::row::{Row, either, flag, is_keyword, joined, lists, next, next_if};
use crate::arguments::Goal;

/// The classic Flang has these too.
pub(super) const SOURCE_FORM: &[Row] = &[
    flag(&["-Mfree", "-Mfreeform"], FreeForm),
    flag(&["-Mfixed", "-Mnofree", "-Mnofreeform"], FixedForm),
    flag(&["-Mextend"], LastColumn(132)),
    flag(&["-Mpreprocess", "-cpp"], Preprocessing(true)),
];

pub(super) const OWN: &[Row] = &[
    flag(&["-F", "-P", "-M", "-MM", "-Msyntax-only", "-dryrun"], StopsAt(Goal::NoCode)),
    flag(&["-r"], StopsAt(Goal::Objects)),
    next(&["-x"], Language),
    next(&["-include"], ForcedInclude),
    next(&["-module"], ModuleFolder),
    joined(&["-MD", "-MMD"], DependenciesBesideOutput).when(str::is_empty),
    joined(&["-MD", "-MMD"], DependencyFile).when(|file| !file.is_empty()),
    next(&["-MF"], DependencyFile),
    next(&["-MT", "-MQ"], OtherPlace),
    either(&["-isystem"], OtherPlace),
    flag(&["-mp", "-fopenmp"], Obeys(OpenMp, true)),
    joined(&["-mp="], Obeys(OpenMp, true)),
    joined(&["-mp="], EnablesOmpt).when(|list| lists(list, &["ompt"])),
    flag(&["-nomp", "-Mnoopenmp"], Obeys(OpenMp, false)),
    flag(&["-acc"], Obeys(OpenAcc, true)),
    joined(&["-acc=", "-ta="], Obeys(OpenAcc, true)),
    joined(&["-stdpar"], MayObey(OpenAcc)),
    flag(&["-noacc"], Obeys(OpenAcc, false)),
    next(&["-rc", "-rpath", "-soname", "-u"], Other),
    next_if(&["-Werror", "-convert", "-pc", "-tp"], is_keyword, Other),
];
