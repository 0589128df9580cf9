//! `accview scale`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use accinst_driver::run;
use accinst_driver::run::scaling::{self, Options, Outcome};
use accinst_profile::report::printable;
use accinst_profile::scaling::Study;
use accinst_profile::{export, report};
use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};

use super::job::Program;
use crate::shared::{Filters, print};

/// How many lines of a failed run's output are shown.
const LAST_LINES: usize = 10;

#[derive(Args)]
#[command(
    after_help = "In the command, {ranks} and {threads} stand for each point's numbers. The exit status \
    is 1 if some runs failed or the study was interrupted, and 2 if no run succeeded.\n\nExamples:\n  \
    accview scale --threads 1,2,4,8 --build 'make -B' -- ./app\n  \
    accview scale --ranks 1,2,4 --build 'make -B' -- mpirun -n {ranks} ./app"
)]
pub(crate) struct Scale {
    #[command(flatten)]
    program: Program,
    /// The numbers of threads in each rank [default: 1, 2, 4 and on to the cores; with --ranks,
    /// OMP_NUM_THREADS or 1]
    #[arg(long, value_name = "COUNTS", value_delimiter = ',', value_parser = count)]
    threads: Vec<usize>,
    /// The numbers of ranks, for {ranks} in the command
    #[arg(long, value_name = "COUNTS", value_delimiter = ',', value_parser = count)]
    ranks: Vec<usize>,
    /// Run each point so many times, and take the median
    #[arg(long, value_name = "N", default_value = "3", value_parser = count)]
    repeat: usize,
    #[arg(long, default_value = "text")]
    format: Format,
    /// The file to write [default: stdout]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    filters: Filters,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    /// A row for each point and region, for a spreadsheet
    Csv,
    /// One page with plots
    Html,
}

fn count(text: &str) -> Result<usize, &'static str> {
    let number = text.trim().parse::<i32>().ok().filter(|&number| number > 0);
    number.map(|number| number as usize).ok_or("write a whole number from 1 up")
}

impl Scale {
    pub(crate) fn run(self) -> Result<ExitCode> {
        // A job from accinst.toml changes the working directory.
        let output = self.output.map(std::path::absolute).transpose()?;
        output.as_deref().map(check_output).transpose()?;
        let job = self.program.into_job(self.filters)?;
        let options = Options { threads: self.threads, ranks: self.ranks, repeats: self.repeat };
        let (study, failures, was_interrupted, folder) =
            match scaling::scale(&job, &options, &|line| eprintln!("{line}"))? {
                Outcome::Ran { study, failures, was_interrupted, folder } => {
                    (study, failures, was_interrupted, folder)
                }
                Outcome::BuildFailed(status) => {
                    eprintln!("accview: error: the build failed ({status}), so nothing was run");
                    run::exit_as(status)
                }
            };
        for failure in &failures {
            eprintln!("accview: error: {}", printable(&failure.to_string()));
            last_lines(&failure.output).iter().for_each(|line| eprintln!("  {}", printable(line)));
        }
        let Some(study) = study else { bail!("no run came to its end, so there is nothing to report") };
        eprintln!("The runs are kept in {}.\n", folder.display());
        write(&study, self.format, output.as_deref())?;
        Ok(ExitCode::from(u8::from(was_interrupted || !failures.is_empty())))
    }
}

/// A study may take hours, so a path that cannot work is refused first.
fn check_output(path: &Path) -> Result<()> {
    ensure!(!path.is_dir(), "{} is a folder; name a file with -o", path.display());
    ensure!(
        path.parent().is_none_or(Path::is_dir),
        "the folder of {} does not exist; make it",
        path.display()
    );
    Ok(())
}

fn last_lines(path: &Path) -> Vec<String> {
    let bytes = std::fs::read(path).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<&str> = text.lines().collect();
    lines[lines.len().saturating_sub(LAST_LINES)..].iter().map(|line| line.replace('\t', " ")).collect()
}

fn write(study: &Study, format: Format, output: Option<&Path>) -> Result<()> {
    let bytes = match format {
        Format::Text => report::scaling::text(study).into(),
        Format::Json => report::scaling::json(study).into(),
        Format::Html => export::scaling::html(study).into(),
        Format::Csv => export::scaling::csv(study),
    };
    // CSV has no place for what limits its figures.
    if matches!(format, Format::Csv) {
        report::scaling::notes(study).iter().for_each(|note| eprintln!("accview: {}", printable(note)));
    }
    let Some(path) = output else { return print(bytes) };
    // The terminal gets the results too, which also saves them if the file cannot be written.
    eprint!("{}", report::scaling::text(study));
    std::fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}
