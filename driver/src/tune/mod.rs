//! `accview tune`: profiles a program, searches the clauses of its costly regions, confirms the best against
//! the original, and makes a patch. Only the compiler wrapper sees changed sources.

mod builds;
mod cache;
mod confirm;
mod numbers;
mod output;
mod reach;
mod search;
mod space;
mod targets;
mod trials;
mod variants;

use std::path::PathBuf;

pub use accinst_tuner::{Gain, Strategy};
use anyhow::{Context, Result, ensure};
use builds::Builds;
pub use space::Choice;
use trials::Trials;

use crate::run::{Job, Tool};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    pub strategy: Strategy,
    pub seed: u64,
    /// These two limit the search, and not the confirmation.
    pub most_runs: Option<usize>,
    pub most_seconds: Option<f64>,
    /// For one run. By default it is five times the original's, and a second.
    pub timeout_s: Option<f64>,
    /// A shell command that must succeed after each run.
    pub verify: Option<String>,
    /// Each is `FILE:LINE`. By default the costly regions are tuned.
    pub regions: Vec<String>,
    pub choices: Vec<Choice>,
    pub ignores_cache: bool,
}

#[non_exhaustive]
pub enum Progress {
    /// With the most runs that it can take.
    Stage(&'static str, usize),
    /// A run has ended, with a few words on it.
    Ran(String),
}

#[non_exhaustive]
pub enum Verdict {
    LeftAlone(String),
    /// Nothing that was tried beat the original, or it did not when it was tried again.
    AlreadyBest,
    WithinNoise {
        clauses: String,
        gain: Gain,
    },
    Faster {
        clauses: String,
        gain: Gain,
        may_round_differently: bool,
    },
}

#[non_exhaustive]
pub struct Outcome {
    /// Its place and its directive.
    pub region: String,
    pub verdict: Verdict,
    /// How many settings were measured, and why each of the others was dropped.
    pub tried: usize,
    pub dropped: Vec<String>,
}

#[derive(Default)]
#[non_exhaustive]
pub struct Report {
    pub regions: Vec<Outcome>,
    /// Of the whole program without timers, and how many pairs of runs that rests on.
    pub whole: Option<(Gain, usize)>,
    /// Empty if nothing is proposed.
    pub patch: Vec<u8>,
    /// The folder that its paths start from.
    pub patch_root: PathBuf,
    /// How many runs the search made, and how many results it took from the cache.
    pub runs: usize,
    pub cached: usize,
    pub notes: Vec<String>,
}

pub fn tune(job: &Job, options: &Options, progress: &dyn Fn(Progress)) -> Result<Report> {
    ensure!(job.build.is_some(), "tuning needs to build the program; give it --build or source files");
    ensure!(job.tool == Tool::Accview, "tuning needs accview's own measurement");
    job.check()?;
    let trials = Trials::new(options)?;
    progress(Progress::Stage("profiling", 0));
    let (mut builds, first) = Builds::start(job, &trials)?;
    let original = trials.first(&first.folder)?;
    let (targets, mut report) = (targets::choose(&original, &first, options)?, Report::default());
    report.regions = targets.left_alone;
    if targets.chosen.is_empty() {
        return Ok(report);
    }
    let mut cache = cache::Cache::open(job, options, &first.sources)?;
    progress(Progress::Stage("building", 0));
    let variant = variants::tunable(&targets.chosen)?;
    let program = builds
        .build(&variant, true)
        .context("the tunable program does not build; name other regions with --region")?;
    let bench = search::Bench {
        trials: &trials,
        program: &program,
        variant: &variant,
        targets: &targets.chosen,
        options,
        progress,
    };
    let found = bench.search(&mut cache, &mut report)?;
    let confirmed = bench.confirm(&mut builds, found, &mut report)?;
    report.notes.extend(targets.chosen.iter().zip(&confirmed).filter_map(|(target, winner)| {
        let sets_schedule = winner.as_ref()?.clauses.iter().any(|(keyword, _)| keyword == "schedule");
        let place = target.region.place();
        (sets_schedule && target.space.original("schedule") == Some("runtime"))
            .then(|| format!("With the patch, OMP_SCHEDULE and omp_set_schedule no longer apply to {place}."))
    }));
    cache::save_winners(&targets.chosen, confirmed, &first.folder)?;
    Ok(report)
}
