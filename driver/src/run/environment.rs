//! Puts a library into a command's processes, on whichever hosts a launcher starts them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

/// Names Open MPI's files of options, which `mpirun --tune` would.
const TUNING_VARIABLE: &str = "OMPI_MCA_mca_base_envar_file_prefix";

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
/// tells it of all that have been set for the command.
pub(super) fn forward_to_ranks(command: &mut Command, collector: &Path) -> Result<()> {
    const LIST_VARIABLE: &str = "OMPI_MCA_mca_base_env_list";
    let names: Vec<String> =
        command.get_envs().map(|(name, _)| name.to_string_lossy().into_owned()).collect();
    // Open MPI refuses to take variables from both a list and a file.
    if std::env::var_os(LIST_VARIABLE).is_some() {
        append(command, LIST_VARIABLE, ";", names.join(";").as_ref());
        return Ok(());
    }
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
    append(command, TUNING_VARIABLE, ",", path.as_os_str());
    Ok(())
}
