//! The files of a run's folder: `run.json`, one `.profile` file for each process, and `loss`.
//!
//! `loss` is one byte, the errno of a process that could not make its file. accview holds a lock on it while
//! it records, which tells a reader that the run is live.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use accinst_runtime::launcher_of_this_process;
use serde::{Deserialize, Serialize};

use crate::{Error, Sketch, io_error, process, replace_file};

pub(crate) const FORMAT: &str = "accview-run";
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
    /// Where accview ran.
    #[serde(default)]
    pub host: Option<String>,
    #[serde(default)]
    pub control: Control,
    /// Set if accview was itself one rank of several.
    #[serde(default)]
    pub launch: Option<Launch>,
    /// The same for all ranks of a launch whose size is not known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) launch_id: Option<String>,
    /// The wall time of each run of the same program built without timers, if there were any.
    #[serde(default)]
    pub baseline_s: Vec<f64>,
    /// How it was built and launched, unless it is from a release that did not keep that.
    #[doc(hidden)]
    #[serde(default)]
    pub provenance: Option<crate::provenance::Provenance>,
    /// Set for a run of `--repeat`.
    #[doc(hidden)]
    #[serde(default)]
    pub repeats: Option<crate::repeats::Repeats>,
    /// When the program's file was last written, in seconds since 1970, if it is known to hold the timers.
    #[doc(hidden)]
    #[serde(default)]
    pub built: Option<f64>,
    /// Of the timed files' text.
    #[doc(hidden)]
    #[serde(default)]
    pub sketch: Option<Sketch>,
    /// The timed files whose text is known not to be the one that was compiled.
    #[doc(hidden)]
    #[serde(default)]
    pub edited_files: Vec<String>,
    /// What the machine can do, for the numbers of threads that hot loops with an estimate had.
    #[doc(hidden)]
    #[serde(default)]
    pub roofs: Vec<crate::roofline::Roof>,
    /// Whether `accview verify` made the run. Its times then say nothing of the program's speed.
    #[doc(hidden)]
    #[serde(default)]
    pub simulated_device: bool,
    /// Why the run has no samples, if they were asked for.
    #[doc(hidden)]
    #[serde(default)]
    pub sampling_refusal: Option<String>,
    /// The names of what is counted in each region.
    #[doc(hidden)]
    #[serde(default)]
    pub events: Vec<String>,
    #[doc(hidden)]
    #[serde(default)]
    pub events_exclude_kernel: bool,
    #[doc(hidden)]
    #[serde(default)]
    pub counts_allocations: bool,
    /// Of the program and all that it has waited for, once it has ended.
    #[doc(hidden)]
    #[serde(default)]
    pub usage: Option<crate::memory::Usage>,
    /// The inode of `output.log`, if accview wrote that file.
    #[serde(default)]
    pub(crate) own_log: Option<u64>,
}

/// Limits on what is measured. The program itself runs to its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Control {
    /// How long after the program's start measuring begins.
    pub delay_s: Option<f64>,
    /// The longest that measuring lasts.
    pub duration_s: Option<f64>,
    /// Regions whose calls are shorter than this on average have only a sample of them timed.
    pub throttle_s: Option<f64>,
    /// Set for a trace, to the most megabytes that it may take in each process.
    pub trace_mb: Option<f64>,
}

impl Control {
    pub fn has_window(&self) -> bool {
        self.delay_s.is_some() || self.duration_s.is_some()
    }

    /// How much of a run of this length is measured.
    pub(crate) fn measured(&self, wall_s: f64) -> f64 {
        (wall_s - self.delay_s.unwrap_or(0.0)).min(self.duration_s.unwrap_or(f64::INFINITY)).max(0.0)
    }
}

/// A place among the processes that a launcher has started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    pub rank: u64,
    /// It is 0 if the launcher does not tell.
    pub ranks: u64,
}

impl Launch {
    /// From the variables of a launcher, unless those say that there is only one rank.
    pub fn of_this_process() -> Option<Launch> {
        let number = |name: &str| std::env::var(name).ok()?.parse().ok();
        let launcher = launcher_of_this_process()?;
        let launch = Launch { rank: number(launcher.rank)?, ranks: number(launcher.ranks).unwrap_or(0) };
        (launch.ranks != 1).then_some(launch)
    }

    /// Whether there surely are other ranks. Rank 0 of a launch whose size is not known may be alone.
    #[doc(hidden)]
    pub fn has_other_ranks(self) -> bool {
        self.ranks > 1 || self.rank > 0
    }

    /// What tells this launch from an earlier one, under a launcher that does not give the number of ranks.
    pub(crate) fn id_of_this_process() -> Option<String> {
        std::env::var(launcher_of_this_process()?.launch_id).ok()
    }

    /// Rank 0 records in the run's folder, and each of the others in one of its own inside that.
    pub(crate) fn folder(self, run: &Path) -> PathBuf {
        if self.rank == 0 { run.to_owned() } else { run.join(format!("rank-{}", self.rank)) }
    }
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
    pub fn read(folder: &Path) -> Result<RunInfo, Error> {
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

    pub(crate) fn save(&self, folder: &Path) -> Result<(), Error> {
        let stored = Stored { format: FORMAT.to_owned(), version: VERSION, info: self };
        let text = serde_json::to_string_pretty(&stored).expect("run information is plain data");
        replace_file(&folder.join("run.json"), text + "\n")
    }

    /// A path as reports give it: relative to the working directory, if it is under that.
    pub fn shorten<'a>(&self, file: &'a str) -> &'a str {
        Path::new(file).strip_prefix(&self.directory).ok().and_then(Path::to_str).unwrap_or(file)
    }
}

pub(crate) fn unix_now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

/// The host and the process id in a name of the form `HOST-PID-N.profile`.
pub(crate) fn named_process(path: &Path) -> Option<(&str, u64)> {
    let (rest, serial) = path.file_name()?.to_str()?.strip_suffix(".profile")?.rsplit_once('-')?;
    let (host, pid) = rest.rsplit_once('-')?;
    serial.parse::<u64>().ok().and(Some((host, pid.parse().ok()?)))
}

/// Whether a collector made the file for certain. A user's copy of one has another name.
pub(crate) fn is_collectors_file(path: &Path) -> bool {
    named_process(path).is_some_and(|(_, pid)| process::writer_of(path) == Some(pid))
}

/// The files that are named as a collector's are. Beside a collector's own, one with another process's id is
/// a kept copy.
pub(crate) fn process_files(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = fs::read_dir(folder).map_err(io_error(folder))?.flatten().map(|entry| entry.path());
    let is_renamed = |path: &PathBuf| {
        named_process(path).zip(process::writer_of(path)).is_some_and(|((_, pid), writer)| writer != pid)
    };
    let (renamed, own): (Vec<PathBuf>, Vec<PathBuf>) =
        entries.filter(|path| named_process(path).is_some()).partition(is_renamed);
    let mut files = if own.is_empty() { renamed } else { own };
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
