//! Notices that a source file has been saved. It polls, because shared file systems send no notice of other
//! hosts' writes.

use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant, SystemTime};

use rustc_hash::FxBuildHasher;

use super::{Input, Post, sources};

const POLL: Duration = Duration::from_millis(250);
/// The times of files come from a coarser clock.
const SLACK: Duration = Duration::from_millis(20);
const FOR_EVER: Duration = Duration::from_secs(1 << 32);
/// A file that has changed during this many builds in a row is one that the build writes.
const GENERATED_AFTER: usize = 3;

pub(super) struct Save(Vec<Written>);

struct Written {
    path: PathBuf,
    time: SystemTime,
    has_new_text: bool,
}

/// Dropping it ends the thread.
pub(super) struct Watcher {
    additions: Sender<PathBuf>,
    included: HashSet<String>,
    build: Range<SystemTime>,
    streaks: HashMap<PathBuf, usize>,
}

impl Watcher {
    pub(super) fn start(post: &Post, is_building: bool) -> Watcher {
        let ((additions, added), post) = (mpsc::channel(), post.clone());
        std::thread::spawn(move || {
            let (mut known, mut others) = (HashMap::new(), Vec::new());
            loop {
                let start = Instant::now();
                let paths = sources::in_project().chain(others.iter().cloned());
                let written: Vec<Written> = paths.filter_map(|path| examine(path, &mut known)).collect();
                if !written.is_empty() {
                    let _ = post.send(Input::Saved(Save(written)));
                }
                match added.recv_timeout(POLL.max(50 * start.elapsed()).min(10 * POLL)) {
                    Ok(path) => others.extend([path].into_iter().chain(added.try_iter())),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
        });
        let build = SystemTime::UNIX_EPOCH..SystemTime::UNIX_EPOCH;
        let mut watcher = Watcher { additions, included: HashSet::new(), build, streaks: HashMap::new() };
        if is_building {
            watcher.build_started();
        }
        watcher
    }

    /// Adds files that may be outside the working directory.
    pub(super) fn include<'a>(&mut self, files: impl Iterator<Item = &'a str>) {
        for file in files {
            if !self.included.contains(file) {
                self.included.insert(file.to_owned());
                let _ = Path::new(file).canonicalize().map(|path| self.additions.send(path));
            }
        }
    }

    pub(super) fn build_started(&mut self) {
        self.build = SystemTime::now() - SLACK..SystemTime::now() + FOR_EVER;
    }

    pub(super) fn build_ended(&mut self) {
        self.build.end = self.build.end.min(SystemTime::now());
    }

    /// The file that the user saved, unless the build wrote them all.
    pub(super) fn accept(&mut self, Save(files): Save) -> Option<PathBuf> {
        if files.iter().any(|file| !self.build.contains(&file.time)) {
            self.streaks.retain(|_, streak| *streak >= GENERATED_AFTER);
        }
        let is_from_user = |file: &Written| {
            let streak = self.streaks.entry(file.path.clone()).or_default();
            *streak =
                if self.build.contains(&file.time) { *streak + usize::from(file.has_new_text) } else { 0 };
            !self.build.contains(&file.time) || (file.has_new_text && *streak < GENERATED_AFTER)
        };
        files.into_iter().filter(is_from_user).fold(None, |first, file| first.or(Some(file.path)))
    }
}

/// A file that is seen for the first time has not been saved: something else must change before it is built.
fn examine(path: PathBuf, known: &mut HashMap<PathBuf, (SystemTime, u64)>) -> Option<Written> {
    let time = path.metadata().ok().filter(|it| it.is_file())?.modified().ok()?;
    if known.get(&path).is_some_and(|&(before, _)| before == time) {
        return None;
    }
    let digest = FxBuildHasher.hash_one(std::fs::read(&path).ok()?);
    let (_, before) = known.insert(path.clone(), (time, digest))?;
    Some(Written { path, time, has_new_text: before != digest })
}
