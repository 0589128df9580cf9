//! Finds the runs that may concern the editor's folders and open documents.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use accinst_profile::{Error, RunInfo};
use accinst_project::history::{announced, newest_first};

use crate::document::real_path;

/// The search is repeated several times a second, so it goes back no further than this in one `.accview`,
/// and among the runs that `-o` has put elsewhere.
const MOST_NUMBERED_RUNS: usize = 200;
const MOST_ANNOUNCED_RUNS: usize = 50;

/// What the editor has open, by real paths.
pub(crate) struct Interests {
    pub(crate) files: BTreeSet<PathBuf>,
    roots: Vec<PathBuf>,
}

/// What has been read of each run's `run.json`, by the run's real path.
#[derive(Default)]
pub(crate) struct Catalogue {
    listings: HashMap<PathBuf, Listing>,
    /// When each `run.json` that was not understood last changed. It may be another tool's, and large.
    refused: HashMap<PathBuf, SystemTime>,
}

#[derive(Clone)]
pub(crate) struct Listing {
    pub(crate) folder: PathBuf,
    /// When its `run.json` last changed.
    pub(crate) stamp: SystemTime,
    /// Whether it is kept in the project, or was started there. Any other may be another project's.
    pub(crate) is_near: bool,
    pub(crate) is_of_verify: bool,
    started: f64,
    directory: PathBuf,
}

impl Interests {
    pub(crate) fn new(files: &[PathBuf], roots: &[PathBuf]) -> Interests {
        let real = |path: &PathBuf| real_path(path);
        Interests { files: files.iter().map(real).collect(), roots: roots.iter().map(real).collect() }
    }

    pub(crate) fn holds(&self, path: &Path) -> bool {
        self.files.contains(path) || self.roots.iter().any(|root| path.starts_with(root))
    }

    /// accview keeps runs where it is started, which is often above the source or in a build folder.
    fn likely_places(&self) -> BTreeSet<PathBuf> {
        let above = self.files.iter().flat_map(|path| path.ancestors().skip(1));
        let folders = above.chain(self.roots.iter().flat_map(|root| root.ancestors()));
        folders.flat_map(|folder| [folder.to_owned(), folder.join("build")]).collect()
    }
}

impl Catalogue {
    /// `known_places` are runs, or folders with an `.accview`, that were seen in the project.
    pub(crate) fn newest_first(
        &mut self,
        interests: &Interests,
        known_places: &[PathBuf],
        warn: impl Fn(String),
    ) -> Vec<Listing> {
        let mut places = interests.likely_places();
        places.extend(known_places.iter().map(|place| real_path(place)));
        let numbered = places.iter().flat_map(|place| newest_first(place).take(MOST_NUMBERED_RUNS));
        let numbered: BTreeSet<PathBuf> = numbered.collect();
        let others = known_places.iter().map(|place| real_path(place)).chain(announced(MOST_ANNOUNCED_RUNS));
        let folders: BTreeSet<PathBuf> = others.chain(numbered.iter().cloned()).collect();
        let mut earlier = std::mem::take(&mut self.listings);
        for folder in folders {
            let Ok(stamp) = folder.join("run.json").metadata().and_then(|it| it.modified()) else { continue };
            if self.refused.get(&folder) == Some(&stamp) {
                continue;
            }
            let known = earlier.remove(&folder).filter(|it| it.stamp == stamp);
            match known.map_or_else(|| Listing::read(&folder, stamp), Ok) {
                Ok(listing) => {
                    let is_near = numbered.contains(&folder) || interests.holds(&listing.directory);
                    self.listings.insert(folder, Listing { is_near, ..listing });
                }
                Err(Error::NoRun(_)) => {}
                Err(error) => {
                    if numbered.contains(&folder) {
                        warn(format!("A run is not shown: {error}"));
                    }
                    if matches!(error, Error::Damaged { .. } | Error::NewerFormat { .. }) {
                        self.refused.insert(folder, stamp);
                    }
                }
            }
        }
        let mut all: Vec<Listing> = self.listings.values().cloned().collect();
        all.sort_by(|a, b| b.started.total_cmp(&a.started).then_with(|| b.folder.cmp(&a.folder)));
        all
    }
}

impl Listing {
    fn read(folder: &Path, stamp: SystemTime) -> Result<Listing, Error> {
        let RunInfo { started, directory, simulated_device: is_of_verify, .. } = RunInfo::read(folder)?;
        let (folder, directory) = (folder.to_owned(), directory.into());
        Ok(Listing { folder, stamp, is_near: false, is_of_verify, started, directory })
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn a_file_that_is_not_understood_is_read_only_once() {
        let project = tempfile::tempdir().unwrap();
        let run = project.path().join(accinst_project::history::folder(1));
        std::fs::create_dir_all(&run).unwrap();
        std::fs::write(run.join("run.json"), "[]").unwrap();
        let (interests, readings) = (Interests::new(&[], &[project.path().to_owned()]), Cell::new(0));
        let count = |problem: String| {
            readings.set(readings.get() + usize::from(problem.contains(&*real_path(&run).to_string_lossy())))
        };
        let mut catalogue = Catalogue::default();
        for _ in 0..3 {
            catalogue.newest_first(&interests, &[], count);
        }
        assert_eq!(readings.get(), 1);
    }
}
