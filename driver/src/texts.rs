//! Keeps the text of each file that was compiled with timers, in the cache. A program carries only the
//! digests, and by the time that it runs, its sources may have been edited or deleted.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use accinst_instrumentor::Plan;
use accinst_profile::digest_of;

use accinst_project::cache;
use accinst_project::files;
use accinst_project::units::Units;

/// How long a text is kept after it was last compiled or needed.
const LIFETIME: Duration = Duration::from_secs(90 * 24 * 60 * 60);

fn folder() -> Option<PathBuf> {
    Some(cache::root().ok()?.join("texts-1"))
}

fn path_of(digest: u64) -> Option<PathBuf> {
    Some(folder()?.join(format!("{digest:016x}")))
}

/// Puts the digest of its file into each timer, and keeps those files' texts.
pub(crate) fn stamp(project: &Units, plans: &mut [Plan]) {
    for (file, plan) in project.files.iter().zip(plans) {
        // The timers of a preprocessor's output name the files that it was made from.
        let digest_and_keep = |name: &str| {
            let other = if name == file.name { None } else { Some(files::read(name.as_ref()).ok()?) };
            let text = String::from_utf8_lossy(other.as_deref().unwrap_or(file.source.text()));
            keep(&text);
            Some(digest_of(&text))
        };
        let mut digests: HashMap<String, Option<u64>> = HashMap::new();
        plan.stamp(|name| *digests.entry(name.to_owned()).or_insert_with(|| digest_and_keep(name)));
    }
}

/// A build goes on without the copy, and a run that needs it then says so.
fn keep(text: &str) -> Option<()> {
    cache::keep(&path_of(digest_of(text))?, text)
}

pub(crate) fn find(digest: u64) -> Option<String> {
    let text = fs::read_to_string(path_of(digest)?).ok().filter(|text| digest_of(text) == digest)?;
    keep(&text);
    Some(text)
}

pub(crate) fn remove_old() {
    folder().into_iter().for_each(|folder| cache::remove_old(&folder, LIFETIME));
}
