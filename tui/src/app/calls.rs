//! What the call tree has selected and folded. A call is an index into the profile's.

use std::collections::HashSet;

use accinst_profile::Call;

use crate::sample::{Id, Sample};

#[derive(Default)]
pub(crate) struct Calls {
    selection: Option<Id>,
    folded: HashSet<Id>,
}

pub(super) fn parent(calls: &[Call], at: usize) -> Option<usize> {
    calls[..at].iter().rposition(|it| it.depth < calls[at].depth)
}

impl Calls {
    /// One of the selected region's calls: the chosen one, or else the most costly.
    pub(crate) fn selected(&self, sample: &Sample, region: Option<usize>) -> Option<usize> {
        let calls = &sample.profile.calls;
        let own = (0..calls.len()).filter(|&at| Some(calls[at].region) == region);
        let chosen = own.clone().find(|&at| Some(sample.call_ids[at]) == self.selection);
        chosen.or_else(|| own.max_by(|&a, &b| calls[a].inclusive.total_cmp(&calls[b].inclusive)))
    }

    pub(super) fn select(&mut self, sample: &Sample, at: usize) {
        self.selection = Some(sample.call_ids[at]);
    }

    pub(crate) fn is_folded(&self, sample: &Sample, at: usize) -> bool {
        self.folded.contains(&sample.call_ids[at])
    }

    pub(super) fn fold(&mut self, sample: &Sample, at: usize, is_folded: bool) {
        let id = sample.call_ids[at];
        let _ = if is_folded { self.folded.insert(id) } else { self.folded.remove(&id) };
    }

    /// Those that no folded call hides.
    pub(crate) fn visible(&self, sample: &Sample) -> Vec<usize> {
        let calls = &sample.profile.calls;
        let next = |&at: &usize| {
            Some(if self.is_folded(sample, at) { sample.profile.calls_inside(at).end } else { at + 1 })
                .filter(|&it| it < calls.len())
        };
        std::iter::successors((!calls.is_empty()).then_some(0), next).collect()
    }
}
