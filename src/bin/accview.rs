//! The command line of `accview`.

mod shared;

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use accinst_driver::run::{self, Console, Job, Outcome};
use accinst_profile::{Launch, Profile, report};
use anyhow::{Context, Result, bail};
use clap::{Args, Parser, Subcommand, ValueEnum};
use shared::{Filters, print};

/// How many lines of a program's output stay on the terminal after the dashboard.
const LAST_LINES: usize = 10;

/// Builds an OpenACC or OpenMP program with timers, runs it, and shows its profile live.
#[derive(Parser)]
#[command(name = "accview", version, args_conflicts_with_subcommands = true)]
#[command(
    after_help = "Examples:\n  accview --demo\n  accview --build make -- ./app input.txt\n  accview solver.f90 main.f90"
)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Build and run again whenever a source file is saved
    #[arg(long)]
    watch: bool,
    #[command(flatten)]
    job: JobArguments,
}

#[derive(Args)]
struct JobArguments {
    /// Source files to compile into one program
    #[arg(value_name = "FILE", group = "origin")]
    files: Vec<PathBuf>,
    /// A shell command to run first, with the compilers that it calls wrapped
    #[arg(long, value_name = "CMD", group = "origin")]
    build: Option<String>,
    /// Profile a built-in Jacobi solver
    #[arg(long, group = "origin")]
    demo: bool,
    /// Where to keep the run [default: a new folder under .accview]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// The program and its arguments; after FILE or --demo, only the arguments
    #[arg(last = true, value_name = "PROGRAM")]
    program: Vec<OsString>,
    /// Start measuring this long after the program starts, as in 90, 1.5s, 200ms or 10m
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    delay: Option<f64>,
    /// Stop measuring after this long; the program goes on
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    duration: Option<f64>,
    /// Time only a sample of the calls of tiny regions; counts stay exact
    #[arg(long)]
    throttle: bool,
    #[command(flatten)]
    filters: Filters,
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    let units = [("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("", 1.0)];
    let seconds =
        units.iter().find_map(|(unit, scale)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * scale));
    seconds.filter(|it| it.is_finite() && *it >= 0.0).ok_or("write a time such as 90, 1.5s, 200ms or 10m")
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse::<f64>().ok().filter(|it| it.is_finite() && *it >= 0.0);
    number.map(|it| it / 100.0).ok_or("write a percentage such as 5 or 5%")
}

#[derive(Subcommand)]
enum Command {
    /// The same with no dashboard; the program keeps its input, output and exit status
    Run(Box<JobArguments>),
    /// Show a finished run in the dashboard, or follow one that is being recorded elsewhere
    Open {
        /// The run's folder or number [default: the latest under .accview]
        #[arg(value_name = "DIR")]
        folder: Option<PathBuf>,
    },
    /// Print how each region has changed between two runs
    Diff {
        /// The earlier run's folder or number [default: the pinned run, or the one before the latest]
        #[arg(value_name = "BEFORE")]
        before: Option<PathBuf>,
        /// The later one's [default: the latest under .accview]
        #[arg(value_name = "AFTER")]
        after: Option<PathBuf>,
        /// Exit with 1 if the run, or a region that matters to it, is slower by more than this
        #[arg(long, value_name = "PERCENT", value_parser = percentage)]
        threshold: Option<f64>,
        #[arg(long, default_value = "text")]
        format: Format,
    },
    /// Print the profile of a finished or running program
    Report {
        /// The run's folder or number [default: the latest under .accview]
        #[arg(value_name = "DIR")]
        folder: Option<PathBuf>,
        #[arg(long, default_value = "text")]
        format: Format,
        /// Write to this file instead of stdout
        #[arg(short, long, value_name = "PATH")]
        output: Option<PathBuf>,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

fn main() -> ExitCode {
    let Arguments { command, watch, job } = Arguments::parse();
    let has_terminal =
        std::io::stdout().is_terminal() && std::env::var("TERM").map_or(true, |name| name != "dumb");
    let result = match command {
        None if watch && !has_terminal => {
            Err(anyhow::anyhow!("--watch needs the dashboard, and so a terminal"))
        }
        None => profile(job, has_terminal, watch),
        Some(Command::Run(job)) => profile(*job, false, false),
        Some(Command::Open { folder }) if has_terminal => open(folder),
        Some(Command::Open { folder }) => write_report(folder, Format::Text, None),
        Some(Command::Diff { before, after, threshold, format }) => diff(before, after, threshold, format),
        Some(Command::Report { folder, format, output }) => write_report(folder, format, output),
    };
    shared::finish("accview", result)
}

impl JobArguments {
    fn into_job(self) -> Result<Job> {
        let start = std::env::current_dir().context("cannot use the working directory")?;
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
        job.settings = self.filters.settings(self.files.first().map_or(Path::new("."), PathBuf::as_path))?;
        job.launch = Launch::of_this_process().filter(|_| self.output.is_some());
        // A configured job runs in the folder of its accinst.toml.
        let has_moved = std::env::current_dir().is_ok_and(|now| now != start);
        job.folder = self.output.map(|folder| if has_moved { start.join(folder) } else { folder });
        job.control.delay_s = self.delay.or(job.control.delay_s);
        job.control.duration_s = self.duration.or(job.control.duration_s);
        job.control.throttle_s = self.throttle.then_some(Job::TINY_S).or(job.control.throttle_s);
        Ok(job)
    }
}

fn profile(arguments: JobArguments, shows_dashboard: bool, reruns_on_save: bool) -> Result<ExitCode> {
    let job = arguments.into_job()?;
    let (outcome, output) = match shows_dashboard && job.launch.is_none() {
        true => accinst_tui::run(&job, reruns_on_save).map(|session| (session.outcome, session.output))?,
        false => (job.execute(&Console::Direct)?, Vec::new()),
    };
    match outcome {
        Outcome::BuildFailed(status) => {
            output.iter().for_each(|line| eprintln!("{line}"));
            eprintln!("accview: error: the build failed ({status}), so nothing was run");
            run::exit_as(status)
        }
        Outcome::Ran { status, .. } if job.launch.is_some_and(|launch| launch.rank > 0) => {
            run::exit_as(status)
        }
        Outcome::Ran { folder, status } => {
            output[output.len().saturating_sub(LAST_LINES)..].iter().for_each(|line| eprintln!("{line}"));
            let name = report::printable(&folder.to_string_lossy());
            match Profile::read(&folder) {
                Ok(profile) => {
                    eprintln!("\n{}The run is kept in {name}.", report::summary(&profile))
                }
                Err(error) => eprintln!("accview: warning: {error}"),
            }
            run::exit_as(status)
        }
    }
}

fn chosen(folder: Option<PathBuf>) -> Result<PathBuf> {
    folder.map(run::named).map_or_else(run::latest, Ok)
}

fn open(folder: Option<PathBuf>) -> Result<ExitCode> {
    accinst_tui::open(&chosen(folder)?)?;
    Ok(ExitCode::SUCCESS)
}

fn diff(
    before: Option<PathBuf>,
    after: Option<PathBuf>,
    threshold: Option<f64>,
    format: Format,
) -> Result<ExitCode> {
    let after = chosen(after)?;
    let Some(before) = before.map(run::named).or_else(|| run::baseline(&after)) else {
        bail!(
            "there is no earlier run under .accview to compare with; name two, as in `accview diff DIR DIR`"
        )
    };
    let (before, after) = (Profile::read(&before)?, Profile::read(&after)?);
    let comparison = report::Comparison::new(&before, &after, threshold);
    print(match format {
        Format::Text => comparison.text(),
        Format::Json => comparison.json(),
    })?;
    Ok(ExitCode::from(u8::from(!comparison.failures().is_empty())))
}

fn write_report(folder: Option<PathBuf>, format: Format, output: Option<PathBuf>) -> Result<ExitCode> {
    let profile = Profile::read(&chosen(folder)?)?;
    let text = match format {
        Format::Text => report::text(&profile),
        Format::Json => report::json(&profile),
    };
    match output {
        Some(path) => {
            std::fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?
        }
        None => print(text)?,
    }
    Ok(ExitCode::SUCCESS)
}
