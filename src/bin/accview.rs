//! The command line of `accview`.

mod shared;

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use accinst_driver::run::{self, Console, Job, Outcome};
use accinst_profile::{Profile, report};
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
    #[command(flatten)]
    filters: Filters,
}

#[derive(Subcommand)]
enum Command {
    /// The same with no dashboard; the program keeps its input, output and exit status
    Run(Box<JobArguments>),
    /// Print the profile of a finished or running program
    Report {
        /// The run's folder [default: the latest under .accview]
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
    let Arguments { command, job } = Arguments::parse();
    let has_terminal =
        std::io::stdout().is_terminal() && std::env::var("TERM").map_or(true, |name| name != "dumb");
    let result = match command {
        None => profile(job, has_terminal),
        Some(Command::Run(job)) => profile(*job, false),
        Some(Command::Report { folder, format, output }) => write_report(folder, format, output),
    };
    shared::finish("accview", result)
}

impl JobArguments {
    fn into_job(self) -> Result<Job> {
        let mut job = match (self.demo, &self.files[..], &self.program[..]) {
            (true, _, arguments) => Job::demo(arguments)?,
            (false, files @ [_, ..], arguments) => Job::from_sources(files, arguments)?,
            (false, [], []) => bail!(
                "there is nothing to run; try `accview --build make -- ./app`, `accview FILE...` or `accview --demo`"
            ),
            (false, [], _) => {
                let mut job = Job::default();
                (job.build, job.command) = (self.build, self.program);
                job
            }
        };
        job.settings = self.filters.settings(self.files.first().map_or(Path::new("."), PathBuf::as_path))?;
        job.folder = self.output;
        Ok(job)
    }
}

fn profile(arguments: JobArguments, shows_dashboard: bool) -> Result<ExitCode> {
    let job = arguments.into_job()?;
    let (outcome, output) = match shows_dashboard {
        true => accinst_tui::watch(&job).map(|session| (session.outcome, session.output))?,
        false => (job.execute(&Console::Direct)?, Vec::new()),
    };
    match outcome {
        Outcome::BuildFailed(status) => {
            output.iter().for_each(|line| eprintln!("{line}"));
            eprintln!("accview: error: the build failed ({status}), so nothing was run");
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

fn write_report(folder: Option<PathBuf>, format: Format, output: Option<PathBuf>) -> Result<ExitCode> {
    let profile = Profile::read(&folder.map_or_else(run::latest, Ok)?)?;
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
