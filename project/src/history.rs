//! Where a project keeps its numbered runs, and how to find those that are kept elsewhere.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64;

use crate::cache;

pub const HOME: &str = ".accview";

pub fn numbers(directory: &Path, kind: &str) -> impl Iterator<Item = u64> {
    let entries = fs::read_dir(directory.join(HOME)).into_iter().flatten().flatten();
    entries.filter_map(move |entry| {
        entry.file_name().to_str()?.strip_prefix(kind)?.strip_prefix('-')?.parse().ok()
    })
}

fn last_number(directory: &Path) -> Option<u64> {
    numbers(directory, "run").max()
}

pub fn folder(number: u64) -> PathBuf {
    Path::new(HOME).join(format!("run-{number:04}"))
}

/// The runs that were started in a directory.
pub fn newest_first(directory: &Path) -> impl Iterator<Item = PathBuf> {
    let numbers: std::collections::BTreeSet<u64> = numbers(directory, "run").collect();
    numbers.into_iter().rev().map(|number| directory.join(folder(number)))
}

/// The newest run that was started in a directory.
pub fn latest_in(directory: &Path) -> Option<PathBuf> {
    Some(directory.join(folder(last_number(directory)?)))
}

/// Each file in it holds the path of a run that `-o` has put somewhere.
fn register() -> Option<PathBuf> {
    Some(cache::root().ok()?.join("runs"))
}

/// Lets an editor find a run that has no number. If that fails, the run is none the worse.
pub fn announce(run: &Path) -> Option<()> {
    const LIFETIME: Duration = Duration::from_secs(90 * 24 * 60 * 60);
    let (register, run) = (register()?, run.canonicalize().ok()?);
    cache::remove_old(&register, LIFETIME);
    let path = run.as_os_str().as_bytes();
    cache::keep(&register.join(format!("{:016x}", xxh3_64(path))), path)
}

/// The latest of the runs that were announced, in any project. They may be gone.
pub fn announced(most: usize) -> Vec<PathBuf> {
    let entries = register().and_then(|it| it.read_dir().ok()).into_iter().flatten().flatten();
    let mut entries: Vec<_> = entries.collect();
    entries.sort_by_cached_key(|entry| Reverse(entry.metadata().and_then(|it| it.modified()).ok()));
    let paths = entries.iter().take(most).filter_map(|entry| fs::read(entry.path()).ok());
    paths.map(|bytes| OsString::from_vec(bytes).into()).collect()
}
