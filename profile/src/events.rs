//! The counts of `--events` and the allocations of `--memory` in each region, and what follows from the
//! events.

use rustc_hash::FxHashMap;

use crate::process::Records;
use crate::{Profile, Region};

/// The most events that a run can count.
pub const MOST_EVENTS: usize = 12;

/// Each holds what ran inside the region too, on all threads of its team and on all ranks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Counts {
    /// In the order of the run's events. It is empty for a region that has counted none.
    pub events: Vec<u64>,
    pub allocations: u64,
    pub allocated_bytes: u64,
}

impl Counts {
    pub(crate) fn add(&mut self, other: &Counts) {
        self.events.resize(self.events.len().max(other.events.len()), 0);
        self.events.iter_mut().zip(&other.events).for_each(|(sum, own)| *sum = sum.saturating_add(*own));
        self.allocations = self.allocations.saturating_add(other.allocations);
        self.allocated_bytes = self.allocated_bytes.saturating_add(other.allocated_bytes);
    }
}

/// Gives what each call path has counted to every region that it is in, by that one's name.
pub(crate) fn charge(records: &Records, mut add: impl FnMut(usize, &Counts)) {
    let mut around_teams: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
    for path in &records.path_counts {
        let node = &records.nodes[path.node];
        // A task's node is under no region, and nor is that of a worker in a nested team.
        let around_team = around_teams.entry(path.team).or_insert_with(|| always_around(records, path.team));
        let own = records.names_around(node).chain(node.name);
        let mut names: Vec<usize> = own.chain([path.team]).chain(around_team.iter().copied()).collect();
        names.sort_unstable();
        names.dedup();
        names.into_iter().for_each(|name| add(name, &path.counts));
    }
}

/// The regions that every call of one was inside.
fn always_around(records: &Records, name: usize) -> Vec<usize> {
    let nodes = records.nodes.iter().filter(|node| node.name == Some(name));
    let paths = nodes.map(|node| records.names_around(node).collect::<Vec<usize>>());
    paths
        .reduce(|common, path| common.into_iter().filter(|name| path.contains(name)).collect())
        .unwrap_or_default()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    Ratio,
    /// From 0 to 1.
    Part,
    BytesPerSecond,
    OperationsPerSecond,
}

/// A figure that follows from one or two events.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Derived {
    pub key: &'static str,
    pub heading: &'static str,
    pub unit: Unit,
    pub value: f64,
}

/// The names of one event, for the kernel and for PAPI.
type Names = &'static [&'static str];

enum Divisor {
    Event(Names),
    /// The region's time, over so many units for each event.
    Seconds(f64),
}

struct Formula {
    key: &'static str,
    heading: &'static str,
    unit: Unit,
    event: Names,
    divisor: Divisor,
}

const fn miss_rate(key: &'static str, heading: &'static str, misses: Names, accesses: Names) -> Formula {
    Formula { key, heading, unit: Unit::Part, event: misses, divisor: Divisor::Event(accesses) }
}

const CACHE_LINE_BYTES: f64 = 64.0;
const LAST_LEVEL_MISSES: Names = &["cache-misses", "PAPI_L3_TCM"];

const FORMULAS: [Formula; 9] = [
    Formula {
        key: "instructions_per_cycle",
        heading: "IPC",
        unit: Unit::Ratio,
        event: &["instructions", "PAPI_TOT_INS"],
        divisor: Divisor::Event(&["cycles", "cpu-cycles", "PAPI_TOT_CYC"]),
    },
    miss_rate("cache_miss_rate", "cache misses", LAST_LEVEL_MISSES, &["cache-references", "PAPI_L3_TCA"]),
    miss_rate(
        "l1_miss_rate",
        "L1 misses",
        &["L1-dcache-load-misses", "PAPI_L1_DCM"],
        &["L1-dcache-loads", "PAPI_L1_DCA"],
    ),
    miss_rate("l2_miss_rate", "L2 misses", &["PAPI_L2_DCM"], &["PAPI_L2_DCA"]),
    miss_rate("llc_load_miss_rate", "LLC load misses", &["LLC-load-misses"], &["LLC-loads"]),
    miss_rate("tlb_miss_rate", "TLB misses", &["dTLB-load-misses"], &["dTLB-loads"]),
    miss_rate(
        "branch_miss_rate",
        "branch misses",
        &["branch-misses", "PAPI_BR_MSP"],
        &["branches", "branch-instructions", "PAPI_BR_INS"],
    ),
    Formula {
        key: "bytes_per_s",
        heading: "~bandwidth",
        unit: Unit::BytesPerSecond,
        event: LAST_LEVEL_MISSES,
        divisor: Divisor::Seconds(CACHE_LINE_BYTES),
    },
    Formula {
        key: "flops_per_s",
        heading: "flop rate",
        unit: Unit::OperationsPerSecond,
        event: &["PAPI_FP_OPS", "PAPI_DP_OPS", "PAPI_SP_OPS"],
        divisor: Divisor::Seconds(1.0),
    },
];

impl Profile {
    /// Each event's name and count, unless some thread could not count them.
    #[doc(hidden)]
    pub fn events_of(&self, region: &Region) -> Option<Vec<(&str, u64)>> {
        let counts = region.counts.events.iter().copied().chain(std::iter::repeat(0));
        let is_known = !self.info.events.is_empty() && !self.events_failed && region.times.is_some();
        is_known.then(|| self.info.events.iter().map(String::as_str).zip(counts).collect())
    }

    #[doc(hidden)]
    pub fn derived_from_events(&self, region: &Region) -> Vec<Derived> {
        let seconds = region.times.map_or(0.0, |times| times.inclusive) / region.threads.max(1) as f64;
        derive(&self.events_of(region).unwrap_or_default(), seconds)
    }
}

/// `seconds` is how long the events took on all threads side by side.
fn derive(events: &[(&str, u64)], seconds: f64) -> Vec<Derived> {
    let count =
        |names: Names| events.iter().find(|(name, _)| names.contains(name)).map(|(_, count)| *count as f64);
    let derived = FORMULAS.iter().filter_map(|Formula { key, heading, unit, event, divisor }| {
        let divisor = match divisor {
            Divisor::Event(names) => count(names)?,
            Divisor::Seconds(units) => seconds / units,
        };
        Some(Derived { key, heading, unit: *unit, value: count(event)? / divisor })
    });
    derived.filter(|it| it.value.is_finite()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_figure_is_derived_only_where_its_events_were_counted() {
        let events = [
            ("instructions", 300),
            ("PAPI_TOT_CYC", 200),
            ("cache-misses", 10),
            ("branches", 0),
            ("branch-misses", 0),
        ];
        let derived: Vec<_> = derive(&events, 2.0).iter().map(|it| (it.key, it.value)).collect();
        assert_eq!(derived, [("instructions_per_cycle", 1.5), ("bytes_per_s", 320.0)]);
    }
}
