//! Follows the newest run that measured each open document, and the newest of the whole project.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use accinst_profile::advice::{Advice, advise_each};
use accinst_profile::{Error, Profile, State};
use accinst_project::Workspace;

use super::Timing;
use super::hot::{HotSpots, PresentText, hot_spots};
use super::lines::{self, LineTiming};
use super::matching::Baseline;
use crate::document::Snapshot;
use crate::nearby::{Interests, Listing};

/// A live run that has nothing for the editor may come to have something, and is read again after this long.
const PATIENCE_WITH_OTHERS: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Runs {
    /// Those that are shown, the newest first.
    shown: Mutex<Vec<Arc<Run>>>,
    /// Of every run that has been read, by its folder, so that most are read only once.
    contents: Mutex<HashMap<PathBuf, Contents>>,
    /// The files that were open at the last refresh.
    looked_for: Mutex<BTreeSet<PathBuf>>,
}

/// The names in the report of the files that a run has figures for, by their real paths.
type Files = HashMap<PathBuf, Vec<String>>;

#[derive(Clone)]
struct Contents {
    files: Arc<Files>,
    /// When its `run.json` last changed.
    stamp: SystemTime,
    /// When it was read, if it was still running.
    live_at: Option<Instant>,
}

struct Run {
    folder: PathBuf,
    profile: Profile,
    advice: Vec<Advice>,
    contents: Contents,
    /// Each file as it was when the run started.
    baselines: Arc<Mutex<HashMap<PathBuf, Arc<Baseline>>>>,
}

/// What one run has of one document.
struct Measured {
    run: Arc<Run>,
    /// The file's names in the report. It has several if the build reached it by several paths.
    names: Vec<String>,
    baseline: Arc<Baseline>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Contents {
    fn of(profile: &Profile, listing: &Listing) -> Contents {
        let timed = profile.regions.iter().filter_map(|region| region.file.as_deref());
        let mut files = Files::new();
        for name in timed.chain(lines::files(profile)).collect::<BTreeSet<&str>>() {
            if let Ok(path) = Path::new(&profile.info.directory).join(name).canonicalize() {
                files.entry(path).or_default().push(name.to_owned());
            }
        }
        let live_at = (profile.state == State::Running).then(Instant::now);
        Contents { files: Arc::new(files), stamp: listing.stamp, live_at }
    }

    fn is_final(&self, listing: &Listing) -> bool {
        self.live_at.is_none() && self.stamp == listing.stamp
    }

    fn is_recent(&self) -> bool {
        self.live_at.is_some_and(|at| at.elapsed() < PATIENCE_WITH_OTHERS)
    }
}

impl Runs {
    /// Reads what is new, and returns whether there was any. `listings` has the newest first.
    pub(crate) fn refresh(&self, listings: &[Listing], interests: &Interests, warn: impl Fn(String)) -> bool {
        let earlier = locked(&self.shown).clone();
        let (mut shown, mut lacking) = (Vec::<Arc<Run>>::new(), interests.files.clone());
        // A run of `accview verify` has no times.
        for listing in listings.iter().filter(|it| !it.is_of_verify) {
            if lacking.is_empty() && !shown.is_empty() {
                break;
            }
            let is_of_use = |contents: &Contents| {
                let is_wanted =
                    |path: &PathBuf| lacking.contains(path) || shown.is_empty() && interests.holds(path);
                contents.files.keys().any(is_wanted)
            };
            let known = locked(&self.contents).get(&listing.folder).cloned();
            if known.is_some_and(|it| !is_of_use(&it) && (it.is_final(listing) || it.is_recent())) {
                continue;
            }
            let before = earlier.iter().find(|run| run.folder == listing.folder);
            let unchanged = before.filter(|run| run.contents.is_final(listing)).cloned();
            let Some(run) = unchanged.or_else(|| self.read(listing, before, &warn)) else { continue };
            if is_of_use(&run.contents) {
                lacking.retain(|path| !run.contents.files.contains_key(path));
                shown.push(run);
            }
        }
        locked(&self.contents).retain(|folder, _| listings.iter().any(|it| it.folder == *folder));
        let has_changed = !shown.iter().map(Arc::as_ptr).eq(earlier.iter().map(Arc::as_ptr));
        *locked(&self.shown) = shown;
        locked(&self.looked_for).clone_from(&interests.files);
        has_changed
    }

    pub(crate) fn has_looked_for(&self, real_path: &Path) -> bool {
        locked(&self.looked_for).contains(real_path)
    }

    /// `before` is what was last read in the same folder.
    fn read(&self, listing: &Listing, before: Option<&Arc<Run>>, warn: impl Fn(String)) -> Option<Arc<Run>> {
        let folder = listing.folder.clone();
        let profile = match Profile::read(&folder) {
            Ok(profile) => profile,
            // accview has made the folder, and is about to fill it.
            Err(Error::NoRun(_)) => return None,
            Err(error) => {
                if listing.is_near {
                    warn(format!("No timings are shown: {error}"));
                }
                let nothing = Contents { files: Arc::default(), stamp: listing.stamp, live_at: None };
                locked(&self.contents).insert(folder, nothing);
                return None;
            }
        };
        let (contents, advice) = (Contents::of(&profile, listing), advise_each(&profile));
        locked(&self.contents).insert(folder.clone(), contents.clone());
        let same_run = before.filter(|run| run.profile.info.started == profile.info.started);
        let baselines = same_run.map(|run| run.baselines.clone()).unwrap_or_default();
        Some(Arc::new(Run { folder, profile, advice, contents, baselines }))
    }

    /// Of the newest run that measured anything in the project.
    pub(crate) fn hot_spots(&self, workspace: &Workspace, present_text: PresentText) -> Option<HotSpots> {
        let run = locked(&self.shown).first()?.clone();
        Some(hot_spots(&run.profile, &run.folder, workspace, present_text))
    }

    /// From the newest run that timed or sampled the document's file.
    fn measured(&self, snapshot: &Snapshot) -> Option<Measured> {
        let path = snapshot.document.path.canonicalize().ok()?;
        let run = locked(&self.shown).iter().find(|run| run.contents.files.contains_key(&path))?.clone();
        let names = run.contents.files[&path].clone();
        let known = locked(&run.baselines).get(&path).cloned();
        let baseline = known.unwrap_or_else(|| {
            let text = names.iter().find_map(|name| run.profile.source_of_file(&run.folder, name));
            let baseline = Arc::new(Baseline::new(snapshot, text));
            locked(&run.baselines).insert(path, baseline.clone());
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
