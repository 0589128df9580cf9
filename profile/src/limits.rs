//! Holds the exact figures of two runs against the most that they may grow by.

use std::str::FromStr;

use crate::diff::Change;
use crate::exact::{Counts, ExactFigure};
use crate::repeated_diff::Subject;
use crate::{Profile, Region};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    pub(crate) figure: ExactFigure,
    /// As a part of the earlier figure.
    pub(crate) growth: f64,
}

impl FromStr for Limit {
    type Err = String;

    /// From `calls`, which allows no growth, or from `calls=10` or `calls=10%`.
    fn from_str(text: &str) -> Result<Limit, String> {
        let (name, percent) = text.split_once('=').unwrap_or((text, "0"));
        let Some(figure) = ExactFigure::ALL.into_iter().find(|figure| figure.name() == name) else {
            return Err(format!(
                "choose a figure from {}",
                ExactFigure::ALL.map(ExactFigure::name).join(", ")
            ));
        };
        match percent.trim_end_matches('%').parse::<f64>() {
            Ok(percent) if percent.is_finite() && percent >= 0.0 => {
                Ok(Limit { figure, growth: percent / 100.0 })
            }
            _ => Err(format!("write a percentage after the figure, as in {name}=10%")),
        }
    }
}

/// One figure of the whole run, or of a region that both runs have.
pub(crate) struct Checked<'a> {
    pub(crate) limit: Limit,
    /// In the later run.
    pub(crate) region: Option<&'a Region>,
    /// Where repeats disagree, these are the greatest before and the least after. `None` was not measured.
    pub(crate) before: Option<u64>,
    pub(crate) after: Option<u64>,
}

impl Checked<'_> {
    /// A gate never passes on a figure that it could not see.
    pub(crate) fn fails(&self) -> bool {
        let has_grown = |(before, after): (u64, u64)| {
            after > before && (after - before) as f64 / before as f64 > self.limit.growth
        };
        self.before.zip(self.after).is_none_or(has_grown)
    }
}

impl Limit {
    /// The whole run, and then each region that is past the limit.
    pub(crate) fn check<'a>(self, [before, after]: [&'a Profile; 2], changes: &[Change]) -> Vec<Checked<'a>> {
        let check = |old: Option<&Region>, new: Option<&'a Region>| Checked {
            limit: self,
            region: new,
            before: self.counts(Subject { run: before, region: old }).and_then(|it| it.into_iter().max()),
            after: self.counts(Subject { run: after, region: new }).and_then(|it| it.into_iter().min()),
        };
        let in_region =
            |it: &Change| Some(check(Some(&before.regions[it.before?]), Some(&after.regions[it.after?])));
        let is_measured = |it: &Checked| it.before.is_some() && it.after.is_some();
        let regions = changes.iter().filter_map(in_region).filter(|it| is_measured(it) && it.fails());
        [check(None, None)].into_iter().chain(regions).collect()
    }

    /// One for each repeat, or the one of a single run.
    fn counts(self, subject: Subject) -> Option<Vec<u64>> {
        if subject.run.repeats().is_empty() {
            let counts = subject.region.map_or_else(|| Counts::of_run(subject.run), Counts::of_region);
            return Some(vec![counts.get(self.figure)?]);
        }
        let count = |repeat| subject.figures(repeat).map_or(Some(0), |it| it.counts.get(self.figure));
        subject.run.repeats().iter().map(count).collect()
    }
}
