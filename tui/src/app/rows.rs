//! The order of the region table, and which region is selected.

use std::cmp::Ordering;
use std::sync::Arc;

use accinst_profile::diff::compare;
use accinst_profile::{Profile, Region};

use crate::sample::{Id, Sample, Verdict, bytes_moved};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum SortKey {
    #[default]
    Share,
    Exclusive,
    Inclusive,
    Calls,
    Imbalance,
    Change,
    Running,
    Traffic,
    Needless,
    Directive,
    Place,
}

impl SortKey {
    /// Those of a profile or of a simulated run, the usual one first.
    fn all(is_simulated: bool) -> &'static [SortKey] {
        use SortKey::*;
        match is_simulated {
            true => &[Traffic, Needless, Calls, Directive, Place],
            false => &[Share, Exclusive, Inclusive, Calls, Imbalance, Change, Running, Directive, Place],
        }
    }

    pub(super) fn next(self, is_simulated: bool) -> SortKey {
        let all = SortKey::all(is_simulated);
        all[all.iter().position(|&it| it == self).map_or(0, |at| at + 1) % all.len()]
    }

    fn figure(self, sample: &Sample, index: usize) -> Option<f64> {
        let region = &sample.profile.regions[index];
        match self {
            SortKey::Share => Some(region.times?.busiest_exclusive),
            SortKey::Exclusive => Some(region.times?.exclusive),
            SortKey::Inclusive => Some(region.times?.inclusive),
            SortKey::Calls => Some(region.calls as f64),
            SortKey::Imbalance => region.imbalance,
            SortKey::Running => region.open_for_s,
            SortKey::Traffic => Some(bytes_moved(region).iter().map(|&bytes| bytes as f64).sum()),
            SortKey::Needless => {
                Some(sample.profile.simulated_directive(region)?.both_ways().needless_bytes as f64)
            }
            SortKey::Change => match sample.contrast.as_ref()?.regions[index] {
                Verdict::Changed { ratio, .. } => Some(ratio),
                Verdict::New | Verdict::Unknown => None,
            },
            SortKey::Directive | SortKey::Place => None,
        }
    }

    /// The greatest figure comes first, and names are in the order of the alphabet.
    fn order(self, sample: &Sample, a: usize, b: usize) -> Ordering {
        let (first, second) = (&sample.profile.regions[a], &sample.profile.regions[b]);
        let figure = |index| self.figure(sample, index).unwrap_or(f64::NEG_INFINITY);
        match self {
            SortKey::Directive => first.directive.cmp(&second.directive),
            SortKey::Place => (&first.file, first.line).cmp(&(&second.file, second.line)),
            _ => figure(b).total_cmp(&figure(a)),
        }
    }
}

#[derive(Default)]
pub(crate) struct Rows {
    /// Indices into the profile's regions.
    pub(crate) order: Vec<usize>,
    pub(crate) sort: SortKey,
    pub(crate) is_reversed: bool,
    pub(crate) filter: String,
    /// Until the user chooses a region, the first row is selected.
    selection: Option<Id>,
    /// The region that was selected in an earlier run, until this run reaches it.
    carried: Option<(Arc<Profile>, usize)>,
}

impl Rows {
    /// A profile and a simulated run have different columns.
    pub(super) fn keep_sort_that_suits(&mut self, sample: &Sample) {
        let keys = SortKey::all(sample.profile.is_simulated());
        if !keys.contains(&self.sort) {
            (self.sort, self.is_reversed) = (keys[0], false);
        }
    }

    pub(super) fn arrange(&mut self, sample: &Sample) {
        let (regions, filter) = (&sample.profile.regions, self.filter.to_lowercase());
        let matches = |it: &Region| {
            let text =
                format!("{} {} {}", it.directive, it.function.as_deref().unwrap_or_default(), it.place())
                    .to_lowercase();
            filter.split_whitespace().all(|word| text.contains(word))
        };
        self.order =
            (0..regions.len()).filter(|&index| filter.is_empty() || matches(&regions[index])).collect();
        self.order.sort_by(|&a, &b| self.sort.order(sample, a, b));
        if self.is_reversed {
            self.order.reverse();
        }
        let moved = self.carried.as_ref().and_then(|(before, index)| {
            compare(before, &sample.profile).into_iter().find(|change| change.before == Some(*index))?.after
        });
        moved.into_iter().for_each(|index| self.select(sample, index));
    }

    /// Call it with the last sample of a run, before another run is shown.
    pub(super) fn carry_over(&mut self, last: Option<&Sample>) {
        if let Some((last, index)) = last.and_then(|last| Some((last, self.chosen(last)?))) {
            self.carried = Some((Arc::clone(&last.profile), index));
        }
        self.selection = None;
    }

    pub(super) fn select(&mut self, sample: &Sample, index: usize) {
        (self.selection, self.carried) = (Some(sample.ids[index]), None);
    }

    /// Selects a region that the filter may hide, which ends the filter.
    pub(super) fn reveal(&mut self, sample: &Sample, index: usize) {
        self.select(sample, index);
        if !self.order.contains(&index) {
            self.filter.clear();
            self.arrange(sample);
        }
    }

    fn chosen(&self, sample: &Sample) -> Option<usize> {
        sample.ids.iter().position(|&id| Some(id) == self.selection)
    }

    pub(crate) fn position(&self, sample: &Sample) -> usize {
        let chosen = self.chosen(sample);
        self.order.iter().position(|&index| Some(index) == chosen).unwrap_or(0)
    }

    pub(super) fn selected(&self, sample: &Sample) -> Option<usize> {
        self.order.get(self.position(sample)).copied()
    }
}
