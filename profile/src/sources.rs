//! `sources.json` in a run's folder: the timed files as they were when it ran, so that later edits can be followed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::{Error, Profile, Region, io_error};

pub(crate) const FILE_NAME: &str = "sources.json";

impl Profile {
    /// Where a region's file is.
    pub fn path_of(&self, region: &Region) -> Option<PathBuf> {
        Some(Path::new(&self.info.directory).join(region.file.as_ref()?))
    }

    /// Keeps a copy of each timed file that has not changed since the run started.
    pub fn save_sources(&self, folder: &Path) -> Result<(), Error> {
        let files: BTreeSet<&String> =
            self.regions.iter().filter_map(|region| region.file.as_ref()).collect();
        let texts: BTreeMap<_, _> =
            files.into_iter().filter_map(|file| Some((file, self.unchanged_text(file)?))).collect();
        let path = folder.join(FILE_NAME);
        fs::write(&path, serde_json::to_string(&texts).expect("texts are plain data")).map_err(io_error(path))
    }

    /// The text that a region's file had when the run started, if that is known.
    pub fn source(&self, folder: &Path, region: &Region) -> Option<String> {
        let file = region.file.as_ref()?;
        let saved = || {
            serde_json::from_slice::<BTreeMap<String, String>>(&fs::read(folder.join(FILE_NAME)).ok()?)
                .ok()?
                .remove(file)
        };
        saved().or_else(|| self.unchanged_text(file))
    }

    fn unchanged_text(&self, file: &str) -> Option<String> {
        let path = Path::new(&self.info.directory).join(file);
        let started =
            SystemTime::UNIX_EPOCH.checked_add(Duration::try_from_secs_f64(self.info.started).ok()?)?;
        let metadata = path.metadata().ok().filter(|it| it.is_file())?;
        (metadata.modified().ok()? <= started)
            .then(|| Some(String::from_utf8_lossy(&fs::read(&path).ok()?).into_owned()))?
    }
}
