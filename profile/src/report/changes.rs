//! How two runs differ, and whether the second passes a gate. The files in `changes` write that down.

mod json;
mod layout;
mod markdown;
mod text;

use super::{change, count, title};
use crate::diff::{Change, compare};
use crate::interval::Interval;
use crate::limits::{Checked, Limit};
use crate::repeated_diff::{Clock, RepeatedDiff, Subject, Verdict};
use crate::{Ending, Profile, Region};

/// Two runs, and the most that the second may be slower by.
pub struct Comparison<'a> {
    before: &'a Profile,
    after: &'a Profile,
    /// If both runs have repeats, their times are typical of those.
    changes: Vec<Change>,
    threshold: Option<f64>,
    repeated: Option<RepeatedDiff>,
    checked: Vec<Checked<'a>>,
}

impl<'a> Comparison<'a> {
    /// `threshold` is a part of the earlier time, such as 0.05.
    pub fn new(before: &'a Profile, after: &'a Profile, threshold: Option<f64>) -> Comparison<'a> {
        Comparison::with_gate(before, after, threshold, None, &[])
    }

    /// The same with limits on exact figures. With no `clock`, the machine's load chooses one for repeats.
    #[doc(hidden)]
    pub fn with_gate(
        before: &'a Profile,
        after: &'a Profile,
        threshold: Option<f64>,
        clock: Option<Clock>,
        limits: &[Limit],
    ) -> Comparison<'a> {
        let (runs, mut changes) = ([before, after], compare(before, after));
        if runs.iter().all(|run| run.has_several_repeats()) {
            let wall = |run: &Profile, at: Option<usize>| typical(run, Some(&run.regions[at?]), Clock::Wall);
            for it in &mut changes {
                (it.before_s, it.after_s) = (wall(before, it.before), wall(after, it.after));
            }
            changes.sort_by(|a, b| b.seconds().abs().total_cmp(&a.seconds().abs()));
        }
        let repeated = RepeatedDiff::of(runs, &changes, clock);
        let checked = limits.iter().flat_map(|limit| limit.check(runs, &changes)).collect();
        Comparison { before, after, changes, threshold, repeated, checked }
    }

    /// Why the second run does not pass the threshold and the limits, if there are any.
    pub fn failures(&self) -> Vec<String> {
        if !self.is_gate() {
            return Vec::new();
        }
        // Repeats of a program that has no directive can be judged as a whole.
        let has_any_region = self.named_runs().iter().any(|(_, run)| !run.regions.is_empty());
        let needs_regions = self.threshold.is_some() && (has_any_region || self.repeated.is_none());
        let flaws = self.named_runs().into_iter().filter_map(|(name, run)| flaw(name, run, needs_regions));
        let slower = self.threshold.map(|threshold| match &self.repeated {
            Some(repeated) => self.surely_slower(repeated, threshold),
            None => self.slower(threshold),
        });
        let grown = self.checked.iter().filter(|it| it.fails()).map(describe_growth);
        flaws.chain(slower.into_iter().flatten()).chain(grown).collect()
    }

    fn is_gate(&self) -> bool {
        self.threshold.is_some() || !self.checked.is_empty()
    }

    fn named_runs(&self) -> [(&'static str, &'a Profile); 2] {
        [("first", self.before), ("second", self.after)]
    }

    fn regions(&self, change: &Change) -> [Option<&'a Region>; 2] {
        [change.before.map(|at| &self.before.regions[at]), change.after.map(|at| &self.after.regions[at])]
    }

    /// The wall times of the two runs, or those that are typical of their repeats.
    fn seconds(&self) -> [f64; 2] {
        let seconds = |run: &Profile| self.repeated.as_ref().and_then(|_| typical(run, None, Clock::Wall));
        [self.before, self.after].map(|run| seconds(run).unwrap_or(run.measured_s()))
    }

    fn ratio(&self) -> Option<f64> {
        let [before, after] = self.seconds();
        (before > 0.0).then(|| after / before - 1.0)
    }

    /// That of one of the changes, by its position.
    fn interval(&self, position: usize) -> Option<Interval> {
        self.repeated.as_ref()?.regions[position].interval
    }

    /// How a failure names a region, if a threshold applies to it. None applies to an estimate.
    fn name_if_judged(&self, change: &Change) -> Option<String> {
        let regions = self.regions(change);
        let is_measured = !regions.iter().flatten().any(|it| it.is_estimate);
        regions[1].filter(|_| is_measured).map(|region| name_of(Some(region)))
    }

    fn slower(&self, threshold: f64) -> Vec<String> {
        let whole = self.ratio().filter(|&ratio| ratio > threshold).map(|ratio| (name_of(None), ratio));
        let slower = self.changes.iter().filter(|it| it.regresses(self.before, threshold));
        let regions = slower.filter_map(|it| self.name_if_judged(it).zip(it.ratio()));
        whole.into_iter().chain(regions).map(|(name, ratio)| format!("{name}: {}", change(ratio))).collect()
    }

    fn surely_slower(&self, repeated: &RepeatedDiff, threshold: f64) -> Vec<String> {
        let regions = self.changes.iter().zip(&repeated.regions);
        let regions = regions.filter_map(|(it, &verdict)| Some((self.name_if_judged(it)?, verdict)));
        let describe = |(name, verdict): (String, Verdict)| {
            Some(match repeated.regression(verdict, threshold)? {
                (it, false) => format!("{name}: {} ({})", change(it.change), range(it)),
                (it, true) => {
                    format!("{name}: at least {} in wall time, after waits for a core", change(it.least))
                }
            })
        };
        [(name_of(None), repeated.whole)].into_iter().chain(regions).filter_map(describe).collect()
    }
}

/// The time of a typical repeat, in one region or in all.
fn typical(run: &Profile, region: Option<&Region>, clock: Clock) -> Option<f64> {
    Some(Subject { run, region }.sample(clock)?.mean)
}

fn name_of(region: Option<&Region>) -> String {
    region.map_or("the whole run".to_owned(), |it| format!("{} at {}", title(it), it.place()))
}

fn range(interval: Interval) -> String {
    format!("{} to {}", change(interval.least), change(interval.most))
}

/// Why a run can pass no gate. One that needs no regions must still have calls of MPI, or samples.
fn flaw(name: &str, run: &Profile, needs_regions: bool) -> Option<String> {
    let has_other_figures = !run.mpi.is_empty() || run.sampled.is_some() && run.info.repeats.is_some();
    match (run.info.ending, &run.info.repeats) {
        _ if !run.is_complete() => Some(format!("the {name} run is not complete")),
        (Some(Ending::Exit(status @ 1..)), _) => Some(format!("the {name} run exited with status {status}")),
        (_, Some(repeats)) if repeats.were_cut_short() => Some(format!(
            "the {name} run stopped after {} of {} repeats",
            repeats.finished.len(),
            repeats.asked
        )),
        _ => (run.regions.is_empty() && (needs_regions || !has_other_figures))
            .then(|| format!("the {name} run timed no region")),
    }
}

fn describe_growth(it: &Checked) -> String {
    let (name, figure) = (name_of(it.region), it.limit.figure.name());
    match it.before.zip(it.after) {
        Some((before, after)) => format!("{name}: {figure} rose from {} to {}", count(before), count(after)),
        None => format!(
            "{name}: {figure} was not measured in the {} run; {}",
            if it.before.is_none() { "first" } else { "second" },
            it.limit.figure.way_to_measure()
        ),
    }
}
