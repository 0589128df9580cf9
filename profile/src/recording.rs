//! The writing side of a run's folder.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::folder::Part;
use crate::publisher::Publisher;
use crate::run::{FORMAT, is_being_recorded, process_files, unix_now};
use crate::runtime::FOLDER_VARIABLE;
use crate::{Ending, Error, Launch, RunInfo, directives, io_error, process, sources};

pub struct Recording {
    pub info: RunInfo,
    folder: PathBuf,
    started: Instant,
    saved: Instant,
    /// The files of the processes that are known to have ended.
    ended: HashSet<PathBuf>,
    publisher: Option<Publisher>,
    _lock: File,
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
        clear(&folder)?;
        let lock = File::create(folder.join("loss"))
            .and_then(|mut file| file.write_all(&[0]).map(|()| file))
            .map_err(io_error(&folder))?;
        // Some shared file systems have no locks. On this host, a live run then reads as one that was killed.
        let _ = lock.lock();
        let info = RunInfo {
            command,
            directory: directory.display().to_string(),
            started: unix_now(),
            host: Some(crate::this_host()),
            launch,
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
            _lock: lock,
        };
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

    /// The variables that tell the collector where and when to measure. Call [`Recording::start_clock`] first.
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

    /// Call it several times a second, so that the figures are right even if accview is killed with the program.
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
        if let Err(error) = self.follow_processes(true) {
            self.info.warnings.push(error.to_string());
        }
    }

    /// On rank 0, gives the other ranks that have started some time to end, so that a summary can include them.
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
        let writers = self.info.launch.map_or(files.len() as u64, |launch| launch.ranks);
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

fn clear(folder: &Path) -> Result<(), Error> {
    let mut old_files = process_files(folder)?;
    let traces: Vec<PathBuf> = old_files.iter().map(|path| path.with_extension("trace")).collect();
    old_files.extend(traces);
    old_files.extend([sources::FILE_NAME, directives::FILE_NAME, "output.log"].map(|name| folder.join(name)));
    old_files.retain(|path| path.exists());
    let is_ours =
        fs::read(folder.join("run.json")).is_ok_and(|text| bstr::ByteSlice::contains_str(&text[..], FORMAT));
    let mut taken = ["run.json", "loss"].map(|name| folder.join(name)).into_iter().chain(old_files.clone());
    if let Some(path) = taken.find(|path| !is_ours && path.exists()) {
        return Err(Error::Foreign(path));
    }
    if is_being_recorded(folder) {
        return Err(Error::InUse(folder.to_owned()));
    }
    // The shell may have sent this run's own output to `output.log` already.
    old_files.retain(|path| !path.ends_with("output.log"));
    old_files.iter().try_for_each(|path| fs::remove_file(path).map_err(io_error(path)))
}
