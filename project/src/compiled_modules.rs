//! Remembers which source each Fortran module was compiled from. A module is compiled before its users, so
//! the compiler wrapper finds its source here, and need not search the whole project for every command.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::arguments::Invocation;
use crate::cache;
use crate::options::Meaning;

const LIFETIME: Duration = Duration::from_secs(90 * 24 * 60 * 60);

fn folder() -> Option<PathBuf> {
    Some(cache::root().ok()?.join("modules-1"))
}

/// The note on the module of this name that was put into a folder.
fn note(module: &str, module_folder: &Path) -> Option<PathBuf> {
    let place = xxh3_64(module_folder.canonicalize().ok()?.as_os_str().as_bytes());
    Some(folder()?.join(format!("{:016x}", xxh3_64_with_seed(module.as_bytes(), place))))
}

fn output_folder(invocation: &Invocation) -> &Path {
    invocation.last_value(Meaning::ModuleFolder).unwrap_or(Path::new("."))
}

pub(crate) fn remember(module: &str, source: &Path, invocation: &Invocation) -> Option<()> {
    cache::keep(&note(module, output_folder(invocation))?, source.canonicalize().ok()?.as_os_str().as_bytes())
}

pub(crate) fn source_of(module: &str, invocation: &Invocation) -> Option<PathBuf> {
    let searched =
        invocation.values(Meaning::ModuleSearchFolder).chain(invocation.values(Meaning::IncludeFolder));
    let mut folders = [output_folder(invocation), Path::new(".")].into_iter().chain(searched);
    let source = folders.find_map(|folder| fs::read(note(module, folder)?).ok())?;
    Some(OsString::from_vec(source).into())
}

pub fn remove_old() {
    folder().into_iter().for_each(|folder| cache::remove_old(&folder, LIFETIME));
}
