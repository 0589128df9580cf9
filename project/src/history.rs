//! Where a project keeps its numbered runs.

use std::fs;
use std::path::{Path, PathBuf};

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
