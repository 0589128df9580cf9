//! The time between one region and the next, outside all teams and less the calls of MPI. It needs no
//! samples.

use std::collections::BTreeMap;

use crate::Profile;
use crate::process::Process;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gap {
    /// Indices into the profile's regions. `None` is the start of the program, or its end.
    pub after: Option<usize>,
    pub before: Option<usize>,
    /// Summed over ranks.
    pub count: u64,
    /// In the mean of the ranks.
    pub seconds: f64,
}

impl Gap {
    /// Its two ends, in words.
    pub fn ends(&self, profile: &Profile) -> [String; 2] {
        [(self.after, "the start"), (self.before, "the end")].map(|(region, otherwise)| {
            region.map_or(otherwise.to_owned(), |index| profile.regions[index].place_or_name())
        })
    }
}

#[derive(Default)]
pub(crate) struct Gaps {
    sums: BTreeMap<(Option<usize>, Option<usize>), (u64, f64)>,
}

impl Gaps {
    /// Takes those of the thread that has been through most. `regions` has the region of each name.
    pub(crate) fn add(&mut self, process: &Process, regions: &[usize]) {
        let records = &process.records;
        let mut by_thread: BTreeMap<u32, u64> = BTreeMap::new();
        for gap in &records.gaps {
            let count = by_thread.entry(gap.thread).or_default();
            *count = count.saturating_add(gap.count);
        }
        let Some((&thread, _)) = by_thread.iter().rev().max_by_key(|(_, count)| **count) else { return };
        let gaps = || records.gaps.iter().filter(|gap| gap.thread == thread);
        for gap in gaps() {
            self.add_one(
                gap.after.map(|name| regions[name]),
                Some(regions[gap.before]),
                gap.count,
                gap.seconds,
            );
        }
        let own = || records.tallies.iter().filter(|tally| tally.thread == thread);
        let is_in_region = own().any(|tally| tally.open_for.is_some() && !records.is_mpi(tally.name));
        // Only the first thread's gaps go back to the start of the process.
        if let Some(last) = gaps().max_by_key(|gap| gap.last_end).filter(|_| thread == 0) {
            let known = own().map(|it| it.exclusive).chain(gaps().map(|it| it.seconds)).sum::<f64>();
            let rest = (process.seconds - known).max(0.0);
            self.add_one(Some(regions[last.before]), None, u64::from(!is_in_region), rest);
        }
    }

    fn add_one(&mut self, after: Option<usize>, before: Option<usize>, count: u64, seconds: f64) {
        let sum = self.sums.entry((after, before)).or_default();
        *sum = (sum.0.saturating_add(count), sum.1 + seconds);
    }

    /// `positions` has the final index of each region that is kept.
    pub(crate) fn finish(self, positions: &[Option<usize>], ranks: usize) -> Vec<Gap> {
        let position = |region: Option<usize>| region.and_then(|region| positions[region]);
        let mut gaps: Vec<Gap> = (self.sums.into_iter().filter(|(_, (count, _))| *count > 0))
            .map(|((after, before), (count, seconds))| Gap {
                after: position(after),
                before: position(before),
                count,
                seconds: seconds / ranks as f64,
            })
            .collect();
        gaps.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        gaps
    }
}
