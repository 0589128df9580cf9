//! Turns the words of a process's file into its [`Records`].

use rustc_hash::FxHashMap;

use super::records::{
    Allocated, Arrivals, Dropped, Edge, Gap, Member, Node, PathCounts, Records, Tally, Teamwork,
};
use super::{HEADER_WORDS, RECORD_WORDS, text};
use crate::events::Counts;
use crate::memory::Usage;
use crate::record::CallAddress;
use crate::roofline::CountedCalls;
use crate::{Counter, CounterKind, Device, Transfers};

/// A time at or below this is running, and lacks the present tick.
const RUNNING: i64 = -1_000_000;

mod kind {
    pub(super) const UNUSED: u32 = 0;
    pub(super) const NAME: u32 = 1;
    pub(super) const NODE: u32 = 2;
    pub(super) const TALLY: u32 = 3;
    pub(super) const MEMBER: u32 = 4;
    pub(super) const CREATOR: u32 = 5;
    pub(super) const PREDECESSOR: u32 = 6;
    pub(super) const STEP: u32 = 7;
    pub(super) const DEVICE: u32 = 8;
    pub(super) const TRANSFERS: u32 = 9;
    pub(super) const COUNTER: u32 = 10;
    pub(super) const METADATA: u32 = 11;
    pub(super) const DROPPED: u32 = 12;
    pub(super) const ARRIVALS: u32 = 14;
    pub(super) const SCHEDULING: u32 = 15;
    pub(super) const TEAMWORK: u32 = 16;
    pub(super) const GAP: u32 = 17;
    pub(super) const DATA_EDGES: u32 = 18;
    pub(super) const EVENTS: u32 = 19;
    pub(super) const MORE_EVENTS: u32 = 20;
    pub(super) const ALLOCATIONS: u32 = 21;
    pub(super) const ALLOCATION_SITE: u32 = 22;
    pub(super) const USAGE: u32 = 23;
    pub(super) const WORK: u32 = 24;
    pub(super) const HEAP_PEAK: u32 = 25;
}

#[derive(Clone, Copy)]
pub(super) struct Clock {
    pub(super) rate: f64,
    pub(super) start: i64,
    /// The tick at which running times are closed.
    pub(super) end: i64,
}

impl Clock {
    pub(super) fn seconds(self, time: u64) -> f64 {
        let ticks = time as i64;
        (if ticks <= RUNNING { ticks.saturating_add(self.end) } else { ticks }).max(0) as f64 / self.rate
    }

    pub(super) fn since(self, tick: u64) -> f64 {
        self.end.saturating_sub(tick as i64).max(0) as f64 / self.rate
    }
}

struct Record<'a> {
    id: u32,
    kind: u32,
    thread: u32,
    name: u32,
    link: u32,
    values: &'a [u64],
}

/// The records, found but not yet understood.
#[derive(Default)]
pub(super) struct Raw<'a> {
    names: Vec<String>,
    name_ids: Vec<u32>,
    digests: Vec<u64>,
    /// For the id of a name or a node, its kind and its index among those of that kind.
    indices: Vec<(u32, u32)>,
    nodes: Vec<Record<'a>>,
    others: Vec<Record<'a>>,
}

impl Raw<'_> {
    pub(super) fn split(words: &[u64]) -> Result<Raw<'_>, &'static str> {
        let mut raw = Raw { indices: vec![(kind::UNUSED, 0); words.len() / RECORD_WORDS], ..Raw::default() };
        let mut at = HEADER_WORDS;
        while let Some(own) = words.get(at..at + RECORD_WORDS) {
            let id = at / RECORD_WORDS;
            let [kind, thread, name, link] = [own[0], own[0] >> 32, own[1], own[1] >> 32].map(|it| it as u32);
            let record = Record { id: id as u32, kind, thread, name, link, values: &own[2..] };
            let text_words = (link as usize).div_ceil(8 * RECORD_WORDS) * RECORD_WORDS;
            at += RECORD_WORDS;
            match kind {
                // A name that is being written has its length already, and no region.
                kind::UNUSED => at += if name == 0 { text_words } else { 0 },
                kind::NAME => {
                    if let Some(words) = words.get(at..at + text_words) {
                        raw.indices[id] = (kind, raw.names.len() as u32);
                        raw.names.push(text(words, link as usize));
                        raw.name_ids.push(id as u32);
                        raw.digests.push(record.values[0]);
                    }
                    at += text_words;
                }
                kind::NODE => {
                    raw.indices[id] = (kind, raw.nodes.len() as u32);
                    raw.nodes.push(record);
                }
                kind::TALLY..=kind::HEAP_PEAK => raw.others.push(record),
                _ => return Err("a record is of no known kind"),
            }
        }
        Ok(raw)
    }

    pub(super) fn last_event(&self) -> i64 {
        let opened = self.others.iter().filter(|it| it.kind == kind::TALLY).map(|it| it.values[3]);
        self.nodes.iter().map(|it| it.values[2]).chain(opened).map(|tick| tick as i64).max().unwrap_or(0)
    }

    fn index(&self, kind: u32, id: u32) -> Option<usize> {
        self.indices.get(id as usize).filter(|it| it.0 == kind).map(|it| it.1 as usize)
    }

    /// A process that `is_growing` may have a record whose name is not there yet.
    pub(super) fn decode(self, clock: Clock, is_growing: bool) -> Result<Records, &'static str> {
        let is_nameless = |it: &Record| it.name != 0 && self.index(kind::NAME, it.name).is_none();
        if !is_growing && self.nodes.iter().chain(&self.others).any(is_nameless) {
            return Err("a record names no region");
        }
        let mut tallies = Tallies::default();
        let call_addresses: Vec<_> = self.names.iter().map(|name| CallAddress::of_timer(name)).collect();
        let nodes = self.decode_nodes(clock, &call_addresses, &mut tallies);
        let mut records = Records { nodes, call_addresses, ..Records::default() };
        for record in &self.others {
            let Some(name) = self.index(kind::NAME, record.name) else { continue };
            let (thread, link, values) = (record.thread, record.link, record.values);
            let time = |at: usize| clock.seconds(values[at]);
            match record.kind {
                kind::TALLY => {
                    let tally = tallies.of(name, thread);
                    tally.inclusive += time(0);
                    tally.range = (values[1] as i64 <= values[2] as i64).then(|| (time(1), time(2)));
                    tally.open_for = (values[0] as i64 <= RUNNING).then(|| clock.since(values[3]));
                    (tally.tasks_created, tally.task_work) = (values[4], time(5));
                }
                kind::MEMBER => records.members.push(Member {
                    name,
                    thread,
                    size: link >> 16,
                    number: link & 0xffff,
                    busy: time(0),
                    lock_wait: time(1),
                    elapsed: time(2),
                    slowest: time(3),
                    idle_inside: time(4),
                    in_mpi: time(5),
                }),
                kind::TEAMWORK => records.teamwork.push(Teamwork {
                    thread,
                    width: link.max(1),
                    busy: time(0),
                    in_mpi: time(1),
                    elapsed: time(2),
                }),
                kind::GAP => records.gaps.push(Gap {
                    thread,
                    after: self.index(kind::NAME, link),
                    before: name,
                    count: values[0],
                    seconds: time(1),
                    last_end: values[2] as i64,
                }),
                kind::EVENTS..=kind::ALLOCATIONS => {
                    let path = |node| PathCounts { node, team: name, counts: counts(record) };
                    records.path_counts.extend(self.index(kind::NODE, link).map(path));
                }
                kind::ALLOCATION_SITE => records.allocation_sites.push(Allocated {
                    callers: self.names[name].lines().filter_map(CallAddress::of_line).collect(),
                    calls: values[0],
                    bytes: values[1],
                }),
                kind::HEAP_PEAK => records.peak_heap_bytes = records.peak_heap_bytes.max(values[0]),
                kind::USAGE => records.usage = usage(values),
                kind::DATA_EDGES => records.data_edges.push((name, thread, time(0))),
                kind::ARRIVALS => records.arrivals.push(Arrivals { name, slowest: time(0), idle: time(1) }),
                kind::SCHEDULING => records
                    .cores
                    .get_or_insert_default()
                    .add_thread(values[0] as f64 / 1e9, values[1] as usize),
                kind::CREATOR | kind::PREDECESSOR => {
                    let is_dependence = record.kind == kind::PREDECESSOR;
                    let edge = |parent| Edge { parent, child: name, is_dependence, count: values[0] };
                    records.edges.extend(self.index(kind::NAME, link).map(edge));
                }
                kind::WORK => records.work.push(CountedCalls::decode(name, thread, link, values)),
                kind::STEP => records.steps.push((name, time(0))),
                kind::COUNTER => {
                    records.counters.extend(counter(&self.names[name], record).map(|it| (thread, it)))
                }
                kind::METADATA => {
                    records.metadata.extend(self.index(kind::NAME, values[0] as u32).map(|it| (name, it)))
                }
                kind::DROPPED => records.dropped.push(Dropped {
                    thread,
                    errno: link as i32,
                    events: values[0],
                    since: values[1] as i64,
                }),
                kind::DEVICE | kind::TRANSFERS => {
                    records.devices.push((name, device(record, clock, is_growing)))
                }
                _ => {}
            }
        }
        records.tallies = tallies.all;
        records.tallies.sort_by_key(|tally| tally.name);
        records.members.sort_by_key(|member| (member.name, member.size, member.number));
        (records.names, records.name_ids, records.digests) = (self.names, self.name_ids, self.digests);
        Ok(records)
    }

    fn decode_nodes(
        &self,
        clock: Clock,
        addresses: &[Option<CallAddress>],
        tallies: &mut Tallies,
    ) -> Vec<Node> {
        let is_mpi =
            |record: &Record| self.index(kind::NAME, record.name).is_some_and(|it| addresses[it].is_some());
        let node = |record: &Record| Node {
            thread: record.thread,
            name: self.index(kind::NAME, record.name),
            parent: self
                .index(kind::NODE, record.link)
                .filter(|_| record.name == 0 || record.link < record.id),
            calls: record.values[0],
            exclusive: clock.seconds(record.values[1]),
            waits: crate::Waits::default(),
            bytes: (is_mpi(record) && record.values[4] == 0).then_some(record.values[3]),
            thread_id: (record.name == 0 && record.values[3] != 0).then_some(record.values[3]),
        };
        let mut nodes: Vec<Node> = self.nodes.iter().map(node).collect();
        let (mut inner_waits, mut in_mpi) = (vec![0.0; nodes.len()], vec![0.0; nodes.len()]);
        let mut outside_regions: FxHashMap<u32, f64> = FxHashMap::default();
        for node in nodes.iter().filter(|node| node.name.is_some()) {
            *outside_regions.entry(node.thread).or_insert(clock.since(clock.start as u64)) -= node.exclusive;
        }
        for (index, record) in self.nodes.iter().enumerate().rev() {
            let Node { name: Some(name), thread, parent, calls, exclusive, .. } = nodes[index] else {
                continue;
            };
            let (untimed, tally) = (record.values[5].min(calls), tallies.of(name, thread));
            // The calls that throttling did not time are in their parent's exclusive time.
            let estimate = exclusive * untimed as f64 / (calls - untimed).max(1) as f64;
            let holder = match parent.map(|parent| &mut nodes[parent]).filter(|it| it.name.is_some()) {
                Some(parent) => &mut parent.exclusive,
                None => outside_regions.entry(thread).or_default(),
            };
            let moved = estimate.min(*holder).max(0.0);
            *holder -= moved;
            nodes[index].exclusive += moved;
            let (barrier_wait, lock_wait, own_mpi) = match is_mpi(record) {
                true => (0.0, 0.0, exclusive),
                false => (clock.seconds(record.values[3]), clock.seconds(record.values[4]), 0.0),
            };
            nodes[index].waits = crate::Waits { barrier: barrier_wait, lock: lock_wait };
            tally.entries = tally.entries.saturating_add(calls);
            tally.untimed = tally.untimed.saturating_add(untimed);
            tally.exclusive += exclusive + moved;
            tally.inclusive += moved;
            tally.barrier_wait += barrier_wait;
            tally.lock_wait += lock_wait;
            tally.inner_wait += inner_waits[index];
            tally.in_mpi += in_mpi[index];
            if let Some(parent) = parent {
                inner_waits[parent] += inner_waits[index] + barrier_wait + lock_wait;
                in_mpi[parent] += in_mpi[index] + own_mpi;
            }
        }
        nodes
    }
}

#[derive(Default)]
struct Tallies {
    all: Vec<Tally>,
    indices: FxHashMap<(u32, u32), u32>,
}

impl Tallies {
    fn of(&mut self, name: usize, thread: u32) -> &mut Tally {
        let index = *self.indices.entry((name as u32, thread)).or_insert(self.all.len() as u32) as usize;
        if index == self.all.len() {
            self.all.push(Tally { name, thread, ..Tally::default() });
        }
        &mut self.all[index]
    }
}

fn counts(record: &Record) -> Counts {
    let values = record.values;
    match record.kind {
        kind::EVENTS => Counts { events: values.to_vec(), ..Counts::default() },
        kind::MORE_EVENTS => {
            Counts { events: [&vec![0; values.len()], values].concat(), ..Counts::default() }
        }
        _ => Counts { allocations: values[0], allocated_bytes: values[1], ..Counts::default() },
    }
}

/// The peak is written last.
fn usage(values: &[u64]) -> Option<Usage> {
    (values[0] > 0).then_some(Usage {
        peak_resident_bytes: values[0],
        is_upper_bound: false,
        minor_faults: values[1],
        major_faults: values[2],
        system_s: values[3] as f64 / 1e6,
        processor_s: None,
    })
}

fn counter(name: &str, record: &Record) -> Option<Counter> {
    let kinds = [CounterKind::Counter, CounterKind::Parameter, CounterKind::Argument, CounterKind::Mark];
    let (kind, samples) = (*kinds.get(record.link as usize)?, record.values[0]);
    let [sum, min, max, sum_of_squares] = [1, 2, 3, 4].map(|at| f64::from_bits(record.values[at]));
    (samples > 0).then(|| Counter { name: name.to_owned(), kind, samples, sum, min, max, sum_of_squares })
}

fn device(record: &Record, clock: Clock, is_growing: bool) -> Device {
    let values = record.values;
    // A time holds only if every operation was timed, or the latest may still be.
    let seconds = (values[1] >= values[0] || (is_growing && values[1] > 0)).then(|| clock.seconds(values[2]));
    if record.kind == kind::DEVICE {
        return Device {
            launches: values[0],
            kernel_s: seconds,
            calls_on_host: values[3],
            is_deferred: values[4] > 0,
            transfers: (values[5] > 0).then_some([Transfers::NONE; 2]),
        };
    }
    let mut transfers = [Transfers::NONE; 2];
    transfers[usize::from(record.link != 0)] =
        Transfers { count: values[0], seconds, bytes: values[3], repeated_bytes: values[4] };
    Device { transfers: Some(transfers), ..Device::NONE }
}
