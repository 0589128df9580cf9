//! The writing side of a run's folder.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::folder::Part;
use crate::publisher::Publisher;
use crate::replacing::{self, Claim, LOG_NAME, SPARE_LOG_NAME};
use crate::run::{process_files, unix_now};
use crate::runtime::FOLDER_VARIABLE;
use crate::{Ending, Error, Launch, RunInfo, io_error, process};

pub struct Recording {
    pub info: RunInfo,
    folder: PathBuf,
    started: Instant,
    saved: Instant,
    /// The files of the processes that are known to have ended.
    ended: HashSet<PathBuf>,
    publisher: Option<Publisher>,
    /// The file `loss`.
    lock: File,
    has_foreign_log: bool,
}

impl Recording {
    /// Takes the place of an earlier run in the folder, and leaves all other files alone.
    pub fn start(folder: &Path, command: Vec<String>, directory: &Path) -> Result<Recording, Error> {
        Recording::start_rank(folder, command, directory, None)
    }

    /// The same, as one of several that record a run together, if there is a `launch`.
    pub fn start_rank(
        folder: &Path,
        command: Vec<String>,
        directory: &Path,
        launch: Option<Launch>,
    ) -> Result<Recording, Error> {
        let folder = launch.map_or(folder.to_owned(), |launch| launch.folder(folder));
        fs::create_dir_all(&folder).map_err(io_error(&folder))?;
        let folder = std::path::absolute(&folder).map_err(io_error(&folder))?;
        let Claim { lock, has_foreign_log } = replacing::claim(&folder)?;
        // Only root's program can become another user, and such a process must still be able to tell of a
        // loss.
        if nix::unistd::geteuid().is_root() {
            let _ = lock.set_permissions(Permissions::from_mode(0o666));
        }
        let info = RunInfo {
            command,
            directory: directory.display().to_string(),
            started: unix_now(),
            host: Some(crate::this_host()),
            launch,
            launch_id: launch.and_then(|_| Launch::id_of_this_process()),
            ..RunInfo::default()
        };
        let (now, publisher) = (Instant::now(), Publisher::for_run(&folder)?);
        let recording = Recording {
            info,
            folder,
            started: now,
            saved: now,
            ended: HashSet::new(),
            publisher,
            lock,
            has_foreign_log,
        };
        recording.save()?;
        Ok(recording)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Makes the file that keeps the program's output.
    #[doc(hidden)]
    pub fn create_log(&mut self) -> Result<PathBuf, Error> {
        let path = self.folder.join(if self.has_foreign_log { SPARE_LOG_NAME } else { LOG_NAME });
        let log = File::create(&path).map_err(io_error(&path))?;
        self.info.own_log = log.metadata().ok().filter(|_| !self.has_foreign_log).map(|it| it.ino());
        Ok(path)
    }

    /// The file that has the output of the run in a folder, if any has.
    #[doc(hidden)]
    pub fn log_in(folder: &Path) -> PathBuf {
        Some(folder.join(SPARE_LOG_NAME)).filter(|spare| spare.exists()).unwrap_or(folder.join(LOG_NAME))
    }

    /// Call it just before the program starts.
    pub fn start_clock(&mut self) {
        (self.started, self.info.started) = (Instant::now(), unix_now());
    }

    /// The variables that tell the collector where and when to measure. Call [`Recording::start_clock`]
    /// first.
    pub fn environment(&self) -> Vec<(&'static str, OsString)> {
        let control = self.info.control;
        let nanoseconds = |seconds: f64| OsString::from(((seconds * 1e9) as u64).min(1 << 62).to_string());
        let from = self.info.started + control.delay_s.unwrap_or(0.0);
        let variables = [
            (FOLDER_VARIABLE, Some(self.folder.clone().into())),
            ("ACCVIEW_HOST", self.info.host.clone().map(OsString::from)),
            ("ACCVIEW_MAPPINGS", self.publisher.as_ref().map(|it| it.local_folder().into())),
            ("ACCVIEW_FROM", control.delay_s.map(|_| nanoseconds(from))),
            ("ACCVIEW_UNTIL", control.duration_s.map(|duration| nanoseconds(from + duration))),
            ("ACCVIEW_THROTTLE_NS", control.throttle_s.map(nanoseconds)),
            (
                "ACCVIEW_TRACE_KB",
                control.trace_mb.map(|it| ((it * 1024.0).clamp(64.0, 1e12) as u64).to_string().into()),
            ),
        ];
        variables.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }

    /// Call it several times a second, so that the figures are right even if accview is killed with the
    /// program.
    pub fn heartbeat(&mut self) {
        // The collector reports a full disk, and the last save reports it again.
        let _ = self.follow_processes(false);
        if self.saved.elapsed() > Duration::from_secs(1) {
            (self.saved, self.info.wall_s) = (Instant::now(), self.started.elapsed().as_secs_f64());
            let _ = self.save();
        }
    }

    /// Call it as soon as the program has ended, and [`Recording::save`] after it.
    pub fn end(&mut self, ending: Ending) {
        self.info.wall_s = self.started.elapsed().as_secs_f64();
        self.info.ending = Some(ending);
        if nix::unistd::geteuid().is_root() {
            let _ = self.lock.set_permissions(Permissions::from_mode(0o644));
        }
        if let Err(error) = self.follow_processes(true) {
            self.info.warnings.push(error.to_string());
        }
    }

    /// On rank 0, gives the other ranks that have started some time to end, so that a summary can include
    /// them.
    pub fn wait_for_ranks(&self) {
        let deadline = Instant::now() + Duration::from_secs(10);
        let others_run =
            || Part::read_all(&self.folder).is_ok_and(|parts| parts[1..].iter().any(|it| it.is_live));
        while self.info.launch.is_some() && Instant::now() < deadline && others_run() {
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    fn follow_processes(&mut self, is_last: bool) -> Result<(), Error> {
        let mapped = self.publisher.as_ref().map_or(self.folder.as_path(), Publisher::local_folder);
        let mut files = process_files(mapped).unwrap_or_default();
        files.retain(|path| !self.ended.contains(path));
        let known_ranks = self.info.launch.map(|launch| launch.ranks).filter(|&ranks| ranks > 0);
        let writers = known_ranks.unwrap_or(files.len() as u64);
        let is_due = self.publisher.as_mut().is_some_and(|it| it.is_due(writers)) || is_last;
        for path in files {
            let has_gone = process::mark_seen(&path).is_ok_and(|has_gone| has_gone);
            if let Some(publisher) = self.publisher.as_ref().filter(|_| is_due || has_gone) {
                publisher.publish(&path, has_gone)?;
            }
            self.ended.extend(has_gone.then_some(path));
        }
        Ok(())
    }

    pub fn save(&self) -> Result<(), Error> {
        self.info.save(&self.folder)
    }
}
