//! `sources.json` in a run's folder: the timed files as they were when it ran, so that later edits can be followed.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::{Error, Profile, Region, RunInfo, replace_file};

pub(crate) const FILE_NAME: &str = "sources.json";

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

    /// Keeps a copy of each timed file that has not changed since the run started.
    pub fn save_sources(&self, folder: &Path) -> Result<(), Error> {
        self.info.save_sources(folder, self.regions.iter().filter_map(|region| region.file.as_deref()))
    }

    /// The text that a region's file had when the run started, if that is known.
    pub fn source(&self, folder: &Path, region: &Region) -> Option<String> {
        self.info.source(folder, region.file.as_ref()?)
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
        replace_file(&folder.join(FILE_NAME), serde_json::to_string(&texts).expect("texts are plain data"))
    }

    /// The text of a file, by its name in the report, if it has not changed since the run started.
    pub fn unchanged_text(&self, file: &str) -> Option<String> {
        let path = Path::new(&self.directory).join(file);
        let started = SystemTime::UNIX_EPOCH.checked_add(Duration::try_from_secs_f64(self.started).ok()?)?;
        let metadata = path.metadata().ok().filter(|it| it.is_file())?;
        (metadata.modified().ok()? <= started)
            .then(|| Some(String::from_utf8_lossy(&fs::read(&path).ok()?).into_owned()))?
    }
}
