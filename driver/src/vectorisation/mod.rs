//! Keeps what compilers say about vectorising loops, from a build until the program runs.

mod formats;
mod listener;

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use accinst_profile::{Directive, Remark, RunInfo, digest_of};
use accinst_project::cache;
pub(crate) use listener::Listener;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// As long as the texts that they are about.
const LIFETIME: Duration = Duration::from_secs(90 * 24 * 60 * 60);
/// The kinds of directive that have no timer unless the user asks, and so leave their loops to the region
/// around them.
const UNTIMED_KINDS: [&str; 3] = ["simd", "atomic", "flush"];

/// What the latest compiler of one text said.
#[derive(Serialize, Deserialize)]
struct Stored {
    /// When it started.
    compiled: SystemTime,
    /// `None` if it could not be asked.
    remarks: Option<Vec<Remark>>,
}

fn folder() -> Option<PathBuf> {
    Some(cache::root().ok()?.join("vectorisation-1"))
}

/// `file` is an absolute path.
fn path_of(file: &str, text: &str) -> Option<PathBuf> {
    Some(folder()?.join(format!("{:016x}.json", xxh3_64_with_seed(file.as_bytes(), digest_of(text)))))
}

fn keep(file: &str, text: &str, stored: &Stored) -> Option<()> {
    cache::keep(&path_of(file, text)?, serde_json::to_vec(stored).ok()?)
}

/// The remarks on a text, unless it has been compiled again since the program was linked, perhaps with other
/// flags.
fn find(info: &RunInfo, file: &str, text: &str) -> Option<Vec<Remark>> {
    let file = std::path::Path::new(&info.directory).join(file);
    let stored: Stored = serde_json::from_slice(&fs::read(path_of(file.to_str()?, text)?).ok()?).ok()?;
    let compiled = stored.compiled.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs_f64();
    stored.remarks.filter(|_| info.built.is_none_or(|built| compiled <= built))
}

/// Gives each remark on a file to the innermost of its directives. Those are in the order of their lines.
pub(crate) fn attach(directives: &mut [Directive], info: &RunInfo, file: &str, text: &str) {
    let remarks = find(info, file, text);
    directives.iter_mut().for_each(|it| it.vectorisation = remarks.as_ref().map(|_| Vec::new()));
    for remark in remarks.unwrap_or_default() {
        let holds_it = |it: &&mut Directive| {
            let is_timed = it.kind.as_deref().is_some_and(|kind| !UNTIMED_KINDS.contains(&kind));
            is_timed && (it.line..=it.last_line.unwrap_or(it.line)).contains(&remark.line)
        };
        if let Some(innermost) = directives.iter_mut().rfind(holds_it) {
            innermost.vectorisation.get_or_insert_default().push(remark);
        }
    }
}

pub(crate) fn remove_old() {
    folder().into_iter().for_each(|folder| cache::remove_old(&folder, LIFETIME));
}
