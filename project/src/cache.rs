//! The user's cache folder. Whatever is in it can be made again.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

pub fn root() -> Result<PathBuf> {
    Ok(dirs::cache_dir().context("there is no cache folder; set XDG_CACHE_HOME or HOME")?.join("accinst"))
}

/// Writes a file so that a reader sees all of it or none. `None` if that fails, which only costs time later.
pub fn keep(path: &Path, bytes: impl AsRef<[u8]>) -> Option<()> {
    fs::create_dir_all(path.parent()?).ok()?;
    let draft = tempfile::NamedTempFile::new_in(path.parent()?).ok()?;
    fs::write(&draft, bytes).ok()?;
    draft.persist(path).ok().map(drop)
}

/// Removes the files of a folder that were last written longer ago than `lifetime`.
pub fn remove_old(folder: &Path, lifetime: Duration) {
    let age = |entry: &fs::DirEntry| entry.metadata().ok()?.modified().ok()?.elapsed().ok();
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| age(entry) > Some(lifetime)).for_each(|entry| _ = fs::remove_file(entry.path()));
}
