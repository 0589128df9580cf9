//! Takes a folder for a new run. It removes what an earlier run made there, and nothing else.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;

use crate::run::{FORMAT, is_collectors_file, process_files};
use crate::{Error, RunInfo, directives, io_error, samples, sources, verification};

pub(crate) const LOG_NAME: &str = "output.log";
/// Where the program's output goes if a file that accview did not write has the usual name.
pub(crate) const SPARE_LOG_NAME: &str = "accview-output.log";

pub(crate) struct Claim {
    /// The file `loss`, which is locked for as long as it is open.
    pub(crate) lock: File,
    /// Whether `output.log` holds something that accview did not write.
    pub(crate) has_foreign_log: bool,
}

pub(crate) fn claim(folder: &Path) -> Result<Claim, Error> {
    if let Some(path) = foreign_file(folder) {
        return Err(Error::Foreign(path));
    }
    let lock = lock(folder)?;
    let remove =
        |path: &Path| if path.exists() { fs::remove_file(path).map_err(io_error(path)) } else { Ok(()) };
    for path in process_files(folder)?.into_iter().filter(|path| is_collectors_file(path)) {
        remove(&path.with_extension("trace"))?;
        remove(&path)?;
    }
    [sources::FILE_NAME, directives::FILE_NAME, verification::FILE_NAME, samples::FILE_NAME, SPARE_LOG_NAME]
        .iter()
        .try_for_each(|name| remove(&folder.join(name)))?;
    let log = folder.join(LOG_NAME);
    if is_earlier_runs_log(folder) {
        remove(&log)?;
    }
    // The file keeps its length, because a process that an earlier run left behind may have it mapped.
    lock.write_all_at(&[0], 0).map_err(io_error(folder))?;
    Ok(Claim { lock, has_foreign_log: log.metadata().is_ok_and(|it| it.len() > 0) })
}

/// A file that has one of a run's names, and is not from a run.
fn foreign_file(folder: &Path) -> Option<PathBuf> {
    let has_run = fs::read(folder.join("run.json")).is_ok_and(|text| text.contains_str(FORMAT));
    let is_ours = |name: &str, text: &[u8]| match name {
        // A run that could not start may have left this alone.
        "loss" => has_run || text.is_empty() || text == [0],
        sources::FILE_NAME => has_run && serde_json::from_slice::<BTreeMap<String, String>>(text).is_ok(),
        directives::FILE_NAME | verification::FILE_NAME => has_run && text.starts_with(br#"{"version":"#),
        samples::FILE_NAME => has_run && text.starts_with(samples::MAGIC),
        _ => has_run,
    };
    let is_foreign = |name: &&str| {
        let path = folder.join(name);
        path.exists() && !fs::read(path).is_ok_and(|text| is_ours(name, &text))
    };
    [
        "run.json",
        "loss",
        sources::FILE_NAME,
        directives::FILE_NAME,
        verification::FILE_NAME,
        samples::FILE_NAME,
        SPARE_LOG_NAME,
    ]
    .into_iter()
    .find(is_foreign)
    .map(|it| folder.join(it))
}

fn lock(folder: &Path) -> Result<File, Error> {
    const TRIES: usize = 20;
    let file = File::options().create(true).truncate(false).write(true).open(folder.join("loss"));
    let file = file.map_err(io_error(folder))?;
    for _ in 0..TRIES {
        match file.try_lock() {
            // A reader holds the lock for a moment, to see whether anyone else does.
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
            // Some shared file systems have no locks. On this host, a live run then reads as one that was
            // killed.
            Ok(()) | Err(TryLockError::Error(_)) => return Ok(file),
        }
    }
    Err(Error::InUse(folder.to_owned()))
}

fn is_earlier_runs_log(folder: &Path) -> bool {
    let (Ok(log), Ok(info)) = (folder.join(LOG_NAME).metadata(), folder.join("run.json").metadata()) else {
        return false;
    };
    let was_ours = RunInfo::read(folder).is_ok_and(|earlier| earlier.own_log == Some(log.ino()));
    let is_untouched = log.modified().ok() <= info.modified().ok();
    let takes_our_output = ["/dev/stdout", "/dev/stderr"]
        .iter()
        .any(|stream| fs::metadata(stream).is_ok_and(|it| (it.dev(), it.ino()) == (log.dev(), log.ino())));
    was_ours && is_untouched && log.len() > 0 && !takes_our_output
}
