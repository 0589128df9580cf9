//! Paths, and the reading of one source file.

use std::fs;
use std::path::{Path, PathBuf};

use accinst_grammars::{Dialect, Refusal, Source};
use anyhow::{Result, ensure};

/// The file that marks a folder as an instrumented copy, and lists what was written there.
pub const COPY_MARKER: &str = ".accinst-copy";

/// Whether its name is that of a C, C++ or Fortran file or header.
pub fn is_source(path: &Path) -> bool {
    Dialect::of_unit(path).or(Dialect::of_header(path, b"")).is_some()
}

/// Whether a folder holds none of a project's own files: it is git's, accview's or an instrumented copy.
pub fn is_foreign_folder(path: &Path) -> bool {
    [".git", crate::history::HOME].iter().any(|name| path.ends_with(name)) || path.join(COPY_MARKER).exists()
}

/// Refuses a file that is too large before reading it.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    ensure!(metadata.is_file(), "it is not a regular file");
    ensure!(metadata.len() <= Source::LARGEST as u64, Refusal::TooLarge);
    Ok(fs::read(path)?)
}

/// Without `.`, and without `name/..`.
pub fn tidy(path: &Path) -> PathBuf {
    use std::path::Component::{CurDir, Normal, ParentDir};
    path.components().fold(PathBuf::new(), |mut tidy, component| {
        match component {
            CurDir => {}
            ParentDir if matches!(tidy.components().next_back(), Some(Normal(_))) => drop(tidy.pop()),
            other => tidy.push(other),
        }
        tidy
    })
}
