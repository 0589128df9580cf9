//! How much memory the run took, and with `--memory` where it was allocated.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::RunInfo;
use crate::merge::nearby;
use crate::mpi::address_for_people;
use crate::process::Process;
use crate::samples::Places;

/// What the kernel says of one process, or of several together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// Of the process that had most.
    pub peak_resident_bytes: u64,
    /// Whether the true peak may be lower, because the kernel's figure may be that of accview itself.
    pub is_upper_bound: bool,
    /// Those that needed no disk, and those that did.
    pub minor_faults: u64,
    pub major_faults: u64,
    /// Its processor time in the kernel.
    pub system_s: f64,
    /// All its processor time. It is known only for the command as a whole.
    #[serde(default)]
    pub processor_s: Option<f64>,
}

impl Usage {
    pub fn faults(&self) -> u64 {
        self.minor_faults.saturating_add(self.major_faults)
    }

    fn plus(self, other: Usage) -> Usage {
        Usage {
            peak_resident_bytes: self.peak_resident_bytes.max(other.peak_resident_bytes),
            is_upper_bound: false,
            minor_faults: self.minor_faults.saturating_add(other.minor_faults),
            major_faults: self.major_faults.saturating_add(other.major_faults),
            system_s: self.system_s + other.system_s,
            processor_s: None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory {
    /// `None` until the program has ended.
    pub usage: Option<Usage>,
    pub ranks: Vec<RankMemory>,
    /// How many have a file.
    pub(crate) processes: usize,
    /// The most bytes first.
    pub sites: Vec<AllocationSite>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RankMemory {
    pub number: u64,
    /// `None` for one that was killed.
    pub usage: Option<Usage>,
    /// The most that any of its processes had allocated at once.
    pub peak_heap_bytes: Option<u64>,
}

/// Figures are sums over threads and ranks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AllocationSite {
    pub file: Option<String>,
    pub line: Option<u64>,
    pub function: Option<String>,
    /// For people. It is an address in code that has no debug information.
    pub place: String,
    pub calls: u64,
    pub bytes: u64,
}

impl Memory {
    /// Of the rank that has most.
    pub fn peak_heap_bytes(&self) -> Option<u64> {
        self.ranks.iter().filter_map(|rank| rank.peak_heap_bytes).max()
    }
}

#[derive(Default)]
pub(crate) struct MemorySums {
    ranks: BTreeMap<u64, RankMemory>,
    processes: usize,
    lacks_usage: bool,
    has_ranks: bool,
    /// By their places.
    sites: FxHashMap<String, AllocationSite>,
}

impl MemorySums {
    pub(crate) fn add(&mut self, process: &Process, places: &Places, info: &RunInfo) {
        let (records, number) = (&process.records, process.rank.unwrap_or(0));
        let rank = self.ranks.entry(number).or_insert(RankMemory { number, ..RankMemory::default() });
        rank.usage = rank.usage.into_iter().chain(records.usage).reduce(Usage::plus);
        rank.peak_heap_bytes = rank.peak_heap_bytes.max(Some(records.peak_heap_bytes).filter(|&it| it > 0));
        self.processes += 1;
        self.has_ranks |= process.rank.is_some();
        self.lacks_usage |= records.usage.is_none();
        for allocated in &records.allocation_sites {
            let Some(first) = allocated.callers.first() else { continue };
            let known = || allocated.callers.iter().filter_map(|address| places.get(address));
            let place = known().find(|place| place.line.is_some()).or(places.get(first));
            let line = place.and_then(|place| place.line.as_ref());
            let for_people = line.map_or_else(
                || address_for_people(first),
                |(file, line)| format!("{}:{line}", nearby(info, file)),
            );
            let site = self.sites.entry(for_people).or_insert_with_key(|for_people| AllocationSite {
                file: line.map(|(file, _)| info.shorten(file).to_owned()),
                line: line.map(|(_, line)| *line),
                function: place.and_then(|place| place.function.clone()),
                place: for_people.clone(),
                ..AllocationSite::default()
            });
            site.calls = site.calls.saturating_add(allocated.calls);
            site.bytes = site.bytes.saturating_add(allocated.bytes);
        }
    }

    pub(crate) fn finish(self, info: &RunInfo) -> Memory {
        let ranks: Vec<RankMemory> = self.ranks.into_values().collect();
        let of_processes =
            ranks.iter().filter_map(|rank| rank.usage).reduce(Usage::plus).filter(|_| !self.lacks_usage);
        // What accview knows holds a script's every step. But it holds a launcher too, and lacks other hosts.
        let is_most_of_it =
            |own: &Usage| info.usage.is_none_or(|all| all.is_upper_bound && own.faults() >= all.faults() / 2);
        let usage = of_processes.filter(|own| self.has_ranks || is_most_of_it(own)).or(info.usage);
        let mut sites: Vec<AllocationSite> = self.sites.into_values().collect();
        sites.sort_by(|a, b| b.bytes.cmp(&a.bytes).then_with(|| a.place.cmp(&b.place)));
        Memory { usage, ranks, processes: self.processes, sites }
    }
}
