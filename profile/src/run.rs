//! A run's folder: `run.json`, one `.profile` file for each process, and `loss`.
//!
//! `loss` is one byte, the errno of a process that could not make its file. accview holds a lock on it while it
//! records, which tells a reader that the run is live.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};

use crate::{Error, io_error, process, sources};

const FORMAT: &str = "accview-run";
const VERSION: u64 = 1;

/// What accview knows of a run, as opposed to what the program measured.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunInfo {
    pub command: Vec<String>,
    /// The working directory.
    pub directory: String,
    /// In seconds since 1970.
    pub started: f64,
    /// Up to the end, or up to the last time that this was saved.
    pub wall_s: f64,
    pub pid: Option<u32>,
    pub ending: Option<Ending>,
    /// The regions that should have had timers, and do not.
    pub skipped: Vec<Untimed>,
    /// Anything else that a reader of the figures should know.
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Exit(i32),
    Signal(i32),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Untimed {
    pub file: String,
    pub line: usize,
    pub directive: String,
    pub reason: String,
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: String,
    version: u64,
    #[serde(flatten)]
    info: T,
}

impl RunInfo {
    pub(crate) fn read(folder: &Path) -> Result<RunInfo, Error> {
        let path = folder.join("run.json");
        let text = fs::read(&path).map_err(|cause| match cause.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Error::NoRun(folder.to_owned()),
            _ => io_error(&path)(cause),
        })?;
        let damaged =
            |error: serde_json::Error| Error::Damaged { path: path.clone(), detail: error.to_string() };
        let stored: Stored<serde_json::Value> = serde_json::from_slice(&text).map_err(damaged)?;
        if stored.version > VERSION {
            return Err(Error::NewerFormat { path, version: stored.version });
        }
        serde_json::from_value(stored.info).map_err(damaged)
    }

    /// A path as reports give it: relative to the working directory, if it is under that.
    pub fn shorten<'a>(&self, file: &'a str) -> &'a str {
        Path::new(file).strip_prefix(&self.directory).ok().and_then(Path::to_str).unwrap_or(file)
    }
}

pub(crate) fn unix_now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

pub(crate) fn process_files(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = fs::read_dir(folder).map_err(io_error(folder))?.flatten().map(|entry| entry.path());
    let mut files: Vec<PathBuf> =
        entries.filter(|path| path.extension().is_some_and(|it| it == "profile")).collect();
    files.sort();
    Ok(files)
}

pub(crate) fn is_being_recorded(folder: &Path) -> bool {
    File::open(folder.join("loss"))
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

pub(crate) fn reported_loss(folder: &Path) -> Option<i32> {
    fs::read(folder.join("loss")).ok()?.first().map(|&errno| i32::from(errno)).filter(|&errno| errno != 0)
}

/// The writing side of a run's folder.
pub struct Recording {
    pub info: RunInfo,
    folder: PathBuf,
    started: Instant,
    saved: Instant,
    /// The files of the processes that are known to have ended.
    ended: HashSet<PathBuf>,
    _lock: File,
}

impl Recording {
    /// Takes the place of an earlier run in the folder, and leaves all other files alone.
    pub fn start(folder: &Path, command: Vec<String>, directory: &Path) -> Result<Recording, Error> {
        fs::create_dir_all(folder).map_err(io_error(folder))?;
        let folder = std::path::absolute(folder).map_err(io_error(folder))?;
        let old_files = process_files(&folder)?;
        let is_ours = fs::read(folder.join("run.json"))
            .is_ok_and(|text| bstr::ByteSlice::contains_str(&text[..], FORMAT));
        let mut taken = ["run.json", "loss", "output.log", sources::FILE_NAME]
            .map(|name| folder.join(name))
            .into_iter()
            .chain(old_files.clone());
        if let Some(path) = taken.find(|path| !is_ours && path.exists()) {
            return Err(Error::Foreign(path));
        }
        if is_being_recorded(&folder) {
            return Err(Error::InUse(folder));
        }
        let old_sources = Some(folder.join(sources::FILE_NAME)).filter(|path| path.exists());
        old_files
            .iter()
            .chain(&old_sources)
            .try_for_each(|path| fs::remove_file(path).map_err(io_error(path)))?;
        let lock = File::create(folder.join("loss"))
            .and_then(|mut file| file.write_all(&[0]).map(|()| file))
            .map_err(io_error(&folder))?;
        // Some shared file systems have no locks. A live run then reads as one that was killed.
        let _ = lock.lock();
        let info = RunInfo {
            command,
            directory: directory.display().to_string(),
            started: unix_now(),
            ..RunInfo::default()
        };
        let now = Instant::now();
        let recording =
            Recording { info, folder, started: now, saved: now, ended: HashSet::new(), _lock: lock };
        recording.save()?;
        Ok(recording)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Call it just before the program starts.
    pub fn start_clock(&mut self) {
        (self.started, self.info.started) = (Instant::now(), unix_now());
    }

    /// Call it several times a second, so that the figures are right even if accview is killed with the program.
    pub fn heartbeat(&mut self) {
        self.mark_processes();
        if self.saved.elapsed() > Duration::from_secs(1) {
            (self.saved, self.info.wall_s) = (Instant::now(), self.started.elapsed().as_secs_f64());
            // The collector reports a full disk, and the last save reports it again.
            let _ = self.save();
        }
    }

    /// Call it as soon as the program has ended, and [`Recording::save`] after it.
    pub fn end(&mut self, ending: Ending) {
        self.info.wall_s = self.started.elapsed().as_secs_f64();
        self.info.ending = Some(ending);
        self.mark_processes();
    }

    fn mark_processes(&mut self) {
        for path in process_files(&self.folder).unwrap_or_default() {
            if !self.ended.contains(&path) && process::mark_seen(&path).is_ok_and(|has_gone| has_gone) {
                self.ended.insert(path);
            }
        }
    }

    pub fn save(&self) -> Result<(), Error> {
        let stored = Stored { format: FORMAT.to_owned(), version: VERSION, info: &self.info };
        let text = serde_json::to_string_pretty(&stored).expect("run information is plain data") + "\n";
        let (draft, path) = (self.folder.join(".run.json.new"), self.folder.join("run.json"));
        fs::write(&draft, text).and_then(|()| fs::rename(&draft, &path)).map_err(io_error(&path))
    }
}
