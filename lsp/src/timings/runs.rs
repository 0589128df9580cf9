//! Finds and follows the latest run near each open document.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use accinst_profile::advice::{Advice, advise_each};
use accinst_profile::{Error, Profile, RunInfo, State};

use super::Timing;
use super::matching::Baseline;
use crate::document::Snapshot;
use crate::nearby;

/// By their folders.
#[derive(Default)]
pub(crate) struct Runs(Mutex<HashMap<PathBuf, Run>>);

#[derive(Clone)]
struct Run {
    profile: Arc<Profile>,
    advice: Arc<Vec<Advice>>,
    /// When its `run.json` last changed, once the run is over.
    stamp: Option<SystemTime>,
    /// The real path of each region's file.
    files: Arc<Vec<Option<PathBuf>>>,
    /// Each file as it was when the run started.
    baselines: HashMap<PathBuf, Arc<Baseline>>,
}

/// A run of `accview verify` has no times, and must not hide those of an earlier run.
fn folders(paths: &[PathBuf], roots: &[PathBuf]) -> BTreeSet<PathBuf> {
    nearby::newest_runs(paths, roots, |run| !RunInfo::read(run).is_ok_and(|info| info.simulated_device))
}

impl Runs {
    fn lock(&self) -> MutexGuard<'_, HashMap<PathBuf, Run>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Reads what is new, and returns whether there was any.
    pub(crate) fn refresh(&self, paths: &[PathBuf], roots: &[PathBuf], warn: impl Fn(String)) -> bool {
        let folders = folders(paths, roots);
        let has_lost_one = self.lock().extract_if(|folder, _| !folders.contains(folder)).count() > 0;
        self.read(folders, warn) | has_lost_one
    }

    /// Reads the runs near a document that has just been opened, without waiting for the next refresh.
    pub(crate) fn discover(&self, path: &Path, roots: &[PathBuf], warn: impl Fn(String)) {
        let mut folders = folders(&[path.to_owned()], roots);
        folders.retain(|folder| !self.lock().contains_key(folder));
        self.read(folders, warn);
    }

    fn read(&self, folders: BTreeSet<PathBuf>, warn: impl Fn(String)) -> bool {
        let mut has_changed = false;
        for folder in folders {
            let stamp = folder.join("run.json").metadata().and_then(|it| it.modified()).ok();
            if self.lock().get(&folder).is_some_and(|run| run.stamp.is_some() && run.stamp == stamp) {
                continue;
            }
            let (profile, stamp) = match Profile::read(&folder) {
                Ok(profile) if profile.state == State::Running => (profile, None),
                Ok(profile) => (profile, stamp),
                // accview has made the folder, and is about to fill it.
                Err(Error::NoRun(_)) => continue,
                Err(error) => {
                    warn(format!("No timings are shown: {error}"));
                    (Profile::default(), stamp)
                }
            };
            let files =
                profile.regions.iter().map(|region| profile.path_of(region)?.canonicalize().ok()).collect();
            let advice = Arc::new(advise_each(&profile));
            let mut runs = self.lock();
            let earlier = runs.remove(&folder).filter(|run| run.profile.info.started == profile.info.started);
            let baselines = earlier.map(|run| run.baselines).unwrap_or_default();

            runs.insert(
                folder,
                Run { profile: Arc::new(profile), advice, stamp, files: Arc::new(files), baselines },
            );
            has_changed = true;
        }
        has_changed
    }

    /// From the newest run that timed the document's file.
    pub(crate) fn timings(&self, snapshot: &Snapshot) -> Vec<Timing> {
        let path = snapshot.document.path.canonicalize().ok();
        let has_file = |(_, run): &(&PathBuf, &Run)| path.is_some() && run.files.contains(&path);
        let newest = self
            .lock()
            .iter()
            .filter(has_file)
            .max_by(|a, b| a.1.profile.info.started.total_cmp(&b.1.profile.info.started))
            .map(|(folder, run)| (folder.clone(), run.clone()));
        let (Some((folder, run)), Some(own)) = (newest, &path) else { return Vec::new() };
        let regions: Vec<_> =
            run.profile.regions.iter().enumerate().filter(|(index, _)| run.files[*index] == path).collect();
        let baseline = run.baselines.get(own).cloned().unwrap_or_else(|| {
            let baseline = Arc::new(Baseline::new(snapshot, run.profile.source(&folder, regions[0].1)));
            self.lock().get_mut(&folder).map(|run| run.baselines.insert(own.clone(), baseline.clone()));
            baseline
        });
        let places = baseline.places(snapshot);
        let timing = |&(index, region): &(usize, &accinst_profile::Region)| {
            let (directive, is_stale) =
                places.get(&(usize::try_from(region.line?).ok()?, region.directive.clone()))?.clone();
            let own: Vec<_> = run.advice.iter().filter(|it| it.region == Some(index)).collect();
            Some(Timing::new(directive, &run.profile, region, &own, is_stale))
        };
        let mut timings: Vec<Timing> = regions.iter().filter_map(timing).collect();
        timings.sort_by_key(|timing| timing.directive.start);
        timings
    }
}
