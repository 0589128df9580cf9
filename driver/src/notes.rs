//! What the wrapper tells accview: a log of one build, and lasting notes on the files that lack some timers.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use accinst_profile::Untimed;
use serde::{Deserialize, Serialize};

use crate::cache;
use crate::provenance::CompilerCall;

/// Names the file that the wrapper appends a [`Step`] to, as one line of JSON.
pub(crate) const LOG_VARIABLE: &str = "ACCINST_LOG";

/// Holds JSON that gives, for the real path of a source, the file to compile in its place.
pub(crate) const OVERLAY_VARIABLE: &str = "ACCINST_OVERLAY";

/// It is set in a build for `accview verify`.
pub(crate) const VERIFYING_VARIABLE: &str = "ACCINST_VERIFYING";

pub(crate) fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|it| it.modified()).ok()
}

/// What one run of a compiler did.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Step {
    /// The compiler and its flags.
    pub(crate) call: Option<CompilerCall>,
    /// The sources, and those of their headers that hold directives.
    pub(crate) files: Vec<String>,
    pub(crate) timed: usize,
    /// Every file that it read, and what it made.
    pub(crate) sources: Vec<PathBuf>,
    pub(crate) outputs: Vec<PathBuf>,
    /// The outputs that were there before it, each with its time. One that keeps that time was not made.
    pub(crate) old_outputs: Vec<(PathBuf, SystemTime)>,
    /// The flags that the compiler lacks for the directives in them.
    pub(crate) missing_flags: Vec<String>,
    /// Its other reasons for timing nothing.
    pub(crate) causes: Vec<String>,
    /// What a reader of the profile must know about the compiler.
    pub(crate) cautions: Vec<String>,
    /// A program that seemed to compile a source, and whose name is no compiler's. runtime/intercept.c writes
    /// this field, and no other.
    pub(crate) unknown_compiler: Option<String>,
    /// The objects that were linked, have parallel regions, and have no timer.
    pub(crate) plain_objects: Vec<PathBuf>,
    /// In a verifying build: the directives that use a device, what was linked statically, and why the
    /// command cannot be part of such a build.
    pub(crate) directives: Vec<WrittenDirective>,
    pub(crate) static_inputs: Vec<PathBuf>,
    pub(crate) refusal: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct WrittenDirective {
    pub(crate) file: PathBuf,
    pub(crate) line: usize,
    /// Such as `acc parallel loop`.
    pub(crate) name: String,
    pub(crate) function: Option<String>,
}

impl Step {
    /// The log is advice, so a build goes on without it.
    pub(crate) fn log(&self) {
        let Some(path) = std::env::var_os(LOG_VARIABLE) else { return };
        let Ok(line) = serde_json::to_string(self) else { return };
        let _ = fs::File::options()
            .append(true)
            .open(path)
            .and_then(|mut file| file.write_all((line + "\n").as_bytes()));
    }

    pub(crate) fn read_all(log: &Path) -> Vec<Step> {
        fs::read_to_string(log)
            .unwrap_or_default()
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect()
    }
}

/// The timers that a file lacked when it was last compiled. It is kept in the cache, because the objects
/// outlast the build, and a bare `accinst cc` belongs to no project.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Note {
    pub(crate) file: String,
    pub(crate) skipped: Vec<Untimed>,
    /// Why the file was compiled with no timers at all.
    pub(crate) failure: Option<String>,
    /// The command that compiled it so.
    #[serde(default)]
    pub(crate) command: Vec<String>,
}

impl Note {
    fn folder() -> Option<PathBuf> {
        Some(cache::root().ok()?.join("notes-1"))
    }

    pub(crate) fn save(&self) -> Option<()> {
        let folder = Note::folder()?;
        let path = folder.join(format!("{:016x}.json", xxhash_rust::xxh3::xxh3_64(self.file.as_bytes())));
        if self.skipped.is_empty() && self.failure.is_none() {
            return fs::remove_file(path).ok();
        }
        fs::create_dir_all(&folder).ok()?;
        let mut draft = tempfile::NamedTempFile::new_in(folder).ok()?;
        serde_json::to_writer(&mut draft, self).ok()?;
        draft.persist(path).ok().map(drop)
    }

    /// The notes on files that have not changed since.
    pub(crate) fn read_all() -> Vec<Note> {
        let read = |entry: fs::DirEntry| {
            let note: Note = serde_json::from_slice(&fs::read(entry.path()).ok()?).ok()?;
            (modified(note.file.as_ref())? <= modified(&entry.path())?).then_some(note)
        };
        let entries =
            Note::folder().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        let mut notes: Vec<Note> = entries.filter_map(read).collect();
        notes.sort_by(|a, b| a.file.cmp(&b.file));
        notes
    }
}
