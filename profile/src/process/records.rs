//! The records of one process, with times in seconds. A `name` is an index into [`Records::names`].

use crate::events::Counts;
use crate::memory::Usage;
use crate::record::CallAddress;
use crate::roofline::CountedCalls;
use crate::{Cores, Counter, Device};

/// In place of a digest, for a timer that was compiled from different texts of its file.
pub(crate) const SEVERAL_TEXTS: u64 = 1;

#[derive(Default)]
pub(crate) struct Records {
    pub(crate) names: Vec<String>,
    /// In the order in which each thread made them, so a parent on the same thread comes first.
    pub(crate) nodes: Vec<Node>,
    /// Sorted by name.
    pub(crate) tallies: Vec<Tally>,
    /// Sorted by name and team size.
    pub(crate) members: Vec<Member>,
    pub(crate) edges: Vec<Edge>,
    pub(crate) steps: Vec<(usize, f64)>,
    pub(crate) devices: Vec<(usize, Device)>,
    /// By thread.
    pub(crate) counters: Vec<(u32, Counter)>,
    pub(crate) metadata: Vec<(usize, usize)>,
    pub(crate) dropped: Vec<Dropped>,
    /// The id of each name's record, by which a trace knows it.
    pub(crate) name_ids: Vec<u32>,
    /// For each name, the digest of the text that its timer was compiled from, or 0.
    pub(crate) digests: Vec<u64>,
    pub(crate) arrivals: Vec<Arrivals>,
    pub(crate) work: Vec<CountedCalls>,
    /// For the threads of all teams together.
    pub(crate) cores: Option<Cores>,
    /// For each name, where it is called from if it is a call of MPI.
    pub(crate) call_addresses: Vec<Option<CallAddress>>,
    pub(crate) teamwork: Vec<Teamwork>,
    pub(crate) gaps: Vec<Gap>,
    /// A name, a thread, and the time that this data region spent on its data as it began and ended.
    pub(crate) data_edges: Vec<(usize, u32, f64)>,
    pub(crate) path_counts: Vec<PathCounts>,
    pub(crate) allocation_sites: Vec<Allocated>,
    pub(crate) peak_heap_bytes: u64,
    pub(crate) usage: Option<Usage>,
}

impl Records {
    pub(crate) fn is_mpi(&self, name: usize) -> bool {
        self.call_addresses[name].is_some()
    }

    /// The names of the nodes around one, the innermost first. A worker's are those around its team.
    pub(crate) fn names_around(&self, node: &Node) -> impl Iterator<Item = usize> {
        let above = std::iter::successors(node.parent, |&index| self.nodes[index].parent);
        // The links of a damaged file may form a circle.
        above.take(self.nodes.len()).filter_map(|index| self.nodes[index].name)
    }

    /// For each node, its time with that of the nodes under it on its thread.
    pub(crate) fn inclusive_times(&self) -> Vec<f64> {
        let mut inclusive: Vec<f64> = self.nodes.iter().map(|node| node.exclusive).collect();
        for (index, node) in self.nodes.iter().enumerate().rev().filter(|(_, node)| node.name.is_some()) {
            node.parent.into_iter().for_each(|parent| inclusive[parent] += inclusive[index]);
        }
        inclusive
    }
}

/// The end of a thread's trace, which there was no room for.
pub(crate) struct Dropped {
    pub(crate) thread: u32,
    pub(crate) errno: i32,
    pub(crate) events: u64,
    /// A tick.
    pub(crate) since: i64,
}

/// What was counted while one node was its thread's innermost.
pub(crate) struct PathCounts {
    pub(crate) node: usize,
    /// The name of the thread's team, or outside all teams the node's own.
    pub(crate) team: usize,
    pub(crate) counts: Counts,
}

/// What one thread has allocated from one place.
pub(crate) struct Allocated {
    /// The innermost first.
    pub(crate) callers: Vec<CallAddress>,
    pub(crate) calls: u64,
    pub(crate) bytes: u64,
}

/// One thread in all teams of one width, which is a team's size times those of the teams around it.
pub(crate) struct Teamwork {
    pub(crate) thread: u32,
    pub(crate) width: u32,
    pub(crate) busy: f64,
    pub(crate) in_mpi: f64,
    /// Of the teams that it opened outside all others.
    pub(crate) elapsed: f64,
}

/// A thread's time between two regions that are outside all others, less that in MPI.
pub(crate) struct Gap {
    pub(crate) thread: u32,
    /// `None` for the start of the process.
    pub(crate) after: Option<usize>,
    pub(crate) before: usize,
    pub(crate) count: u64,
    pub(crate) seconds: f64,
    /// A tick.
    pub(crate) last_end: i64,
}

/// One call path on one thread.
pub(crate) struct Node {
    pub(crate) thread: u32,
    /// A root has none.
    pub(crate) name: Option<usize>,
    /// A root has one if its thread works in the team of that node.
    pub(crate) parent: Option<usize>,
    pub(crate) calls: u64,
    pub(crate) exclusive: f64,
    /// The part of that which it spent waiting. A parallel region's own waits are with its [`Member`]s.
    pub(crate) waits: crate::Waits,
    /// For a call of MPI whose bytes are known.
    pub(crate) bytes: Option<u64>,
    /// For a thread's own root, the kernel's id of that thread.
    pub(crate) thread_id: Option<u64>,
}

/// One region on one thread.
#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) name: usize,
    pub(crate) thread: u32,
    pub(crate) entries: u64,
    /// The entries whose times are estimates.
    pub(crate) untimed: u64,
    pub(crate) inclusive: f64,
    pub(crate) exclusive: f64,
    pub(crate) barrier_wait: f64,
    pub(crate) lock_wait: f64,
    /// The waits of the regions inside it.
    pub(crate) inner_wait: f64,
    /// In calls of MPI, at any depth.
    pub(crate) in_mpi: f64,
    /// The shortest and the longest call that has ended.
    pub(crate) range: Option<(f64, f64)>,
    /// How long it had been open at the end.
    pub(crate) open_for: Option<f64>,
    pub(crate) tasks_created: u64,
    pub(crate) task_work: f64,
}

/// One thread in one place of a parallel region's team.
pub(crate) struct Member {
    pub(crate) name: usize,
    pub(crate) thread: u32,
    pub(crate) size: u32,
    pub(crate) number: u32,
    pub(crate) busy: f64,
    pub(crate) lock_wait: f64,
    /// Of the whole team, if this is its first thread.
    pub(crate) elapsed: f64,
    /// Likewise, the sum of the greatest busy times from each barrier to the next.
    pub(crate) slowest: f64,
    /// The sum of this thread's [`Arrivals::idle`] in the regions inside.
    pub(crate) idle_inside: f64,
    pub(crate) in_mpi: f64,
}

/// One thread's part in the phases that end at a barrier of one region. Both times are over the team's size.
pub(crate) struct Arrivals {
    pub(crate) name: usize,
    /// The greatest busy time in the team.
    pub(crate) slowest: f64,
    /// How far this thread's fell short of that.
    pub(crate) idle: f64,
}

pub(crate) struct Edge {
    pub(crate) parent: usize,
    pub(crate) child: usize,
    pub(crate) is_dependence: bool,
    pub(crate) count: u64,
}
