//! Builds each variant through the user's own command, and leaves no object of one behind.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempPath;

use super::trials::Trials;
use super::variants::Variant;
use crate::notes::Step;
use crate::run::{Job, Outcome, rebuild_advice};
use crate::wrapper::contains_any;

/// What the first, ordinary build and run left.
pub(super) struct First {
    pub(super) folder: PathBuf,
    pub(super) sources: Vec<PathBuf>,
    pub(super) is_from_gcc: bool,
}

/// A copy of the executable, so that variants can take turns. It is beside the original, to find the same
/// libraries.
pub(super) struct Program {
    pub(super) command: Vec<OsString>,
    copy: TempPath,
}

impl Program {
    pub(super) fn file_name(&self) -> String {
        self.copy.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }
}

pub(super) struct Builds<'a> {
    job: &'a Job,
    trials: &'a Trials<'a>,
    steps: Vec<Step>,
    original: Program,
    /// What the build has made from changed sources.
    altered: BTreeSet<PathBuf>,
}

fn keep(job: &Job) -> Result<Program> {
    let executable = std::path::absolute(job.executable())?;
    let attempt = || {
        let copy = tempfile::Builder::new()
            .prefix(".accview-")
            .tempfile_in(executable.parent().unwrap_or(Path::new(".")))?
            .into_temp_path();
        fs::copy(&executable, &copy).map(|_| copy)
    };
    let (copy, mut command) = (
        attempt().with_context(|| format!("cannot make a copy beside {}", executable.display()))?,
        job.command.clone(),
    );
    command[job.program_position()] = copy.as_os_str().to_owned();
    Ok(Program { command, copy })
}

impl<'a> Builds<'a> {
    pub(super) fn start(job: &'a Job, trials: &'a Trials) -> Result<(Builds<'a>, First)> {
        let script = job.build.as_deref().unwrap_or_default();
        let ((outcome, steps), said) = trials.capturing(|console| job.build_and_record(console))?;
        let folder = match outcome {
            Outcome::Ran { folder, status } if status.success() => folder,
            Outcome::Ran { status, .. } => bail!("the program fails before any tuning ({status}):\n{said}"),
            Outcome::BuildFailed(status) => bail!("the build failed ({status}):\n{said}"),
        };
        ensure!(
            steps.iter().any(|it| !it.files.is_empty()),
            "`{script}` compiled nothing; {}",
            rebuild_advice(script)
        );
        let sources = steps.iter().flat_map(|step| &step.sources).cloned().collect();
        let first =
            First { folder, sources, is_from_gcc: contains_any(&job.executable(), &["GOACC_parallel"]) };
        Ok((Builds { job, trials, steps, original: keep(job)?, altered: BTreeSet::new() }, first))
    }

    pub(super) fn original(&self) -> &Program {
        &self.original
    }

    pub(super) fn build(&mut self, variant: &Variant, has_timers: bool) -> Result<Program> {
        let name = |path: &Path| path.display().to_string();
        for path in variant.texts.keys() {
            let script = self.job.build.as_deref().unwrap_or_default();
            ensure!(
                self.steps.iter().any(|it| it.files.contains(&name(path))),
                "`{script}` did not compile {}; {}",
                path.display(),
                rebuild_advice(script)
            );
            ensure!(
                contains_any(&self.original.copy, &[&name(path)]),
                "{} is not in the program itself; link it statically, or name the program in place of a \
                    script that starts it",
                path.display()
            );
        }
        let folder = tempfile::tempdir()?;
        let mut overlay = BTreeMap::new();
        for (number, (path, text)) in variant.texts.iter().enumerate() {
            let copy = folder.path().join(number.to_string());
            fs::write(&copy, text)?;
            overlay.insert(path.canonicalize()?, copy);
        }
        // The sources keep their times, so a build only compiles them again if their objects are gone.
        let steps = self.steps.iter().filter(|step| {
            (!has_timers && step.timed > 0)
                || variant.texts.keys().any(|path| step.files.contains(&name(path)))
        });
        self.altered.extend(steps.flat_map(|step| &step.outputs).cloned());
        self.altered.iter().for_each(|path| _ = fs::remove_file(path));
        let mut job = self.job.clone();
        job.settings.exclude_files.extend((!has_timers).then(|| "*".to_owned()));
        let (status, said) = self.trials.capturing(|console| job.build_with(&overlay, console))?;
        ensure!(status.success() && !said.contains("is built without timers"), "{said}");
        keep(self.job)
    }
}

impl Drop for Builds<'_> {
    /// The executable is the original's again, and the next build makes the objects anew.
    fn drop(&mut self) {
        if !self.altered.is_empty() {
            self.altered.iter().for_each(|path| _ = fs::remove_file(path));
            let _ = fs::rename(&self.original.copy, self.job.executable());
        }
    }
}
