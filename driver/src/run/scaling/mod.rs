//! `accview scale`: builds a program once, and runs it with several numbers of threads and ranks.

mod plan;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use accinst_profile::report::{duration, plural};
use accinst_profile::scaling::{Failure, Measurement, Point, Size, Study};
use accinst_profile::{Launch, Profile};
use anyhow::{Context, Result, ensure};
use nix::sys::signal::Signal;
use plan::Plan;

use super::{BuildFacts, Console, Job, diagnosis, find_program, history, measure};
use crate::temporary::is_ignored;

#[derive(Clone, Debug)]
pub struct Options {
    /// Either list may be empty, for the usual values.
    pub threads: Vec<usize>,
    pub ranks: Vec<usize>,
    pub repeats: usize,
}

pub enum Outcome {
    BuildFailed(ExitStatus),
    Ran {
        /// `None` if no run came to its end.
        study: Option<Study>,
        failures: Vec<Failure>,
        was_interrupted: bool,
        /// It has a folder for each run.
        folder: PathBuf,
    },
}

/// `progress` is given a line after each run.
pub fn scale(job: &Job, options: &Options, progress: &dyn Fn(String)) -> Result<Outcome> {
    ensure!(
        !Launch::of_this_process().is_some_and(Launch::has_other_ranks),
        "accview scale starts the ranks itself, so put the launcher after it, as in `accview scale \
         --ranks 1,2 -- mpirun -n {{ranks}} ./app`"
    );
    job.check()?;
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let plan = Plan::new(job, options, cores)?;
    let build = match job.build.as_deref().map(|it| job.build(it, &[], &Console::Direct)).transpose()? {
        Some((status, _)) if !status.success() => return Ok(Outcome::BuildFailed(status)),
        build => build.map(|(_, facts)| facts),
    };
    find_program(&plan.command_at(plan.sizes[0])[0])?;
    let mut runner = Runner {
        job,
        plan: &plan,
        build,
        cores,
        sets_ranks: !options.ranks.is_empty(),
        folder: history::new_folder("scale")?,
        is_interrupted: watch_for_signals()?,
        warnings: Vec::new(),
    };
    let (points, failures) = runner.run_all(options.repeats, progress);
    let was_interrupted = runner.is_interrupted();
    runner
        .warnings
        .extend(was_interrupted.then(|| "the study was interrupted, so it lacks some runs".into()));
    let command = plan.command.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let study = Study::new(command, points, failures.clone(), runner.warnings);
    Ok(Outcome::Ran { study, failures, was_interrupted, folder: runner.folder })
}

/// A signal ends the present run, and the study reports those before it.
fn watch_for_signals() -> Result<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    for signal in [Signal::SIGHUP, Signal::SIGINT, Signal::SIGTERM].into_iter().filter(|&it| !is_ignored(it))
    {
        signal_hook::flag::register(signal as i32, Arc::clone(&flag))?;
    }
    Ok(flag)
}

struct Runner<'a> {
    job: &'a Job,
    plan: &'a Plan,
    build: Option<BuildFacts<'a>>,
    cores: usize,
    /// Otherwise the command may start any fixed number of ranks.
    sets_ranks: bool,
    folder: PathBuf,
    is_interrupted: Arc<AtomicBool>,
    warnings: Vec<String>,
}

impl Runner<'_> {
    fn is_interrupted(&self) -> bool {
        self.is_interrupted.load(Ordering::Relaxed)
    }

    /// Each round runs every size once, so that a slow spell of the machine falls on all of them alike. A
    /// size that has failed is not run again.
    fn run_all(&mut self, repeats: usize, progress: &dyn Fn(String)) -> (Vec<Point>, Vec<Failure>) {
        let sizes = &self.plan.sizes;
        let (mut runs, mut failures) = (vec![Vec::new(); sizes.len()], Vec::<Failure>::new());
        'rounds: for round in 1..=repeats {
            for (&size, own) in sizes.iter().zip(&mut runs) {
                if failures.iter().any(|failure| failure.size == size) {
                    continue;
                }
                let folder = self.folder.join(format!("{}x{}-{round}", size.ranks, size.threads));
                let output = folder.with_extension("log");
                let outcome = match self.run_once(size, &folder, &output) {
                    Ok(profile) => {
                        own.push(self.measurement(&profile, size, folder));
                        duration(profile.wall_s)
                    }
                    Err(_) if self.is_interrupted() => break 'rounds,
                    Err(cause) => {
                        failures.push(Failure { size, cause: format!("{cause:#}"), output });
                        "failed".to_owned()
                    }
                };
                progress(format!("round {round} of {repeats}, {size}: {outcome}"));
            }
        }
        (runs.into_iter().filter_map(Point::of).collect(), failures)
    }

    fn run_once(&self, size: Size, folder: &Path, output: &Path) -> Result<Profile> {
        ensure!(!self.is_interrupted(), "it was interrupted");
        // NVHPC's OpenACC for the host takes its threads from the second.
        let variables =
            ["OMP_NUM_THREADS", "ACC_NUM_CORES"].map(|it| (it.to_owned(), size.threads.to_string()));
        let output = File::create(output).context("its output cannot be written")?;
        let command = self.plan.command_at(size);
        let status = measure(&command, &variables, true, folder, output, |_| self.is_interrupted())?;
        // A program that is told to stop may do so early and with success.
        ensure!(!self.is_interrupted(), "it was interrupted");
        ensure!(status.success(), "the program failed ({status})");
        Ok(Profile::read(folder)?)
    }

    fn measurement(&mut self, profile: &Profile, asked: Size, folder: PathBuf) -> Measurement {
        for warning in self.diagnosis(profile).into_iter().chain(self.surprises(profile, asked)) {
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
        let size = if self.sets_ranks { asked } else { Size { ranks: profile.ranks, ..asked } };
        Measurement::new(profile, size, self.cores, folder)
    }

    /// What `accview run` would warn of.
    fn diagnosis(&self, profile: &Profile) -> Vec<String> {
        let (job, mut info) = (self.job, profile.info.clone());
        let name = job.command[job.program_position()].to_string_lossy();
        diagnosis::annotate(&mut info, profile, self.build.as_ref(), &job.executable(), &name);
        let hidden = self.build.as_ref().and_then(|build| diagnosis::hidden_failures(build, &info));
        let loss = profile.loss.iter().map(|cause| format!("data was lost ({cause}), so regions lack time"));
        info.warnings.into_iter().chain(hidden).chain(loss).collect()
    }

    /// Where the program did not run at the size that it was asked to.
    fn surprises(&self, profile: &Profile, asked: Size) -> Vec<String> {
        let Some(account) = &profile.account else { return Vec::new() };
        let threads = (account.knows_waits && account.threads() != asked.threads).then(|| {
            format!(
                "with OMP_NUM_THREADS={} the program used {}; look for num_threads, omp_set_num_threads or a \
                 build without OpenMP",
                asked.threads,
                plural(account.threads(), "thread")
            )
        });
        let ranks = (self.sets_ranks && profile.ranks != asked.ranks).then(|| {
            format!(
                "with {{ranks}} as {} the program had {}; check that the launcher is from the program's MPI",
                asked.ranks,
                plural(profile.ranks, "rank")
            )
        });
        threads.into_iter().chain(ranks).collect()
    }
}
