//! The options that say what to build and run, and how to measure it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use accinst_driver::run::{Job, Tool};
use accinst_profile::Launch;
use anyhow::{Context, Result};
use clap::Args;

use crate::shared::Filters;

#[derive(Args)]
pub(crate) struct Program {
    /// Source files to compile into one program
    #[arg(value_name = "FILE", group = "origin")]
    files: Vec<PathBuf>,
    /// A shell command to run first, with the compilers that it calls wrapped
    #[arg(long, value_name = "CMD", group = "origin")]
    build: Option<String>,
    /// Profile a built-in Jacobi solver
    #[arg(long, group = "origin")]
    demo: bool,
    /// The program and its arguments; after FILE or --demo, only the arguments
    #[arg(last = true, value_name = "PROGRAM")]
    program: Vec<OsString>,
}

#[derive(Args)]
pub(crate) struct JobArguments {
    #[command(flatten)]
    program: Program,
    /// Where to keep the run [default: a new folder under .accview]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Print the commands, and run none
    #[arg(short = 'n', long)]
    pub(crate) dry_run: bool,
    #[command(flatten)]
    measuring: Measuring,
    #[command(flatten)]
    filters: Filters,
}

#[derive(Args)]
#[command(next_help_heading = "How to measure (also under [run] in accinst.toml)")]
struct Measuring {
    /// Start measuring this long after the program starts, as in 90, 1.5s, 200ms or 10m
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    delay: Option<f64>,
    /// Stop measuring after this long; the program goes on
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    duration: Option<f64>,
    /// Sample each thread's call stack so many times a second [default: 251]
    #[arg(long, value_name = "HZ", value_parser = clap::value_parser!(u32).range(1..))]
    sample: Option<u32>,
    /// Take no samples; regions and MPI's calls are still timed
    #[arg(long, conflicts_with = "sample")]
    no_sample: bool,
    /// Count these in each region, by perf's names or PAPI's, as in cycles,instructions
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    events: Vec<String>,
    /// Count the bytes that each region and each line allocates
    #[arg(long)]
    memory: bool,
    /// Time only a sample of the calls of tiny regions; counts stay exact
    #[arg(long)]
    throttle: bool,
    /// Record every call too, for `accview report --format trace` or `otf2`
    #[arg(long)]
    trace: bool,
    /// Trace, and let each process write this many megabytes at most [default: 64]
    #[arg(long, value_name = "MB", value_parser = megabytes)]
    trace_limit: Option<f64>,
    /// First build and run without timers, so many times, and report the overhead
    #[arg(long, value_name = "RUNS", num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    baseline: Option<usize>,
    /// Build once and run so many times, so that `accview diff` can tell a change from noise
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    repeat: Option<u16>,
    /// Measure with tau, apex, scorep or nvtx in place of accview
    #[arg(long)]
    tool: Option<Tool>,
    /// Give the tool these options in place of the usual ones
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    tool_options: Option<String>,
    /// Refuse to build unless the sources and the compiler have OpenACC
    #[arg(long)]
    openacc: bool,
}

pub(crate) fn seconds(text: &str) -> Result<f64, &'static str> {
    let units = [("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("", 1.0)];
    let seconds =
        units.iter().find_map(|(unit, scale)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * scale));
    seconds.filter(|it| it.is_finite() && *it >= 0.0).ok_or("write a time such as 90, 1.5s, 200ms or 10m")
}

fn megabytes(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|it: &f64| it.is_finite() && *it > 0.0)
        .ok_or("write a number of megabytes, such as 500")
}

impl Program {
    /// A job from `accinst.toml` changes the working directory to that file's folder.
    pub(crate) fn into_job(self, filters: Filters) -> Result<Job> {
        let mut job = match (self.demo, &self.files[..], &self.program[..]) {
            (true, _, arguments) => Job::demo(arguments)?,
            (false, files @ [_, ..], arguments) => Job::from_sources(files, arguments)?,
            (false, [], []) => {
                let mut job = Job::configured()?;
                job.build = self.build.or(job.build);
                job
            }
            (false, [], _) => {
                let mut job = Job::default();
                (job.build, job.command) = (self.build, self.program);
                job
            }
        };
        job.settings = filters.settings(self.files.first().map_or(Path::new("."), PathBuf::as_path))?;
        Ok(job)
    }

    /// The same, with the run's folder as the user named it before any such change.
    pub(crate) fn into_job_in(self, folder: Option<PathBuf>, filters: Filters) -> Result<Job> {
        let start = std::env::current_dir().context("cannot use the working directory")?;
        let mut job = self.into_job(filters)?;
        let has_moved = std::env::current_dir().is_ok_and(|now| now != start);
        job.folder = folder.map(|folder| if has_moved { start.join(folder) } else { folder });
        Ok(job)
    }
}

impl JobArguments {
    pub(crate) fn into_job(self) -> Result<Job> {
        let launch = Launch::of_this_process().filter(|_| self.output.is_some());
        let mut job = self.program.into_job_in(self.output, self.filters)?;
        job.launch = launch;
        job.measure_as_configured()?;
        let (chosen, control) = (self.measuring, &mut job.control);
        control.delay_s = chosen.delay.or(control.delay_s);
        control.duration_s = chosen.duration.or(control.duration_s);
        control.throttle_s = chosen.throttle.then_some(Job::TINY_S).or(control.throttle_s);
        control.trace_mb = chosen.trace_limit.or(control.trace_mb).or(chosen.trace.then_some(Job::TRACE_MB));
        job.sample_hertz = chosen.no_sample.then_some(0).or(chosen.sample).or(job.sample_hertz);
        job.events = if chosen.events.is_empty() { job.events } else { chosen.events };
        job.counts_allocations |= chosen.memory;
        job.baselines = chosen.baseline.unwrap_or(0);
        job.repeats = chosen.repeat.map_or(1, usize::from);
        job.tool_options =
            chosen.tool_options.or(job.tool_options.filter(|_| chosen.tool.is_none_or(|it| it == job.tool)));
        job.tool = chosen.tool.unwrap_or(job.tool);
        job.needs_openacc |= chosen.openacc;
        Ok(job)
    }
}
