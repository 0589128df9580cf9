//! The options of Cray's Fortran compiler. Its C and C++ compilers are Clang.

use accinst_instrumentor::Model::{OpenAcc, OpenMp};

use super::Meaning::*;
use super::row::{Row, either, flag, is_number, lists};
use crate::arguments::Goal;

pub(super) const SOURCE_FORM: &[Row] = &[
    either(&["-f"], FreeForm).when(|form| form == "free"),
    either(&["-f"], FixedForm).when(|form| form == "fixed"),
    either(&["-N"], LastColumnInValue).when(is_number),
    flag(&["-eT", "-eZ"], Preprocessing(true)),
];

pub(super) const OWN: &[Row] = &[
    // `-e` enables and `-d` disables a feature for each letter of its value.
    either(&["-e"], Preprocessing(true)).when(|letters| letters.contains(['T', 'Z'])),
    either(&["-e"], StopsAt(Goal::NoCode)).when(|letters| letters.contains('P')),
    either(&["-d"], Preprocessing(false)).when(|letters| letters.contains('T')),
    either(&["-b"], Output),
    either(&["-J"], ModuleFolder),
    either(&["-p"], ModuleSearchFolder),
    either(&["-h", "-O"], Obeys(OpenMp, true)).when(|list| lists(list, &["omp"])),
    either(&["-h", "-O"], Obeys(OpenMp, false)).when(|list| lists(list, &["noomp", "thread0"])),
    either(&["-h"], Obeys(OpenAcc, true)).when(|list| lists(list, &["acc"])),
    either(&["-h"], Obeys(OpenAcc, false)).when(|list| lists(list, &["noacc"])),
    flag(&["-fopenmp", "-mp", "-openmp", "-qopenmp"], Obeys(OpenMp, true)),
    flag(&["-fno-openmp", "-Mnoopenmp", "-noopenmp", "-qno-openmp"], Obeys(OpenMp, false)),
    either(&["-A", "-G", "-K", "-M", "-Q", "-R", "-X", "-Y", "-m", "-r", "-s", "-x"], Other),
    // These words of `ftn` itself would be taken for one of the letters above, with a value.
    flag(&["-default64", "-dynamic", "-pthread"], Other),
];
