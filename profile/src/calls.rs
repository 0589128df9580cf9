//! Merges the call trees of all threads into one.

use rustc_hash::FxHashMap;

use crate::Profile;
use crate::process::Records;

/// One call path. Its times are those of the thread that has the most, so they compare with the run's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Call {
    /// An index into the profile's regions.
    pub region: usize,
    /// How many calls it is inside.
    pub depth: usize,
    pub calls: u64,
    pub inclusive: f64,
    pub exclusive: f64,
    /// The same as sums over the threads.
    pub(crate) inclusive_sum: f64,
    pub(crate) exclusive_sum: f64,
    pub(crate) threads: usize,
}

impl Profile {
    /// The indices of the calls inside one, at any depth.
    pub fn calls_inside(&self, at: usize) -> std::ops::Range<usize> {
        let inside = self.calls[at + 1..].iter().take_while(|it| it.depth > self.calls[at].depth);
        at + 1..at + 1 + inside.count()
    }
}

const ROOT: usize = usize::MAX;

#[derive(Default)]
pub(crate) struct Tree {
    calls: Vec<Call>,
    /// By the parent's index and the region.
    indices: FxHashMap<(usize, usize), usize>,
}

impl Tree {
    /// `regions` has the region of each of the process's names.
    pub(crate) fn add(&mut self, records: &Records, regions: &[usize]) {
        let nodes = &records.nodes;
        let inclusive = records.inclusive_times();
        let mut merged: Vec<Option<usize>> = vec![None; nodes.len()];
        // A worker's root may come before the node that it hangs from, which the second pass then has.
        for _ in 0..2 {
            for (index, node) in nodes.iter().enumerate() {
                let parent = node.parent.map_or(Some(ROOT), |parent| merged[parent]);
                let Some(parent) = parent.filter(|_| merged[index].is_none()) else { continue };
                let name = node.name.filter(|&name| !records.is_mpi(name));
                merged[index] = Some(name.map_or(parent, |name| {
                    let at = *self.indices.entry((parent, regions[name])).or_insert(self.calls.len());
                    if at == self.calls.len() {
                        self.calls.push(Call::default());
                    }
                    let call = &mut self.calls[at];
                    call.calls = call.calls.saturating_add(node.calls);
                    call.inclusive = call.inclusive.max(inclusive[index]);
                    call.exclusive = call.exclusive.max(node.exclusive);
                    call.inclusive_sum += inclusive[index];
                    call.exclusive_sum += node.exclusive;
                    call.threads += usize::from(node.calls > 0 || node.exclusive > 0.0);
                    at
                }));
            }
        }
    }

    /// `positions` has the final index of each region that is kept.
    pub(crate) fn finish(self, positions: &[Option<usize>]) -> Vec<Call> {
        let mut children: FxHashMap<usize, Vec<(usize, usize)>> = FxHashMap::default();
        for (&(parent, region), &index) in &self.indices {
            children.entry(parent).or_default().extend(positions[region].map(|region| (index, region)));
        }
        let (mut ordered, mut pending) = (Vec::new(), vec![(ROOT, 0, 0)]);
        while let Some((index, region, depth)) = pending.pop() {
            ordered.extend(self.calls.get(index).map(|call| Call { region, depth: depth - 1, ..*call }));
            let mut inside = children.remove(&index).unwrap_or_default();
            inside.sort_by(|a, b| {
                self.calls[a.0].inclusive.total_cmp(&self.calls[b.0].inclusive).then(b.1.cmp(&a.1))
            });
            pending.extend(inside.into_iter().map(|(index, region)| (index, region, depth + 1)));
        }
        ordered
    }
}
