//! The numbered runs under `.accview`.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

const HOME: &str = ".accview";

/// Makes `.accview`, which git then ignores.
pub(super) fn home() -> Result<&'static Path> {
    let home = Path::new(HOME);
    fs::create_dir_all(home)
        .and_then(|()| fs::write(home.join(".gitignore"), "*\n"))
        .context("cannot write to .accview in this folder (choose another for the run with -o)")?;
    Ok(home)
}

fn last_number(directory: &Path) -> Option<u64> {
    fs::read_dir(directory.join(HOME))
        .ok()?
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.strip_prefix("run-")?.parse().ok())
        .max()
}

fn folder(number: u64) -> PathBuf {
    Path::new(HOME).join(format!("run-{number:04}"))
}

pub(super) fn new_folder() -> Result<PathBuf> {
    home()?;
    loop {
        let folder = folder(last_number(Path::new(".")).unwrap_or(0) + 1);
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            result => return result.map(|()| folder).context("cannot make a folder in .accview"),
        }
    }
}

/// The newest run in the working directory.
pub fn latest() -> Result<PathBuf> {
    latest_in(Path::new("")).context("there is no run under .accview here; record one with `accview run -- PROGRAM`, or name a run's folder")
}

/// The newest run that was started in a directory.
pub fn latest_in(directory: &Path) -> Option<PathBuf> {
    Some(directory.join(folder(last_number(directory)?)))
}
