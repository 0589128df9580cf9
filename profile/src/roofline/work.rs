//! What a loop has done by its source and its trip counts, from the collector's records.

use crate::process::{Records, Tally};

/// The flags of a record, as `enum accinst_work_flag` has them.
const OMITS_BYTES: u32 = 2;
const OMITS_OPERATIONS: u32 = 4;

/// Sums over calls, threads and processes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Work {
    pub(crate) bytes: f64,
    pub(crate) operations: f64,
    /// For each call, the size of its data times the bytes that it moves.
    pub(crate) weighted_data: f64,
    /// The time of the teams that did it, one after another.
    pub(crate) seconds: f64,
    pub(crate) omits_bytes: bool,
    pub(crate) omits_operations: bool,
}

/// The calls of one loop that one thread has counted, which for a team is the first.
pub(crate) struct CountedCalls {
    name: usize,
    thread: u32,
    calls: u64,
    work: Work,
}

impl CountedCalls {
    pub(crate) fn decode(name: usize, thread: u32, flags: u32, values: &[u64]) -> CountedCalls {
        let [bytes, operations, weighted_data] = [1, 2, 3].map(|at| f64::from_bits(values[at]));
        let (omits_bytes, omits_operations) = (flags & OMITS_BYTES != 0, flags & OMITS_OPERATIONS != 0);
        let work = Work { bytes, operations, weighted_data, seconds: 0.0, omits_bytes, omits_operations };
        CountedCalls { name, thread, calls: values[0], work }
    }
}

impl Work {
    /// Adds one process's part to `sum`. `tallies` are those of one region.
    pub(crate) fn add_process(sum: &mut Option<Work>, records: &Records, tallies: &[Tally]) {
        let (mut own, mut calls) = (Work::default(), 0u64);
        let counted = || records.work.iter().filter(|it| it.name == tallies[0].name);
        for it in counted() {
            own.add(&it.work);
            calls = calls.saturating_add(it.calls);
        }
        if calls == 0 {
            return;
        }
        let counters = || tallies.iter().filter(|tally| counted().any(|it| it.thread == tally.thread));
        // After `nowait`, the first thread may have left the loop long before the others.
        let slowest = tallies.iter().map(|tally| tally.inclusive).fold(0.0, f64::max);
        own.seconds = slowest.max(counters().map(|tally| tally.inclusive).sum());
        // A call in which one loop of the nest is empty is not counted, though the others may do work.
        if counters().map(|tally| tally.entries).fold(0, u64::saturating_add) > calls {
            (own.omits_bytes, own.omits_operations) = (true, true);
        }
        sum.get_or_insert_default().add(&own);
    }

    fn add(&mut self, other: &Work) {
        self.bytes += other.bytes;
        self.operations += other.operations;
        self.weighted_data += other.weighted_data;
        self.seconds += other.seconds;
        self.omits_bytes |= other.omits_bytes;
        self.omits_operations |= other.omits_operations;
    }
}
