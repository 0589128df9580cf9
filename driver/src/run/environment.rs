//! Puts a library into a command's processes, on whichever hosts a launcher starts them.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::mpirun;

/// Names Open MPI 4's files of options, which `mpirun --tune` would.
const TUNING_VARIABLE: &str = "OMPI_MCA_mca_base_envar_file_prefix";
const LIST_VARIABLE: &str = "OMPI_MCA_mca_base_env_list";
/// The variables that Open MPI 5 passes on unasked. It goes together with `-x` and with the list above.
const HARVEST_VARIABLE: &str = "PMIX_MCA_pmdl_ompi_include_envars";
const USUAL_HARVEST: &str = "OMPI_*,OPAL_*";

fn append(command: &mut Command, variable: &str, separator: &str, value: &OsStr) {
    let old = std::env::var_os(variable).filter(|old| !old.is_empty());
    command.env(variable, old.map_or(value.to_owned(), |old| [&old, value].join(OsStr::new(separator))));
}

fn prepend(command: &mut Command, variable: &str, value: &OsStr) {
    let old = std::env::var_os(variable).filter(|old| !old.is_empty());
    command.env(variable, old.map_or(value.to_owned(), |old| [value, &old].join(OsStr::new(":"))));
}

/// The library comes before the user's own, so that it sees where the program calls MPI even if a PMPI tool
/// is preloaded too.
pub(super) fn preload(command: &mut Command, library: &Path) {
    // The loader splits LD_PRELOAD at blanks too, but not LD_LIBRARY_PATH.
    match library.parent().zip(library.file_name()).filter(|_| library.as_os_str().as_bytes().contains(&b' '))
    {
        Some((folder, name)) => {
            append(command, "LD_LIBRARY_PATH", ":", folder.as_os_str());
            prepend(command, "LD_PRELOAD", name);
        }
        None => prepend(command, "LD_PRELOAD", library.as_os_str()),
    }
    // AddressSanitizer refuses to start after another library, although ours replaces none of its functions.
    append(command, "ASAN_OPTIONS", ":", "verify_asan_link_order=0".as_ref());
}

/// MPICH and Slurm pass all variables on to other hosts. Open MPI passes those that it is told to, so this
/// tells it of all that have been set for the command. Only its words and its variables are kept.
pub(super) fn forward_to_ranks(command: &mut Command, collector: &Path) -> Result<()> {
    let names: Vec<String> =
        command.get_envs().map(|(name, _)| name.to_string_lossy().into_owned()).collect();
    let harvested = std::env::var(HARVEST_VARIABLE).unwrap_or(USUAL_HARVEST.to_owned());
    command.env(HARVEST_VARIABLE, format!("{harvested},{}", names.join(",")));

    // Open MPI 4 refuses to take variables from both a list and a file, and its options replace variables.
    let words: Vec<OsString> =
        std::iter::once(command.get_program()).chain(command.get_args()).map(OsStr::to_owned).collect();
    let delimiter = match mpirun::setting(&words, "mca_base_env_list_delimiter") {
        Some(setting) => setting.value,
        None => std::env::var(format!("{LIST_VARIABLE}_delimiter")).unwrap_or(";".to_owned()),
    };
    let list = names.join(&delimiter);
    if let Some(setting) = mpirun::setting(&words, "mca_base_env_list") {
        extend_word(command, words, setting.position, &[delimiter.as_ref(), list.as_ref()]);
        return Ok(());
    }
    if std::env::var_os(LIST_VARIABLE).is_some() {
        append(command, LIST_VARIABLE, &delimiter, list.as_ref());
        return Ok(());
    }
    let file = write_tuning_file(&names, collector)?;
    append(command, TUNING_VARIABLE, ",", file.as_os_str());
    if let Some(position) = mpirun::position_of_tuning_files(&words) {
        extend_word(command, words, position, &[",".as_ref(), file.as_os_str()]);
    }
    Ok(())
}

/// The words of a `Command` cannot be changed, so this makes a new one.
fn extend_word(command: &mut Command, mut words: Vec<OsString>, position: usize, more: &[&OsStr]) {
    words[position].extend(more.iter().copied());
    let mut extended = Command::new(&words[0]);
    extended.args(&words[1..]).envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    *command = extended;
}

/// The file is beside the collector, where every host can read it.
fn write_tuning_file(names: &[String], collector: &Path) -> Result<PathBuf> {
    let options: String = names.iter().map(|name| format!("-x {name}\n")).collect();
    let path =
        collector.with_file_name(format!("open-mpi-{:016x}", xxhash_rust::xxh3::xxh3_64(options.as_bytes())));
    if !path.exists() {
        let write = || {
            let draft =
                tempfile::NamedTempFile::new_in(path.parent().expect("the collector is in a folder"))?;
            std::fs::write(&draft, options)?;
            anyhow::Ok(draft.persist(&path)?)
        };
        write().with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(path)
}
