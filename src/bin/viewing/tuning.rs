//! `accview tune`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use accinst_driver::tune::{self, Choice, Gain, Options, Outcome, Progress, Report, Strategy, Verdict};
use accinst_profile::report::{percent, plural, printable};
use anyhow::{Context, Result};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressStyle};

use super::job::{Program, seconds};
use crate::shared::{Filters, print};

#[derive(Args)]
pub(crate) struct Tune {
    #[command(flatten)]
    program: Program,
    /// Where to write the patch [default: .accview/tune.patch]
    #[arg(long, value_name = "FILE")]
    patch: Option<PathBuf>,
    #[arg(long, value_name = "NAME", default_value = "automatic", value_parser = strategies())]
    strategy: Strategy,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// End the search after this many runs
    #[arg(long, value_name = "COUNT")]
    runs: Option<usize>,
    /// End the search after this long, as in 90 or 10m
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    time: Option<f64>,
    /// Drop a candidate whose run takes longer [default: five times the original's, and a second]
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    timeout: Option<f64>,
    /// A shell command that must succeed after each run; it gets the program's output on stdin
    #[arg(long, value_name = "CMD")]
    verify: Option<String>,
    /// Tune this region, in place of the costly ones
    #[arg(long, value_name = "FILE:LINE")]
    region: Vec<String>,
    /// The values to try, as in schedule=dynamic,guided or chunk=8,64; with none, as in num_threads=, it is
    /// not tuned
    #[arg(long, value_name = "NAME=VALUES")]
    space: Vec<Choice>,
    /// Measure again what an earlier search has measured
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    filters: Filters,
}

fn strategies() -> impl TypedValueParser<Value = Strategy> {
    let named =
        |name: String| Strategy::ALL.into_iter().find(|it| it.1 == name).map(|it| it.0).unwrap_or_default();
    PossibleValuesParser::new(Strategy::ALL.map(|it| it.1)).map(named)
}

impl Tune {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let patch = self.patch.map(std::path::absolute).transpose()?;
        let folder = patch.as_ref().and_then(|it| it.parent());
        anyhow::ensure!(
            folder.is_none_or(|it| it.is_dir()),
            "the folder for the patch does not exist; make it first"
        );
        let (job, mut options) = (self.program.into_job(self.filters)?, Options::default());
        (options.strategy, options.seed, options.verify) = (self.strategy, self.seed, self.verify);
        (options.most_runs, options.most_seconds, options.timeout_s) = (self.runs, self.time, self.timeout);
        (options.regions, options.choices, options.ignores_cache) = (self.region, self.space, self.fresh);

        let bar = ProgressBar::no_length().with_finish(indicatif::ProgressFinish::AndClear);
        let report = tune::tune(&job, &options, &|progress| show(&bar, progress));
        drop(bar);
        let report = report?;
        print(describe(&report).iter().map(|line| printable(line) + "\n").collect::<String>())?;
        if report.patch.is_empty() {
            let is_stale = patch.is_some_and(|it| it.metadata().is_ok_and(|it| it.len() > 0));
            print(format!(
                "Nothing is proposed{}.\n",
                if is_stale { ", and the patch file is as it was before" } else { "" }
            ))?;
            return Ok(ExitCode::SUCCESS);
        }
        let (here, path) =
            (std::env::current_dir()?, patch.map_or_else(|| std::path::absolute(".accview/tune.patch"), Ok)?);
        std::fs::write(&path, &report.patch).with_context(|| format!("cannot write {}", path.display()))?;
        let quoted = |path: &std::path::Path| {
            shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned()
        };
        let elsewhere = if report.patch_root == here {
            String::new()
        } else {
            format!(" -d {}", quoted(&report.patch_root))
        };
        print(
            printable(&format!(
                "No source has changed. To apply it: patch -p1{elsewhere} < {}",
                quoted(path.strip_prefix(&here).unwrap_or(&path))
            )) + "\n",
        )?;
        Ok(ExitCode::SUCCESS)
    }
}

/// A terminal gets a bar, and a log gets a line for each run.
fn show(bar: &ProgressBar, progress: Progress) {
    let has_terminal = std::io::stderr().is_terminal();
    match progress {
        Progress::Stage(stage, runs) if has_terminal => {
            let template = if runs > 0 {
                "{prefix:10} [{bar:20}] {pos}/{len} {wide_msg}"
            } else {
                "{prefix:10} {spinner}"
            };
            bar.set_style(
                ProgressStyle::with_template(template)
                    .expect("the templates are valid")
                    .progress_chars("=> "),
            );
            bar.update(|state| (state.set_len(runs as u64), state.set_pos(0)).1);
            bar.set_prefix(stage);
            bar.set_message("");
            bar.enable_steady_tick(Duration::from_millis(500));
        }
        Progress::Ran(text) if has_terminal => {
            bar.inc(1);
            bar.set_message(printable(&text));
        }
        Progress::Stage(stage, _) => eprintln!("{stage}"),
        Progress::Ran(text) => eprintln!("  {}", printable(&text)),
        _ => {}
    }
}

fn interval(gain: Gain) -> String {
    format!(
        "{} of its time (99% interval: {} to {})",
        percent(gain.mean),
        percent(gain.least),
        percent(gain.most)
    )
}

fn describe(report: &Report) -> Vec<String> {
    let region = |it: &Outcome| {
        let verdict = match &it.verdict {
            Verdict::LeftAlone(reason) => format!("left alone: {reason}"),
            Verdict::WithinNoise { clauses, gain } => {
                format!("no gain beyond noise: the best, {clauses}, saves {}", interval(*gain))
            }
            Verdict::Faster { clauses, gain, may_round_differently } => {
                let rounding =
                    if *may_round_differently { "; its reduction may round differently" } else { "" };
                format!("{clauses} saves {}{rounding}", interval(*gain))
            }
            _ => "no gain: nothing that was tried beat the original".to_owned(),
        };
        let tried =
            if it.tried > 0 { format!(", {} tried", plural(it.tried, "setting")) } else { String::new() };
        let more =
            it.dropped.len().checked_sub(4).map(|rest| format!("  and {} more were dropped", rest + 1));
        let dropped = it.dropped.iter().take(3).map(|cause| format!("  dropped: {cause}"));
        [format!("{}{tried}", it.region), format!("  {verdict}")]
            .into_iter()
            .chain(dropped)
            .chain(more)
            .collect::<Vec<_>>()
    };
    let mut lines: Vec<String> = report.regions.iter().flat_map(region).collect();
    lines.extend(
        report
            .regions
            .is_empty()
            .then(|| "No loop or parallel region takes 2% of the run; name one with --region.".to_owned()),
    );
    lines.push(String::new());
    let cached = if report.cached > 0 {
        format!(", and took {} from an earlier one", plural(report.cached, "result"))
    } else {
        String::new()
    };
    lines.extend(
        (report.runs + report.cached > 0)
            .then(|| format!("The search made {}{cached}.", plural(report.runs, "run"))),
    );
    lines.extend(report.notes.iter().cloned());
    lines.extend(report.whole.map(|(gain, pairs)| {
        format!("Without timers, in {pairs} pairs of runs, the whole program saves {}.", interval(gain))
    }));
    lines
}
