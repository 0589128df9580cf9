//! Runs a program that has been built several times over, into one run's folder.

use std::fs::{self, File};
use std::io::{Seek, SeekFrom};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use accinst_profile::Profile;
use accinst_profile::repeats::{Repeat, Repeats};
use anyhow::{Context, Result, ensure};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::Signal;

use super::{BuildFacts, Console, Job, Outcome, Tool};
use crate::temporary::is_ignored;

impl Job {
    #[doc(hidden)]
    pub fn is_repeated(&self) -> bool {
        self.repeats > 1
    }

    pub(super) fn check_repeats(&self) -> Result<()> {
        if !self.is_repeated() {
            return Ok(());
        }
        ensure!(
            self.tool == Tool::Accview,
            "only accview's own runs can be repeated; drop --repeat or --tool"
        );
        ensure!(
            !self.launch.is_some_and(|launch| launch.has_other_ranks()),
            "repeats need one accview for all ranks, as in `accview run --repeat 9 -- mpirun ...`"
        );
        refuse_piped_input()
    }

    /// Each repeat takes the place of the one before it, so one that fails is the one that the folder shows.
    pub(super) fn record_repeats(
        &self,
        console: &Console,
        build: Option<&BuildFacts>,
        baseline_s: Vec<f64>,
    ) -> Result<Outcome> {
        // It is the same for all repeats, and takes some time to find.
        let mut job = Job { provenance: Some(crate::provenance::gather(self, build)), ..self.clone() };
        refuse_piped_input()?;
        let (input, interruption) = (InputFile::of_stdin(), Interruption::watch()?);
        let mut repeats = Repeats { asked: self.repeats, finished: Vec::new() };
        loop {
            input.iter().try_for_each(InputFile::rewind)?;
            let start = machine_queued_s();
            let outcome = job.record(console, build, baseline_s.clone())?;
            let end = machine_queued_s();
            let Outcome::Ran { folder, status } = &outcome else { return Ok(outcome) };
            let profile = Profile::read(folder)?;
            let has_succeeded = status.success() && profile.is_complete();
            if has_succeeded {
                let queued_s = end.zip(start).map(|(end, start)| end - start);
                repeats.finished.push(Repeat::of(&profile, queued_s));
            }
            repeats.save(folder)?;
            if !has_succeeded || repeats.finished.len() == repeats.asked {
                return Ok(outcome);
            }
            if let Some(status) = interruption.status() {
                return Ok(Outcome::Ran { folder: folder.clone(), status });
            }
            job.folder = Some(folder.clone());
        }
    }
}

/// Many a script's stdin is a pipe that stays empty, so only one that holds something is refused.
fn refuse_piped_input() -> Result<()> {
    let stdin = std::io::stdin();
    let is_pipe = fs::metadata("/dev/stdin").is_ok_and(|it| it.file_type().is_fifo());
    let mut watched = [PollFd::new(stdin.as_fd(), PollFlags::POLLIN)];
    let has_input = poll(&mut watched, PollTimeout::ZERO).is_ok()
        && watched[0].revents().is_some_and(|events| events.contains(PollFlags::POLLIN));
    ensure!(
        !(is_pipe && has_input),
        "a pipe can be read only once, so repeats would have no input; save it in a file, and use `< FILE`"
    );
    Ok(())
}

/// The file that stdin is. The program shares our position in it.
struct InputFile {
    file: File,
    start: u64,
}

impl InputFile {
    fn of_stdin() -> Option<InputFile> {
        let mut file = File::from(std::io::stdin().as_fd().try_clone_to_owned().ok()?);
        let start = file.stream_position().ok()?;
        file.metadata().ok()?.is_file().then_some(InputFile { file, start })
    }

    fn rewind(&self) -> Result<()> {
        (&self.file).seek(SeekFrom::Start(self.start)).map(drop).context("cannot read the input again")
    }
}

/// Remembers a request to stop that came between two repeats, or that the program took calmly.
struct Interruption {
    signal: Arc<AtomicUsize>,
}

impl Interruption {
    fn watch() -> Result<Interruption> {
        let signal = Arc::new(AtomicUsize::new(0));
        let requests = [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP, Signal::SIGQUIT];
        for request in requests.into_iter().filter(|&it| !is_ignored(it)) {
            signal_hook::flag::register_usize(request as i32, Arc::clone(&signal), request as usize)?;
        }
        Ok(Interruption { signal })
    }

    /// That of a process which the signal has ended.
    fn status(&self) -> Option<ExitStatus> {
        let signal = self.signal.load(Ordering::SeqCst);
        (signal != 0).then(|| ExitStatus::from_raw(signal as i32))
    }
}

/// The time in which anything on this machine has waited for a core, if the kernel tells.
fn machine_queued_s() -> Option<f64> {
    let pressure = fs::read_to_string("/proc/pressure/cpu").ok()?;
    let microseconds = pressure.split_whitespace().find_map(|word| word.strip_prefix("total="))?;
    Some(microseconds.parse::<f64>().ok()? / 1e6)
}
