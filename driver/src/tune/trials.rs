//! Runs the program once under the collector, with a time limit and the user's check.

use std::cell::Cell;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use accinst_profile::Profile;
use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use tempfile::TempDir;

use super::Options;
use super::builds::Program;
use super::output::Output;
use crate::run::{Console, Event, Remote, measure};

pub(super) enum Trial {
    Passed(Box<Profile>),
    TimedOut(Box<Profile>),
    /// With the cause.
    Failed(String),
}

pub(super) struct Trials<'a> {
    options: &'a Options,
    scratch: TempDir,
    timeout_s: Cell<f64>,
    is_interrupted: Arc<AtomicBool>,
}

impl<'a> Trials<'a> {
    pub(super) fn new(options: &'a Options) -> Result<Trials<'a>> {
        let is_interrupted = Arc::new(AtomicBool::new(false));
        for signal in [SIGHUP, SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, Arc::clone(&is_interrupted))?;
        }
        // Ranks on other hosts must see the folder too.
        let scratch = tempfile::Builder::new()
            .prefix("trial-")
            .tempdir_in(std::path::absolute(crate::run::home()?)?)?;
        Ok(Trials { options, scratch, timeout_s: Cell::new(f64::INFINITY), is_interrupted })
    }

    fn check_interruption(&self) -> Result<()> {
        ensure!(
            !self.is_interrupted.load(Ordering::Relaxed),
            "interrupted; the same command goes on from here"
        );
        Ok(())
    }

    /// Does some work with a console whose children stop at a signal, and returns the end of their output
    /// too.
    pub(super) fn capturing<T: Send>(
        &self,
        work: impl FnOnce(&Console) -> Result<T> + Send,
    ) -> Result<(T, String)> {
        let ((sender, events), remote) = (mpsc::sync_channel(1024), Remote::default());
        let (console, mut said) = (Console::Captured { events: sender, remote: remote.clone() }, Vec::new());
        let result = std::thread::scope(|scope| {
            let worker = scope.spawn(move || work(&console));
            loop {
                let has_ended = worker.is_finished();
                match events.recv_timeout(Duration::from_millis(50)) {
                    Ok(Event::Output(bytes)) => said.extend(bytes),
                    Err(_) if has_ended => return worker.join().expect("the work does not panic"),
                    _ => {}
                }
                said.drain(..said.len().saturating_sub(1 << 16));
                if self.check_interruption().is_err() {
                    remote.stop();
                }
            }
        });
        self.check_interruption()?;
        let lines: Vec<&[u8]> = said.lines().collect();
        let end = strip_ansi_escapes::strip(lines[lines.len().saturating_sub(30)..].join(&b'\n'));
        Ok((result?, end.to_str_lossy().into_owned()))
    }

    /// Reads the original's profile, which sets the time limit, and makes sure that it passes the user's
    /// check.
    pub(super) fn first(&self, folder: &Path) -> Result<Profile> {
        let profile = Profile::read(folder)?;
        ensure!(!profile.regions.is_empty(), "{}", profile.info.warnings.join("; "));
        self.timeout_s.set(self.options.timeout_s.unwrap_or(5.0 * profile.wall_s + 1.0));
        if let Some(cause) = self.verify(&folder.join("output.log"))? {
            bail!("the original already {cause}, so no candidate could pass; mend --verify");
        }
        Ok(profile)
    }

    fn output(&self) -> PathBuf {
        self.scratch.path().join("output")
    }

    /// What a program printed in the last run, which was its.
    pub(super) fn printed_by(&self, program: &Program, profile: &Profile) -> Result<Output> {
        Ok(Output::new(&std::fs::read(self.output())?.to_str_lossy(), &program.file_name(), profile.wall_s))
    }

    pub(super) fn run(
        &self,
        program: &Program,
        variables: &[(String, String)],
        has_timers: bool,
    ) -> Result<Trial> {
        let (folder, output) = (self.scratch.path().join("run"), File::create(self.output())?);
        let stops = |seconds: f64| seconds > self.timeout_s.get() || self.check_interruption().is_err();
        let status = measure(&program.command, variables, has_timers, &folder, output, stops)?;
        self.check_interruption()?;
        let profile = Box::new(Profile::read(&folder)?);
        Ok(match status.success() {
            _ if profile.wall_s > self.timeout_s.get() => Trial::TimedOut(profile),
            true => self.verify(&self.output())?.map_or(Trial::Passed(profile), Trial::Failed),
            false => Trial::Failed(format!("fails ({status})")),
        })
    }

    /// Why the output does not pass, if it does not.
    fn verify(&self, output: &Path) -> Result<Option<String>> {
        let Some(script) = &self.options.verify else { return Ok(None) };
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", script])
            .env("ACCVIEW_OUTPUT", std::path::absolute(output)?)
            .stdin(File::open(output)?);
        let status =
            command.stdout(Stdio::null()).stderr(Stdio::null()).status().context("cannot run /bin/sh")?;
        self.check_interruption()?;
        Ok((!status.success()).then(|| format!("fails `{script}`")))
    }
}
