//! Finds and reads the project's source files.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use accinst_grammars::Dialect;
use accinst_profile::Profile;
use accinst_project::{Workspace, original};
use walkdir::{DirEntry, WalkDir};

use crate::app::{App, Message};
use crate::listing::{Listing, ListingKey};

/// Bounds the search when accview is started in a home folder.
const MOST_ENTRIES: usize = 30_000;

/// The sources and build files under the working directory.
pub(super) fn in_project() -> impl Iterator<Item = PathBuf> {
    let is_own = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "CMakeFiles")
    };
    let is_source = |path: &PathBuf| {
        let is_build_file =
            ["Makefile", "makefile", "GNUmakefile", "CMakeLists.txt"].iter().any(|name| path.ends_with(name));
        is_build_file || Dialect::of_unit(path).or_else(|| Dialect::of_header(path, b"")).is_some()
    };
    let entries = WalkDir::new(std::env::current_dir().unwrap_or_default()).into_iter().filter_entry(is_own);
    entries.take(MOST_ENTRIES).flatten().map(DirEntry::into_path).filter(is_source)
}

/// The files that the run or a failed build names, which may be anywhere.
pub(super) fn named_by(app: &App) -> impl Iterator<Item = &str> {
    let profile = app.sample.as_ref().map(|sample| &sample.profile);
    let timed =
        profile.into_iter().flat_map(|it| it.regions.iter().filter_map(|region| region.file.as_deref()));
    timed.chain(app.problems().iter().map(|problem| problem.place.file.as_str()))
}

/// A compiler that ran in another folder names its files from there.
fn locate(file: &Path) -> PathBuf {
    let end: PathBuf = file.components().filter(|it| matches!(it, Component::Normal(_))).collect();
    let found = (!file.exists()).then(|| in_project().find(|path| path.ends_with(&end)));
    found.flatten().unwrap_or(file.to_owned())
}

/// Sends the text at once, and again with what the checker finds.
pub(super) fn load(key: &ListingKey, run: Option<(PathBuf, Arc<Profile>)>, send: impl Fn(Message)) {
    let run = run.filter(|_| key.is_of_run);
    let path = locate(&Path::new(run.as_ref().map_or("", |(_, it)| &it.info.directory)).join(&key.file));
    let saved = run.and_then(|(folder, profile)| profile.source_of_file(&folder, &key.file));
    let is_as_run = saved.is_some();
    let text = match saved.map_or_else(|| std::fs::read(&path), |text| Ok(text.into_bytes())) {
        Ok(text) => original(text.clone()).unwrap_or(text),
        Err(cause) => {
            return send(Message::Listing(
                key.clone(),
                Err(format!("cannot read {}: {cause}", path.display())),
            ));
        }
    };
    let mut listing = Listing::new(&path, String::from_utf8_lossy(&text).into_owned(), is_as_run);
    send(Message::Listing(key.clone(), Ok(listing.clone())));
    if let Ok(prepared) = Workspace::new(Vec::new()).prepare(&path, text, None) {
        listing.annotate(&prepared);
        send(Message::Listing(key.clone(), Ok(listing)));
    }
}
