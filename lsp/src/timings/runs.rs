//! Finds and follows the latest run near each open document.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use accinst_profile::advice::{Advice, advise_each};
use accinst_profile::{Error, Profile, RunInfo, State};

use super::Timing;
use super::lines::{self, LineTiming};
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
    /// The names in the report of the files that it has figures for, by their real paths.
    files: Arc<HashMap<PathBuf, Vec<String>>>,
    /// Each file as it was when the run started.
    baselines: HashMap<PathBuf, Arc<Baseline>>,
}

/// A run of `accview verify` has no times, and must not hide those of an earlier run.
fn folders(paths: &[PathBuf], roots: &[PathBuf]) -> BTreeSet<PathBuf> {
    nearby::newest_runs(paths, roots, |run| !RunInfo::read(run).is_ok_and(|info| info.simulated_device))
}

fn files(profile: &Profile) -> HashMap<PathBuf, Vec<String>> {
    let timed = profile.regions.iter().filter_map(|region| region.file.as_deref());
    let mut files: HashMap<PathBuf, Vec<String>> = HashMap::new();
    for name in timed.chain(lines::files(profile)).collect::<BTreeSet<&str>>() {
        if let Ok(path) = Path::new(&profile.info.directory).join(name).canonicalize() {
            files.entry(path).or_default().push(name.to_owned());
        }
    }
    files
}

/// What one run has of one document.
struct Measured {
    run: Run,
    /// The file's names in the report. It has several if the build reached it by several paths.
    names: Vec<String>,
    baseline: Arc<Baseline>,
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
            let files = files(&profile);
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

    /// From the newest run that timed or sampled the document's file.
    fn measured(&self, snapshot: &Snapshot) -> Option<Measured> {
        let path = snapshot.document.path.canonicalize().ok()?;
        let (folder, run) = self
            .lock()
            .iter()
            .filter(|(_, run)| run.files.contains_key(&path))
            .max_by(|a, b| a.1.profile.info.started.total_cmp(&b.1.profile.info.started))
            .map(|(folder, run)| (folder.clone(), run.clone()))?;
        let names = run.files[&path].clone();
        let baseline = run.baselines.get(&path).cloned().unwrap_or_else(|| {
            let text = names.iter().find_map(|name| run.profile.source_of_file(&folder, name));
            let baseline = Arc::new(Baseline::new(snapshot, text));
            self.lock().get_mut(&folder).map(|run| run.baselines.insert(path, baseline.clone()));
            baseline
        });
        Some(Measured { run, names, baseline })
    }

    /// Those of the document's directives.
    pub(crate) fn timings(&self, snapshot: &Snapshot) -> Vec<Timing> {
        let Some(Measured { run, names, baseline }) = self.measured(snapshot) else { return Vec::new() };
        let places = baseline.places(snapshot);
        let timing = |(index, region): (usize, &accinst_profile::Region)| {
            let line =
                region.line.filter(|_| region.file.as_ref().is_some_and(|file| names.contains(file)))?;
            let (directive, is_stale) =
                places.get(&(usize::try_from(line).ok()?, region.directive.clone()))?.clone();
            let own: Vec<_> = run.advice.iter().filter(|it| it.region == Some(index)).collect();
            Some(Timing::new(directive, &run.profile, region, &own, is_stale))
        };
        let mut timings: Vec<Timing> = run.profile.regions.iter().enumerate().filter_map(timing).collect();
        timings.sort_by_key(|timing| timing.directive.start);
        timings
    }

    /// Those of its other lines. There are none if the text that was compiled is not known, since nothing
    /// else tells which line is which.
    pub(crate) fn line_timings(&self, snapshot: &Snapshot) -> Vec<LineTiming> {
        let Some(Measured { run, names, baseline }) = self.measured(snapshot) else { return Vec::new() };
        let Some(drift) = baseline.drift(snapshot) else { return Vec::new() };
        names.iter().flat_map(|name| lines::timings(&run.profile, &run.advice, name, &drift)).collect()
    }
}
