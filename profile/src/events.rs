//! The counts of `--events` and the allocations of `--memory` in each region, and what follows from the events.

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
    for path in &records.path_counts {
        let node = &records.nodes[path.node];
        // A task's node is under no region, so its team is named apart.
        let mut names: Vec<usize> = records.names_around(node).chain(node.name).chain([path.team]).collect();
        names.sort_unstable();
        names.dedup();
        names.into_iter().for_each(|name| add(name, &path.counts));
    }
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

const CACHE_LINE_BYTES: f64 = 64.0;
const LAST_LEVEL_MISSES: Names = &["cache-misses", "PAPI_L3_TCM"];

#[rustfmt::skip]
const FORMULAS: [(&str, &str, Unit, Names, Divisor); 9] = [
    ("instructions_per_cycle", "IPC", Unit::Ratio, &["instructions", "PAPI_TOT_INS"],
        Divisor::Event(&["cycles", "cpu-cycles", "PAPI_TOT_CYC"])),
    ("cache_miss_rate", "cache misses", Unit::Part, LAST_LEVEL_MISSES,
        Divisor::Event(&["cache-references", "PAPI_L3_TCA"])),
    ("l1_miss_rate", "L1 misses", Unit::Part, &["L1-dcache-load-misses", "PAPI_L1_DCM"],
        Divisor::Event(&["L1-dcache-loads", "PAPI_L1_DCA"])),
    ("l2_miss_rate", "L2 misses", Unit::Part, &["PAPI_L2_DCM"], Divisor::Event(&["PAPI_L2_DCA"])),
    ("llc_load_miss_rate", "LLC load misses", Unit::Part, &["LLC-load-misses"], Divisor::Event(&["LLC-loads"])),
    ("tlb_miss_rate", "TLB misses", Unit::Part, &["dTLB-load-misses"], Divisor::Event(&["dTLB-loads"])),
    ("branch_miss_rate", "branch misses", Unit::Part, &["branch-misses", "PAPI_BR_MSP"],
        Divisor::Event(&["branches", "branch-instructions", "PAPI_BR_INS"])),
    ("bytes_per_s", "~bandwidth", Unit::BytesPerSecond, LAST_LEVEL_MISSES, Divisor::Seconds(CACHE_LINE_BYTES)),
    ("flops_per_s", "flop rate", Unit::OperationsPerSecond, &["PAPI_FP_OPS", "PAPI_DP_OPS", "PAPI_SP_OPS"],
        Divisor::Seconds(1.0)),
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
    let derived = FORMULAS.iter().filter_map(|(key, heading, unit, names, divisor)| {
        let divisor = match divisor {
            Divisor::Event(names) => count(names)?,
            Divisor::Seconds(units) => seconds / units,
        };
        Some(Derived { key, heading, unit: *unit, value: count(names)? / divisor })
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
