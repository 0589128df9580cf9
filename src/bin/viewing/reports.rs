//! `accview report` and `accview diff`.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use accinst_driver::check::{self, Outcome};
use accinst_driver::run;
use accinst_profile::export::{FileFormat, FolderFormat};
use accinst_profile::limits::Limit;
use accinst_profile::repeated_diff::Clock;
use accinst_profile::{Error, Profile, report};
use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};

use crate::shared::{has_colour, print};

#[derive(Args, Default)]
pub(crate) struct Report {
    /// The run's folder or number [default: the latest under .accview]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    #[arg(long, default_value = "text")]
    format: Format,
    /// The file or folder to write [default: stdout, or a folder inside the run's]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    /// The regions, for a spreadsheet
    Csv,
    /// One page to send to a colleague
    Html,
    /// Stacks for a flame graph
    Folded,
    /// A folder of TAU's profile.N.C.T files
    Tau,
    /// A folder with APEX's profile and task tree
    Apex,
    /// Trace Event JSON, for Perfetto; the run needs --trace
    Trace,
    /// A folder with an OTF2 archive; the run needs --trace
    Otf2,
    /// A CUBE4 file, for Cube and Extra-P; name it with -o FILE.cubex
    Cube,
    /// The findings of `accview verify`, one line each, for an editor's quickfix list
    Gcc,
    /// The findings of `accview verify`, for a code-scanning service
    Sarif,
}

#[derive(Args)]
pub(crate) struct Diff {
    /// The earlier run's folder or number [default: the pinned run, or the last good run of the same program]
    #[arg(value_name = "BEFORE")]
    before: Option<PathBuf>,
    /// The later one's [default: the latest profile under .accview]
    #[arg(value_name = "AFTER")]
    after: Option<PathBuf>,
    /// Exit with 1 if the run, or a region that matters to it, is slower by more than this; with repeats,
    /// only if that is sure
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    threshold: Option<f64>,
    /// Exit with 1 if calls, bytes-to-device, bytes-from-device, mpi-calls or mpi-bytes grow, or grow by more
    /// than a percentage
    #[arg(long, value_name = "FIGURE[=PERCENT]", value_delimiter = ',')]
    limit: Vec<Limit>,
    /// Which times of repeated runs to judge
    #[arg(long, default_value = "auto")]
    clock: ClockChoice,
    /// Compare them even if they seem to be runs of different programs
    #[arg(long)]
    force: bool,
    #[arg(long, default_value = "text")]
    format: DiffFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum DiffFormat {
    Text,
    Json,
    /// For a comment on a pull request
    Markdown,
}

#[derive(Clone, Copy, ValueEnum)]
enum ClockChoice {
    /// Wall time on a quiet machine, and work on a busy one
    Auto,
    /// The time that passed
    Wall,
    /// The time that threads spent outside the OpenMP runtime and MPI, without their waits for a core
    Work,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse::<f64>().ok().filter(|it| it.is_finite() && *it >= 0.0);
    number.map(|it| it / 100.0).ok_or("write a percentage such as 5 or 5%")
}

pub(crate) fn chosen(folder: Option<PathBuf>) -> Result<PathBuf> {
    folder.map(run::named).map_or_else(run::latest, Ok)
}

impl Diff {
    /// A run of `accview verify` has exact figures and no times, so it serves only for limits.
    fn read(&self, folder: &Path) -> Result<Profile> {
        let profile = Profile::read(folder)?;
        if self.limit.is_empty() || self.threshold.is_some() {
            profile.refuse_if_simulated(folder)?;
        }
        Ok(profile)
    }

    fn clock(&self, runs: [&Profile; 2]) -> Result<Option<Clock>> {
        let clock = match self.clock {
            ClockChoice::Auto => None,
            ClockChoice::Wall => Some(Clock::Wall),
            ClockChoice::Work => Some(Clock::Work),
        };
        if clock == Some(Clock::Work) && runs.iter().any(|run| run.info.repeats.is_none()) {
            bail!("--clock work needs repeats; record both runs with `accview run --repeat 9`");
        }
        Ok(clock)
    }

    pub(crate) fn run(self) -> Result<ExitCode> {
        let after = self.after.clone().map(run::named).map_or_else(run::latest_profile, Ok)?;
        let later = self.read(&after)?;
        // A gate must never pass against a run that the user did not choose.
        let is_other_run = |pinned: &PathBuf| pinned.canonicalize().ok() != after.canonicalize().ok();
        let pinned = run::pinned().filter(is_other_run);
        let named = self.before.clone().map(run::named);
        let Some(before) = named.or(pinned).or_else(|| run::baseline(&after)) else {
            bail!(
                "there is no earlier run of this program under .accview to compare with; name two, as in \
                    `accview diff DIR DIR`"
            )
        };
        let (before, after) = (self.read(&before)?, later);
        if before.is_simulated() != after.is_simulated() {
            bail!("only one of these runs is of `accview verify`; name two that are, or two that are not");
        }
        if !self.force && before.is_of_other_program(&after) {
            bail!(
                "these runs are of different programs, `{}` and `{}`, with few regions in common or none; \
                    name or pin a run of the same program, or add --force",
                before.info.command.join(" "),
                after.info.command.join(" ")
            );
        }
        let clock = self.clock([&before, &after])?;
        let comparison = report::Comparison::with_gate(&before, &after, self.threshold, clock, &self.limit);
        print(match self.format {
            DiffFormat::Text => comparison.text(),
            DiffFormat::Json => comparison.json(),
            DiffFormat::Markdown => comparison.markdown(),
        })?;
        Ok(ExitCode::from(u8::from(!comparison.failures().is_empty())))
    }
}

impl Report {
    pub(crate) fn of(folder: Option<PathBuf>) -> Report {
        Report { folder, ..Report::default() }
    }

    pub(crate) fn run(self) -> Result<ExitCode> {
        let (run, output) = (chosen(self.folder)?, self.output.as_deref());
        let profile = Profile::read(&run)?;
        let text = |text: String| match output {
            Some(path) => {
                std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
            }
            None => print(text),
        };
        let file = |format: FileFormat| {
            let open = || {
                output.map_or(Ok(Box::new(std::io::stdout()) as Box<dyn Write>), |path| {
                    Ok(Box::new(std::fs::File::create(path)?))
                })
            };
            match format.write(&run, &profile, output.unwrap_or(Path::new("stdout")), open) {
                Err(Error::Io { cause, .. }) if cause.kind() == ErrorKind::BrokenPipe => Ok(()),
                result => Ok(result?),
            }
        };
        let folder = |format: FolderFormat| {
            let output = output.map_or(run.join(format!("{format:?}").to_lowercase()), Path::to_owned);
            profile.refuse_if_simulated(&run)?;
            let has_samples = profile.sampled.as_ref().is_some_and(|it| !it.lines.is_empty());
            let has_figures =
                !profile.regions.is_empty() || !profile.counters.is_empty() || !profile.mpi.is_empty();
            let has_rows = has_figures || has_samples && format == FolderFormat::Tau;
            if !has_rows {
                bail!(
                    "{} timed nothing, so there is nothing to export; `accview report` says why",
                    run.display()
                );
            }
            format.write(&run, &profile, &output)?;
            eprintln!("The export is in {}.", report::printable(&output.to_string_lossy()));
            Ok(())
        };
        let findings = || Outcome::of_run(&run, &profile);
        match self.format {
            Format::Text if profile.verification.is_some() => {
                let has_colour = output.is_none() && has_colour(&std::io::stdout());
                text(report::simulated::text(&profile, &check::report::text(&findings()?, has_colour)))
            }
            Format::Text => text(report::text(&profile)),
            Format::Gcc => text(check::report::gcc(&findings()?)),
            Format::Sarif => text(check::report::sarif(&findings()?)),
            Format::Json => text(report::json(&profile)),
            Format::Csv => file(FileFormat::Csv),
            Format::Html => file(FileFormat::Html),
            Format::Folded => file(FileFormat::Folded),
            Format::Trace => file(FileFormat::Trace),
            Format::Cube if output.is_none() && std::io::IsTerminal::is_terminal(&std::io::stdout()) => {
                bail!("a Cube file is not text; name one with -o, as in `-o profile.cubex`")
            }
            Format::Cube => file(FileFormat::Cube),
            Format::Tau => folder(FolderFormat::Tau),
            Format::Apex => folder(FolderFormat::Apex),
            Format::Otf2 => folder(FolderFormat::Otf2),
        }?;
        // These formats have no place for what limits their figures.
        if !matches!(self.format, Format::Text | Format::Json | Format::Html) {
            let standing = (!profile.is_complete())
                .then(|| format!("warning: the run is not complete: {}", report::headline(&profile)));
            standing
                .into_iter()
                .chain(report::notes(&profile))
                .for_each(|note| eprintln!("accview: {}", report::printable(&note)));
        }
        Ok(ExitCode::SUCCESS)
    }
}
