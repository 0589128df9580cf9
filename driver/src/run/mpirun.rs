//! Finds the words of a command that tell Open MPI which variables to pass on. The program's own arguments
//! may look the same, and are never among them.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

use super::application::is_mpi_launcher;

/// Where a command sets one of Open MPI's parameters.
pub(super) struct Setting {
    pub(super) position: usize,
    pub(super) value: String,
}

/// From `mpirun --mca NAME VALUE`, or else from `env OMPI_MCA_NAME=VALUE mpirun`.
pub(super) fn setting(words: &[OsString], name: &str) -> Option<Setting> {
    let launcher = position_of_launcher(words)?;
    let as_option = |position: usize| {
        let is_it = is_value_of_mca(words, position) && words[position - 1] == name;
        is_it.then(|| Setting { position, value: words[position].to_string_lossy().into_owned() })
    };
    let as_variable = |position: usize| {
        let value = words[position].to_str()?.strip_prefix(&format!("OMPI_MCA_{name}="))?;
        Some(Setting { position, value: value.to_owned() })
    };
    let option = positions_of_options(words, launcher).into_iter().find_map(as_option);
    option.or_else(|| (0..launcher).rev().find_map(as_variable))
}

/// Which word is the `FILE` of `mpirun --tune FILE`.
pub(super) fn position_of_tuning_files(words: &[OsString]) -> Option<usize> {
    let options = positions_of_options(words, position_of_launcher(words)?);
    let position = options.into_iter().find(|&at| words[at - 1] == "--tune" || words[at - 1] == "-tune")?;
    // A program that exists only on other hosts may not have been seen. Its value is no such file.
    let text = std::fs::read(words[position].to_str()?.split(',').next()?).ok()?;
    text.lines().any(|line| line.trim_start().starts_with(b"-")).then_some(position)
}

fn position_of_launcher(words: &[OsString]) -> Option<usize> {
    words.iter().position(|word| is_mpi_launcher(word))
}

/// The launcher's options and their values. They end at a program, and start again after a `:`.
fn positions_of_options(words: &[OsString], launcher: usize) -> Vec<usize> {
    let (mut positions, mut is_in_options) = (Vec::new(), true);
    for at in launcher + 1..words.len() {
        is_in_options = words[at] == ":" || (is_in_options && !is_program(words, at));
        positions.extend(is_in_options.then_some(at));
    }
    positions
}

/// After an option that may or may not take a value, a word is the program only if it can be run.
fn is_program(words: &[OsString], at: usize) -> bool {
    if is_option(&words[at]) || surely_takes_value(&words[at - 1]) || is_value_of_mca(words, at) {
        return false;
    }
    let folder = (1..at).rev().find(|&before| takes_working_directory(&words[before - 1]));
    let folder = folder.map_or(Path::new("."), |position| words[position].as_ref());
    let can_be_run = || which::which(&words[at]).or_else(|_| which::which(folder.join(&words[at]))).is_ok();
    !is_option(&words[at - 1]) || can_be_run()
}

fn is_option(word: &OsStr) -> bool {
    word.as_bytes().starts_with(b"-")
}

/// The values of these may be named as a program is, as in `--map-by node`.
fn surely_takes_value(option: &OsStr) -> bool {
    const NAMES: [&str; 9] =
        ["map-by", "rank-by", "bind-to", "H", "host", "hostfile", "machinefile", "launch-agent", "x"];
    let is_named = option.to_str().is_some_and(|it| NAMES.contains(&it.trim_start_matches('-')));
    (is_option(option) && is_named) || takes_working_directory(option) || is_mca_option(option)
}

fn takes_working_directory(option: &OsStr) -> bool {
    matches!(option.to_str(), Some("-wd" | "--wd" | "-wdir" | "--wdir"))
}

/// Such as `--mca`, `-gmca` or `--prtemca`.
fn is_mca_option(word: &OsStr) -> bool {
    is_option(word) && word.as_bytes().ends_with(b"mca")
}

/// The `ssh` of `--mca plm_rsh_agent ssh`.
fn is_value_of_mca(words: &[OsString], at: usize) -> bool {
    at >= 2 && is_mca_option(&words[at - 2])
}
