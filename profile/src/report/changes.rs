//! The report of how two runs differ.

use serde_json::json;

use super::table::table;
use super::{change, count, duration, printable, time_of, title};
use crate::diff::{Change, compare};
use crate::{Profile, Region};

/// Two runs, and the most that the second may be slower by.
pub struct Comparison<'a> {
    before: &'a Profile,
    after: &'a Profile,
    changes: Vec<Change>,
    threshold: Option<f64>,
}

impl<'a> Comparison<'a> {
    /// `threshold` is a part of the earlier time, such as 0.05.
    pub fn new(before: &'a Profile, after: &'a Profile, threshold: Option<f64>) -> Comparison<'a> {
        Comparison { before, after, changes: compare(before, after), threshold }
    }

    fn regions(&self, change: &Change) -> [Option<&'a Region>; 2] {
        [change.before.map(|at| &self.before.regions[at]), change.after.map(|at| &self.after.regions[at])]
    }

    fn ratio(&self) -> Option<f64> {
        (self.before.measured_s() > 0.0).then(|| self.after.measured_s() / self.before.measured_s() - 1.0)
    }

    /// Why the second run does not pass the threshold, if there is one.
    pub fn failures(&self) -> Vec<String> {
        let Some(threshold) = self.threshold else { return Vec::new() };
        let flaw = |(name, run): (&str, &Profile)| match run.info.ending {
            _ if !run.is_complete() => Some(format!("the {name} run is not complete")),
            Some(crate::Ending::Exit(status @ 1..)) => {
                Some(format!("the {name} run exited with status {status}"))
            }
            _ => run.regions.is_empty().then(|| format!("the {name} run timed no region")),
        };
        let flaws = [("first", self.before), ("second", self.after)].into_iter().filter_map(flaw);
        let whole = self
            .ratio()
            .filter(|&ratio| ratio > threshold)
            .map(|it| format!("the whole run: {}", change(it)));
        let is_measured = |change: &&Change| !self.regions(change).iter().flatten().any(|it| it.is_estimate);
        let slower = self.changes.iter().filter(|it| it.regresses(self.before, threshold));
        let regions = slower.filter(is_measured).filter_map(|it| {
            let region = self.regions(it)[1]?;
            Some(format!("{} at {}: {}", title(region), region.place(), change(it.ratio()?)))
        });
        flaws.chain(whole).chain(regions).collect()
    }

    pub fn text(&self) -> String {
        let time = |region: Option<&Region>, seconds: Option<f64>| {
            region.zip(seconds).map_or("-".to_owned(), |(region, seconds)| time_of(region, seconds))
        };
        let row = |it: &Change| {
            let [old, new] = self.regions(it);
            let region = new.or(old).expect("a change has a region");
            let verdict = it.ratio().map_or(
                if old.is_none() {
                    "new"
                } else if new.is_none() {
                    "gone"
                } else {
                    "-"
                }
                .to_owned(),
                change,
            );
            let sign = if it.seconds() < 0.0 { '-' } else { '+' };
            let (calls, was) = match old.zip(new) {
                Some((old, new)) => (
                    if old.calls == new.calls {
                        count(new.calls)
                    } else {
                        format!("{} > {}", count(old.calls), count(new.calls))
                    },
                    if old.place() == new.place() { String::new() } else { old.place() },
                ),
                None => (count(region.calls), String::new()),
            };
            let gain = format!("{sign}{}", duration(it.seconds().abs()));
            vec![
                verdict,
                gain,
                time(old, it.before_s),
                time(new, it.after_s),
                calls,
                title(region),
                region.place(),
                was,
            ]
        };
        let (before, after) = (duration(self.before.measured_s()), duration(self.after.measured_s()));
        let ratio = self.ratio().map_or(String::new(), |ratio| format!(" ({})", change(ratio)));
        let mut lines =
            vec![format!("The run took {before} before and {after} after{ratio}."), String::new()];
        let headings = ["change", "by", "before", "after", "calls", "directive", "place", "was at"];
        lines.extend(table(&headings, 5, self.changes.iter().map(row).collect()));
        lines.extend([
            String::new(),
            "Times are the busiest thread's, without the regions inside.".to_owned(),
        ]);
        for (name, run) in [("first", self.before), ("second", self.after)] {
            lines.extend((!run.is_complete()).then(|| format!("warning: the {name} run is not complete.")));
            lines.extend(
                run.info.warnings.iter().map(|warning| format!("warning: in the {name} run, {warning}")),
            );
            lines.extend(run.regions.iter().any(|it| it.is_estimate).then(|| {
                format!(
                    "note: ~ marks the {name} run's estimates, from --throttle. No threshold applies to them."
                )
            }));
        }
        lines.extend(self.failures().iter().map(|failure| format!("past the threshold: {failure}")));
        lines.iter().map(|line| printable(line.trim_end()) + "\n").collect()
    }

    pub fn json(&self) -> String {
        let side = |region: Option<&Region>, seconds: Option<f64>| {
            region.map(|it| {
                json!({
                    "file": it.file,
                    "line": it.line,
                    "directive": it.directive,
                    "calls": it.calls,
                    "time_s": seconds,
                })
            })
        };
        let row = |it: &Change| {
            let [old, new] = self.regions(it);
            json!({"before": side(old, it.before_s), "after": side(new, it.after_s), "change": it.ratio()})
        };
        let report = json!({
            "version": 1,
            "before_s": self.before.measured_s(),
            "after_s": self.after.measured_s(),
            "change": self.ratio(),
            "regions": self.changes.iter().map(row).collect::<Vec<_>>(),
            "failures": self.failures(),
        });
        format!("{report:#}\n")
    }
}
