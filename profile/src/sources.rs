//! `sources.json` in a run's folder: the timed files as they were compiled, so that later edits can be
//! followed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::process::SEVERAL_TEXTS;
use crate::{Error, Profile, Region, RunInfo, replace_file};

pub(crate) const FILE_NAME: &str = "sources.json";

/// What a program with timers knows each of its files' texts by. It is never 0 or [`SEVERAL_TEXTS`].
pub fn digest_of(text: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes()) | 2
}

pub(crate) fn saved(folder: &Path) -> BTreeMap<String, String> {
    fs::read(folder.join(FILE_NAME))
        .ok()
        .and_then(|text| serde_json::from_slice(&text).ok())
        .unwrap_or_default()
}

impl Profile {
    /// Where a region's file is.
    pub fn path_of(&self, region: &Region) -> Option<PathBuf> {
        Some(Path::new(&self.info.directory).join(region.file.as_ref()?))
    }

    /// The files that have a call of MPI, or a line or a function with a noticeable part of the samples.
    #[doc(hidden)]
    pub fn files_with_hot_lines(&self) -> BTreeSet<&str> {
        const NOTICEABLE: f64 = 0.01;
        let lines = self.sampled.iter().flat_map(|sampled| sampled.hot_lines());
        let callers = self
            .sampled
            .iter()
            .flat_map(|all| all.functions.iter().filter(|it| all.share(it.total_s) >= NOTICEABLE));
        lines
            .map(|line| line.file.as_str())
            .chain(callers.filter_map(|function| function.file.as_deref()))
            .chain(self.mpi.iter().filter_map(|site| site.file.as_deref()))
            .collect()
    }

    /// Keeps a copy of each timed file that still has the text that was compiled.
    pub fn save_sources(&self, folder: &Path) -> Result<(), Error> {
        let mut texts = saved(folder);
        for file in self.regions.iter().filter_map(|region| region.file.as_deref()) {
            let text = self.compiled_text(file, texts.remove(file));
            texts.extend(text.map(|text| (file.to_owned(), text)));
        }
        RunInfo::replace_sources(folder, &texts)
    }

    /// The text that a region's file was compiled from, if that is known.
    pub fn source(&self, folder: &Path, region: &Region) -> Option<String> {
        self.source_of_file(folder, region.file.as_ref()?)
    }

    /// The same, by the file's name in the report.
    #[doc(hidden)]
    pub fn source_of_file(&self, folder: &Path, file: &str) -> Option<String> {
        self.compiled_text(file, saved(folder).remove(file))
    }

    /// The [`digest_of`] the text that a file was compiled from, if the program carries it.
    #[doc(hidden)]
    pub fn digest(&self, file: &str) -> Option<u64> {
        self.digests.get(file).copied()
    }

    /// Whether parts of the program were compiled from different texts of a file, as when old objects have an
    /// old header.
    #[doc(hidden)]
    pub fn mixes_texts_of(&self, file: &str) -> bool {
        self.digest(file) == Some(SEVERAL_TEXTS)
    }

    /// The copy that was `saved` or the file itself, whichever is what was compiled.
    #[doc(hidden)]
    pub fn compiled_text(&self, file: &str, saved: Option<String>) -> Option<String> {
        let is_edited = || self.sampled.as_ref().is_some_and(|it| it.edited_files.contains(file));
        let Some(digest) = self.digest(file) else {
            return saved.or_else(|| self.info.unchanged_text(file).filter(|_| !is_edited()));
        };
        let was_compiled = |text: &String| digest_of(text) == digest;
        saved.filter(was_compiled).or_else(|| self.info.present_text(file).filter(was_compiled))
    }
}

impl RunInfo {
    /// The text that a file had when the run started, by its name in the report, if that is known.
    pub fn source(&self, folder: &Path, file: &str) -> Option<String> {
        saved(folder).remove(file).or_else(|| self.unchanged_text(file))
    }

    /// Adds a copy of each of these files that the run lacks, and that has not changed since it started.
    pub fn save_sources<'a>(
        &self,
        folder: &Path,
        files: impl IntoIterator<Item = &'a str>,
    ) -> Result<(), Error> {
        let mut texts = saved(folder);
        for file in files {
            if !texts.contains_key(file) {
                texts.extend(self.unchanged_text(file).map(|text| (file.to_owned(), text)));
            }
        }
        RunInfo::replace_sources(folder, &texts)
    }

    /// Makes these a run's only copies, each by its file's name in the report.
    #[doc(hidden)]
    pub fn replace_sources(folder: &Path, texts: &BTreeMap<String, String>) -> Result<(), Error> {
        replace_file(&folder.join(FILE_NAME), serde_json::to_string(texts).expect("texts are plain data"))
    }

    /// The text of a file, by its name in the report, if it has not changed since the program was built or
    /// started.
    pub fn unchanged_text(&self, file: &str) -> Option<String> {
        let text = self.text_as_of(file, self.built.unwrap_or(self.started).min(self.started));
        text.filter(|_| !self.edited_files.iter().any(|edited| edited == file))
    }

    /// The same, if it has not changed since the program started.
    #[doc(hidden)]
    pub fn text_at_start(&self, file: &str) -> Option<String> {
        self.text_as_of(file, self.started)
    }

    fn text_as_of(&self, file: &str, seconds_since_1970: f64) -> Option<String> {
        let time =
            SystemTime::UNIX_EPOCH.checked_add(Duration::try_from_secs_f64(seconds_since_1970).ok()?)?;
        let modified = Path::new(&self.directory).join(file).metadata().ok()?.modified().ok()?;
        (modified <= time).then(|| self.present_text(file))?
    }

    /// The text that a file has now, by its name in the report.
    fn present_text(&self, file: &str) -> Option<String> {
        let path = Some(Path::new(&self.directory).join(file)).filter(|path| path.is_file())?;
        Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned())
    }
}
