//! The table of metrics. To add one, give it a row in [`all`].

use super::teams::{OwnTimes, own_times};
use crate::events::Counts;
use crate::process::{Node, PathCounts, Process};
use crate::{Device, Profile};

/// Every metric is exclusive: a call path's value leaves out those of the paths inside it.
pub(super) struct Metric {
    /// What scripts know it by. `time` and `visits` are Score-P's names, which other tools look for.
    pub(super) name: String,
    pub(super) title: String,
    pub(super) unit: Unit,
    pub(super) description: String,
    /// Its values in one process. Those that land on the same call path and thread are summed.
    pub(super) values: Box<dyn Fn(&Process) -> Amounts>,
}

type Amounts = Vec<(Owner, f64)>;

/// What a value was measured for.
#[derive(Clone, Copy)]
pub(super) enum Owner {
    /// The code outside all regions, on the first thread.
    Program,
    /// One call path on one thread, as an index into the process's nodes.
    Node(usize),
    /// A region over all its call paths, among which the value is divided by their calls. With no thread,
    /// each part goes to the thread that made those calls.
    Region { name: usize, thread: Option<u32> },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unit {
    Seconds,
    Occurrences,
    Bytes,
}

pub(super) fn all(profile: &Profile) -> Vec<Metric> {
    use Unit::{Bytes, Occurrences, Seconds};
    let mut metrics = vec![
        metric("visits", "Visits", Occurrences, "How often a thread reached the region", visits),
        metric("time", "Time", Seconds, "The time of each thread, with its waits", time),
        metric("barrier_wait", "Barrier waits", Seconds, "Waits at barriers, and for tasks", |process| {
            [of_nodes(process, |it| it.waits.barrier), of_teams(process, |it| it.waits.barrier)].concat()
        }),
        metric("lock_wait", "Lock waits", Seconds, "Waits for critical, ordered and locks", |process| {
            [of_nodes(process, |it| it.waits.lock), of_teams(process, |it| it.waits.lock)].concat()
        }),
        metric("mpi_time", "MPI time", Seconds, "The time in calls of MPI", |process| {
            let is_mpi = |node: &Node| node.name.is_some_and(|name| process.records.is_mpi(name));
            of_nodes(process, |node| if is_mpi(node) { node.exclusive } else { 0.0 })
        }),
        metric("mpi_bytes", "MPI bytes", Bytes, "What calls of MPI sent and received", |process| {
            of_nodes(process, |node| node.bytes.unwrap_or(0) as f64)
        }),
        metric("kernel_time", "Kernel time", Seconds, "How long kernels ran on a device", |process| {
            of_devices(process, |device| device.kernel_s)
        }),
        metric("bytes_to_device", "Bytes to device", Bytes, "What was copied to a device", |process| {
            of_devices(process, |device| Some(device.transfers?[0].bytes as f64))
        }),
        metric("bytes_from_device", "Bytes from device", Bytes, "What was copied back", |process| {
            of_devices(process, |device| Some(device.transfers?[1].bytes as f64))
        }),
        metric("allocated_bytes", "Allocated bytes", Bytes, "What was asked of the allocator", |process| {
            of_paths(process, |counts| counts.allocated_bytes)
        }),
    ];
    let how = if profile.events_were_scaled { "An event's count, scaled up" } else { "An event's count" };
    for (at, event) in profile.info.events.iter().enumerate().filter(|_| !profile.events_failed) {
        let count = move |counts: &Counts| counts.events.get(at).copied().unwrap_or(0);
        metrics.push(metric(event, event, Occurrences, how, move |process| of_paths(process, count)));
    }
    metrics
}

fn of_paths(process: &Process, value: impl Fn(&Counts) -> u64) -> Amounts {
    let amount = |path: &PathCounts| {
        // A worker has no node of its own for its parallel region.
        let owner = match &process.records.nodes[path.node] {
            Node { name: None, thread, .. } => Owner::Region { name: path.team, thread: Some(*thread) },
            _ => Owner::Node(path.node),
        };
        (owner, value(&path.counts) as f64)
    };
    process.records.path_counts.iter().map(amount).collect()
}

fn metric(
    name: &str,
    title: &str,
    unit: Unit,
    description: &str,
    values: impl Fn(&Process) -> Amounts + 'static,
) -> Metric {
    let [name, title, description] = [name, title, description].map(str::to_owned);
    Metric { name, title, unit, description, values: Box::new(values) }
}

fn visits(process: &Process) -> Amounts {
    [vec![(Owner::Program, 1.0)], of_nodes(process, |node| node.calls as f64)].concat()
}

fn time(process: &Process) -> Amounts {
    let first = super::threads_of(process)[0];
    let in_regions = process.records.nodes.iter().filter(|node| node.thread == first && node.name.is_some());
    let outside = process.seconds - in_regions.map(|node| node.exclusive).sum::<f64>();
    let of_workers = of_teams(process, |own| own.untimed_s);
    [vec![(Owner::Program, outside)], of_nodes(process, |node| node.exclusive), of_workers].concat()
}

fn of_nodes(process: &Process, value: impl Fn(&Node) -> f64) -> Amounts {
    let named = process.records.nodes.iter().enumerate().filter(|(_, node)| node.name.is_some());
    named.map(|(index, node)| (Owner::Node(index), value(node))).collect()
}

fn of_teams(process: &Process, value: fn(&OwnTimes) -> f64) -> Amounts {
    let owner = |own: &OwnTimes| Owner::Region { name: own.name, thread: Some(own.thread) };
    own_times(&process.records).iter().map(|own| (owner(own), value(own))).collect()
}

fn of_devices(process: &Process, value: fn(&Device) -> Option<f64>) -> Amounts {
    let devices = process.records.devices.iter();
    devices.filter_map(|(name, it)| Some((Owner::Region { name: *name, thread: None }, value(it)?))).collect()
}

impl Unit {
    pub(super) fn is_whole(self) -> bool {
        self != Unit::Seconds
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Unit::Seconds => "sec",
            Unit::Occurrences => "occ",
            Unit::Bytes => "bytes",
        }
    }

    pub(super) fn data_type(self) -> &'static str {
        if self.is_whole() { "UINT64" } else { "DOUBLE" }
    }

    pub(super) fn encode(self, value: f64) -> [u8; 8] {
        if self.is_whole() { (value as u64).to_le_bytes() } else { value.to_le_bytes() }
    }
}
