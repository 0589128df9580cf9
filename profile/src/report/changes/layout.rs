//! The sentences and tables of a comparison, which the text and the Markdown share.

use super::{Comparison, name_of, range};
use crate::Region;
use crate::diff::Change;
use crate::interval::RISK;
use crate::limits::Checked;
use crate::provenance::{Difference, differences};
use crate::repeated_diff::{Clock, RepeatedDiff};
use crate::report::{change, count, duration, percent, plural, time_of, title};

pub(super) struct Table {
    pub(super) headings: &'static [&'static str],
    /// How many of the first columns hold figures.
    pub(super) numeric: usize,
    pub(super) rows: Vec<Vec<String>>,
}

impl Comparison<'_> {
    /// What differed in how the runs were built and launched.
    pub(super) fn differences(&self) -> Vec<String> {
        let describe = |it: Difference| {
            let [before, after] = [it.before, it.after].map(|it| it.unwrap_or("(not set)".to_owned()));
            format!("{}: {before} -> {after}", it.what)
        };
        differences(self.before, self.after).into_iter().flatten().map(describe).collect()
    }

    pub(super) fn opening(&self) -> Vec<String> {
        if self.after.is_simulated() {
            return vec![
                "Both runs were on a simulated device, so only exact figures are compared.".to_owned(),
            ];
        }
        let [before, after] = self.seconds().map(duration);
        let ratio = self.ratio().map_or(String::new(), |ratio| format!(" ({})", change(ratio)));
        let took = format!("took {before} before and {after} after{ratio}");
        let Some(repeated) = &self.repeated else { return vec![format!("The run {took}.")] };
        let [old, new] = [self.before, self.after].map(|run| run.repeats().len());
        let typical = format!("Of {old} and {new} repeats, a typical one {took}.");
        let judged = repeated.whole.interval.map(|it| {
            let confidence =
                format!("With {:.0}% confidence the change is {}.", 100.0 * (1.0 - RISK), range(it));
            let [before, after] = [it.before_s, it.after_s].map(duration);
            let figures = format!("{before} before and {after} after ({})", change(it.change));
            match repeated.clock {
                Clock::Wall => confidence,
                Clock::Work => format!("Its work was {figures}. {confidence}"),
                Clock::Processor => format!("Its processor time was {figures}. {confidence}"),
            }
        });
        [typical].into_iter().chain(judged).collect()
    }

    /// The greatest change comes first.
    pub(super) fn table_of_regions(&self) -> Table {
        let timed = self.changes.iter().enumerate().filter(|_| !self.after.is_simulated());
        let mut shown = Vec::from_iter(timed.map(|(position, it)| (position, self.by_shown_clock(it))));
        shown.retain(|(_, it)| !self.has_nothing_to_show(it));
        shown.sort_by(|(_, a), (_, b)| b.seconds().abs().total_cmp(&a.seconds().abs()));
        Table {
            headings: &[
                "change",
                "interval",
                "by",
                "before",
                "after",
                "calls",
                "directive",
                "place",
                "was at",
            ],
            numeric: 6,
            rows: shown.iter().map(|(position, it)| self.row(*position, it)).collect(),
        }
    }

    fn shows_work(&self) -> bool {
        self.repeated.as_ref().is_some_and(|it| it.clock == Clock::Work)
    }

    fn by_shown_clock(&self, it: &Change) -> Change {
        if !self.shows_work() {
            return *it;
        }
        let [old, new] = self.regions(it);
        // A region that ran did some work, so zero means only that the samples missed it.
        let work = |run, region: Option<&Region>| {
            super::typical(run, Some(region?), Clock::Work).filter(|&seconds| seconds > 0.0)
        };
        Change { before_s: work(self.before, old), after_s: work(self.after, new), ..*it }
    }

    /// Whether the samples missed a region in both runs, and its calls are the same.
    fn has_nothing_to_show(&self, shown: &Change) -> bool {
        let [Some(old), Some(new)] = self.regions(shown) else { return false };
        self.shows_work() && shown.before_s.or(shown.after_s).is_none() && old.calls == new.calls
    }

    fn row(&self, position: usize, it: &Change) -> Vec<String> {
        let time = |region: Option<&Region>, seconds: Option<f64>| {
            region.zip(seconds).map_or("-".to_owned(), |(region, seconds)| time_of(region, seconds))
        };
        let [old, new] = self.regions(it);
        let region = new.or(old).expect("a change has a region");
        let verdict = match (it.ratio(), old, new) {
            (Some(ratio), ..) => change(ratio),
            (_, None, _) => "new".to_owned(),
            (_, _, None) => "gone".to_owned(),
            _ => "-".to_owned(),
        };
        let earlier = new.and(old);
        let calls = match earlier.filter(|old| old.calls != region.calls) {
            Some(old) => format!("{} > {}", count(old.calls), count(region.calls)),
            None => count(region.calls),
        };
        let sign = if it.seconds() < 0.0 { '-' } else { '+' };
        vec![
            verdict,
            self.interval(position).map_or("-".to_owned(), range),
            it.before_s
                .or(it.after_s)
                .map_or("-".to_owned(), |_| format!("{sign}{}", duration(it.seconds().abs()))),
            time(old, it.before_s),
            time(new, it.after_s),
            calls,
            title(region),
            region.place(),
            earlier.map(Region::place).filter(|place| *place != region.place()).unwrap_or_default(),
        ]
    }

    pub(super) fn table_of_limits(&self) -> Table {
        let row = |it: &Checked| {
            let [before, after] = [it.before, it.after].map(|it| it.map_or("not measured".to_owned(), count));
            vec![
                before,
                after,
                change(it.limit.growth),
                it.limit.figure.name().to_owned(),
                name_of(it.region),
            ]
        };
        let rows = self.checked.iter().map(row).collect();
        Table { headings: &["before", "after", "limit", "figure", "of"], numeric: 3, rows }
    }

    /// What a reader must know to trust the figures.
    pub(super) fn notes(&self) -> Vec<String> {
        let legend = match self.shows_work() {
            true => "Times are work: sums over threads, without waits in the runtime or the regions inside.",
            false => "Times are the busiest thread's, without the regions inside.",
        };
        let mut lines = Vec::from_iter((!self.after.is_simulated()).then(|| legend.to_owned()));
        for (name, run) in self.named_runs() {
            lines.extend((!run.is_complete()).then(|| format!("warning: the {name} run is not complete.")));
            lines.extend(
                run.info.warnings.iter().map(|warning| format!("warning: in the {name} run, {warning}")),
            );
            lines.extend(run.regions.iter().any(|it| it.is_estimate).then(|| {
                format!(
                    "note: ~ marks the {name} run's estimates, from --throttle. No threshold applies to them."
                )
            }));
            lines.extend((self.repeated.is_none() && run.has_several_repeats()).then(|| {
                format!(
                    "note: only the {name} run has repeats, so its last is compared as a single run. Record \
                     both with --repeat."
                )
            }));
        }
        lines.extend(self.repeated.iter().flat_map(|repeated| self.notes_on(repeated)));
        lines
    }

    fn notes_on(&self, repeated: &RepeatedDiff) -> Vec<String> {
        let waited = format!(
            "for {} of the time, this or another program on the machine was waiting for a core",
            percent(repeated.queued)
        );
        let busy = repeated.was_busy().then(|| match repeated.clock {
            Clock::Wall => {
                format!("warning: {waited}, so wall times may differ more than the intervals say.")
            }
            _ => format!(
                "note: {waited}, so wall times are not to be trusted. A loss of parallelism may go unseen."
            ),
        });
        let lacks_interval = |(position, it): &(usize, &Change)| {
            it.before_s.is_some() && it.after_s.is_some() && self.interval(*position).is_none()
        };
        let unplaced = self.changes.iter().enumerate().filter(lacks_interval).count();
        let unjudged = (repeated.clock != Clock::Wall && unplaced > 0).then(|| {
            format!(
                "note: there are too few samples to judge {}; `--clock wall` needs none.",
                plural(unplaced, "region")
            )
        });
        let is_undecided = |threshold: f64| {
            repeated.whole.interval.is_some_and(|it| it.least <= threshold && threshold < it.most)
        };
        let undecided = self.threshold.is_some_and(is_undecided).then(|| {
            "note: the whole run may or may not be past the threshold; more repeats narrow its interval."
                .to_owned()
        });
        [busy, unjudged, undecided].into_iter().flatten().collect()
    }
}
