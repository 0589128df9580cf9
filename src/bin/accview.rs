//! The command line of `accview`.

mod generating;
mod shared;
mod viewing;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use accinst_driver::run::{self, Console, Outcome, Tool};
use accinst_profile::{Profile, report};
use anyhow::Result;
use clap::{Parser, Subcommand};
use viewing::job::JobArguments;
use viewing::reports::{self, Diff, Report};

/// How many lines of a program's output stay on the terminal after the dashboard.
const LAST_LINES: usize = 10;

/// Builds an OpenACC or OpenMP program with timers, runs it, and shows its profile live.
#[derive(Parser)]
#[command(name = "accview", version, args_conflicts_with_subcommands = true)]
#[command(after_help = "Examples:\n  accview --demo\n  accview --build make -- ./app input.txt\n  accview \
        solver.f90 main.f90")]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Build and run again whenever a source file is saved
    #[arg(long)]
    watch: bool,
    #[command(flatten)]
    job: JobArguments,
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
    Diff(Diff),
    /// Print or export the profile of a finished or running program
    Report(Report),
    /// Run with several numbers of threads or ranks, and show the speed-up and what limits it
    Scale(Box<viewing::scaling::Scale>),
    /// Search the clauses of the costly regions, and write a patch with those that are faster
    Tune(Box<viewing::tuning::Tune>),
    /// Find stale data, missing mappings and races, by running on the host as if it had a GPU
    Verify(Box<viewing::verifying::Verify>),
}

fn main() -> ExitCode {
    let Arguments { command, watch, job } = generating::parse();
    let has_terminal =
        std::io::stdout().is_terminal() && std::env::var("TERM").map_or(true, |name| name != "dumb");
    let result = match command {
        None if watch && !has_terminal => {
            Err(anyhow::anyhow!("--watch needs the dashboard, and so a terminal"))
        }
        None => profile(job, has_terminal, watch),
        Some(Command::Run(job)) => profile(*job, false, false),
        Some(Command::Open { folder }) if has_terminal => open(folder),
        Some(Command::Open { folder }) => Report::of(folder).run(),
        Some(Command::Scale(scale)) => scale.run(),
        Some(Command::Tune(tune)) => tune.run(),
        Some(Command::Verify(verify)) => verify.run(),
        Some(Command::Diff(diff)) => diff.run(),
        Some(Command::Report(report)) => report.run(),
    };
    shared::finish("accview", result)
}

fn profile(arguments: JobArguments, shows_dashboard: bool, reruns_on_save: bool) -> Result<ExitCode> {
    let (is_dry_run, job) = (arguments.dry_run, arguments.into_job()?);
    anyhow::ensure!(!(reruns_on_save && job.is_repeated()), "choose between --watch and --repeat");
    // The dashboard would take processor time from the repeats.
    let shows_dashboard = shows_dashboard && !job.is_repeated();
    if is_dry_run {
        shared::print(job.describe()?)?;
        return job.check().map(|()| ExitCode::SUCCESS);
    }
    let (outcome, output) = match shows_dashboard && job.launch.is_none() && job.tool == Tool::Accview {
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
        Outcome::Ran { folder, status } if job.tool != Tool::Accview => {
            job.tool.epilogue(&folder).into_iter().for_each(|text| eprintln!("{}", report::printable(&text)));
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

fn open(folder: Option<PathBuf>) -> Result<ExitCode> {
    accinst_tui::open(&reports::chosen(folder)?)?;
    Ok(ExitCode::SUCCESS)
}
