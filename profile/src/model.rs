//! A run's figures, summed over its processes, threads and call paths. Times are in seconds.

use crate::{Call, Directive, RunInfo};

#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Profile {
    pub info: RunInfo,
    pub state: State,
    /// Why the collector lost data, if it did. Every figure is then a lower bound.
    pub loss: Option<String>,
    pub wall_s: f64,
    pub ranks: usize,
    /// Empty unless there are several ranks.
    pub by_rank: Vec<Rank>,
    /// How many threads, in all processes, entered a region.
    pub threads: usize,
    /// Those, and the other threads of their teams.
    pub working_threads: usize,
    /// The most time that any one thread spent inside regions.
    pub in_regions_s: f64,
    /// The most costly first.
    pub regions: Vec<Region>,
    /// The call tree, with each call before those inside it, and the most costly first among siblings.
    pub calls: Vec<Call>,
    pub tasks: Tasks,
    pub graph: TaskGraph,
    /// What the program itself told of, by name.
    pub counters: Vec<Counter>,
    /// Where processes disagree, it has the value of the first by host and process id.
    pub metadata: std::collections::BTreeMap<String, String>,
    /// What the sources said, for the files that accview could read.
    pub directives: std::sync::Arc<[Directive]>,
    /// Those of the process whose threads waited longest for a core.
    pub cores: Option<Cores>,
    /// What `accview verify` found, once it has ended.
    #[doc(hidden)]
    pub verification: Option<std::sync::Arc<crate::verification::Verification>>,
    /// Where the whole run's time went, unless the run is from a release that did not measure that.
    #[doc(hidden)]
    pub account: Option<crate::account::Account>,
    /// The most costly first.
    #[doc(hidden)]
    pub mpi: Vec<crate::mpi::CallSite>,
    /// The longest first.
    #[doc(hidden)]
    pub gaps: Vec<crate::gaps::Gap>,
    #[doc(hidden)]
    pub sampled: Option<std::sync::Arc<crate::sampled::Sampled>>,
    #[doc(hidden)]
    pub memory: crate::memory::Memory,
    /// Whether some thread could not count the run's events, and whether some were counted only in turns.
    pub(crate) events_failed: bool,
    pub(crate) events_were_scaled: bool,
    /// By a file's name in the report, the digest of the text that the program was compiled from, if it has
    /// that.
    pub(crate) digests: std::collections::BTreeMap<String, u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Running,
    Finished,
    /// The program, or one of its processes, was killed. The figures hold up to that moment.
    Interrupted,
}

#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Rank {
    pub number: u64,
    pub host: String,
    /// The most time that any one of its threads spent inside regions.
    pub in_regions_s: f64,
}

/// How the kernel treated the threads of one process's teams.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Cores {
    pub threads: usize,
    /// How many cores those may use between them, if that is known.
    pub allowed: Option<usize>,
    /// The most time that one of them was ready to run and had no core. It is a lower bound.
    pub queued_s: f64,
}

impl Cores {
    pub(crate) fn add_thread(&mut self, queued_s: f64, allowed: usize) {
        self.threads += 1;
        self.allowed = self.allowed.max(Some(allowed).filter(|&count| count > 0));
        self.queued_s = self.queued_s.max(queued_s);
    }

    /// The number of cores, if it is less than that of the threads.
    pub(crate) fn too_few(self) -> Option<usize> {
        self.allowed.filter(|&allowed| allowed < self.threads)
    }
}

/// How uneven a team was from each barrier to the next. Unlike [`Region::imbalance`], it sees a load that
/// moves between threads, and leaves out uneven work that `nowait` lets other work make up for. Times are
/// summed over processes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Phases {
    /// The sum of the greatest busy times.
    pub slowest_s: f64,
    /// How much less that would be if each phase were shared evenly.
    pub lost_s: f64,
    /// The part of that which the regions inside have too.
    pub(crate) lost_inside_s: f64,
}

impl Phases {
    /// From 0 to 1.
    pub fn imbalance(self) -> f64 {
        if self.slowest_s > 0.0 { (self.lost_s / self.slowest_s).min(1.0) } else { 0.0 }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Region {
    pub file: Option<String>,
    pub line: Option<u64>,
    pub directive: String,
    pub function: Option<String>,
    #[doc(hidden)]
    pub kind: crate::record::Kind,
    pub calls: u64,
    pub threads: usize,
    /// `None` for a region that could only be counted.
    pub times: Option<Times>,
    /// Whether throttling timed only a sample of its calls, or of a region directly inside it.
    pub is_estimate: bool,
    /// The longest that a thread had been inside it when the profile was read, or when the program ended.
    pub open_for_s: Option<f64>,
    pub is_task: bool,
    /// By the thread's number, summed over processes. For a parallel region it has the whole team.
    pub by_thread: Vec<ThreadTimes>,
    /// The same for each rank, if there are several. Of many ranks it has the first, and those of the busiest
    /// thread and of the least busy.
    #[doc(hidden)]
    pub threads_by_rank: Vec<(u64, Vec<ThreadTimes>)>,
    /// Set for a parallel region, or a loop that one shares out, whose runtime tells of its threads.
    pub imbalance: Option<f64>,
    /// Set for a parallel region, and for a region inside one that holds a barrier.
    pub phases: Option<Phases>,
    pub waits: Option<Waits>,
    /// The inclusive time of each rank's busiest thread, less that in MPI, in the order of
    /// [`Profile::by_rank`].
    pub by_rank: Vec<f64>,
    /// The same, less its waits too.
    pub(crate) work_by_rank: Vec<f64>,
    /// The exclusive time of each process's busiest thread, summed.
    pub(crate) exclusive_by_process: f64,
    /// For a loop whose source was understood.
    pub(crate) work: Option<crate::roofline::Work>,
    pub device: Option<Device>,
    #[doc(hidden)]
    pub counts: crate::events::Counts,
    /// The least that its timer cost the thread that called it most: the time of the clock's reads.
    pub overhead_s: f64,
    /// Whether throttling left some of its own calls untimed.
    pub(crate) is_throttled: bool,
    pub(crate) place: String,
    /// As the timer was created, which is how other tools name it.
    pub(crate) name: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Times {
    pub inclusive: f64,
    pub exclusive: f64,
    /// The exclusive time of the thread that has the most, which is what the region can cost the run.
    pub busiest_exclusive: f64,
    /// The shortest and the longest call, of those that have ended.
    pub range: Option<(f64, f64)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ThreadTimes {
    pub number: u32,
    /// All its time in the region, where the waits are not known.
    pub busy: f64,
    pub waits: Waits,
    #[doc(hidden)]
    pub in_mpi: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Waits {
    /// At barriers, for tasks, and for the team to start and end.
    pub barrier: f64,
    /// For `critical`, `ordered` and locks.
    pub lock: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spread {
    pub min: f64,
    pub mean: f64,
    pub max: f64,
    /// The number of the rank that has the maximum.
    pub slowest: u64,
}

/// What a directive had a device do.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Device {
    pub launches: u64,
    /// How long they ran on the device, if the runtime tells.
    pub kernel_s: Option<f64>,
    /// How often the runtime fell back to the host.
    pub calls_on_host: u64,
    /// Whether it may return before its work is done, so that the region's own times are those of the launch.
    pub is_deferred: bool,
    /// To the device and from it, if the runtime tells.
    pub transfers: Option<[Transfers; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Transfers {
    pub count: u64,
    pub bytes: u64,
    /// Those that the same directive had moved from or to the same place before.
    pub repeated_bytes: u64,
    pub seconds: Option<f64>,
}

/// The values that a program gave under one name.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Counter {
    pub name: String,
    pub kind: CounterKind,
    pub samples: u64,
    pub sum: f64,
    pub min: f64,
    pub max: f64,
    pub sum_of_squares: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CounterKind {
    Counter,
    Parameter,
    /// A numeric argument of tasks.
    Argument,
    /// Each of its samples is 1.
    Mark,
}

impl Counter {
    pub fn mean(&self) -> f64 {
        self.sum / self.samples as f64
    }

    pub(crate) fn add(&mut self, other: &Counter) {
        self.samples = self.samples.saturating_add(other.samples);
        (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
        self.sum += other.sum;
        self.sum_of_squares += other.sum_of_squares;
    }
}

/// The tasks that `task` constructs created.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Tasks {
    pub count: u64,
    /// The sum of their times, less their waits. `None` if some were only counted.
    pub work_s: Option<f64>,
}

/// The graph of the tasks, with those of one directive merged. A region is an index into
/// [`Profile::regions`].
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TaskGraph {
    /// `None` if some task's place in the graph is unknown.
    pub span: Option<Span>,
    pub edges: Vec<Edge>,
}

/// The longest chain of tasks, in any one process.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Span {
    pub seconds: f64,
    /// Whether some order between tasks was not seen.
    pub is_lower_bound: bool,
    /// Each region on the chain with its time there, in the order in which the chain first reaches them.
    pub path: Vec<(usize, f64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edge {
    pub parent: usize,
    pub child: usize,
    /// Otherwise the parent created the child.
    pub is_dependence: bool,
    pub count: u64,
}

impl Profile {
    /// Whether the program ran to its end and nothing was lost.
    pub fn is_complete(&self) -> bool {
        self.state == State::Finished && self.loss.is_none()
    }

    /// The run's time, less what a delay or a longest duration left out.
    pub fn measured_s(&self) -> f64 {
        self.info.control.measured(self.wall_s)
    }

    /// A time as a part of the measured time.
    pub fn part(&self, seconds: f64) -> Option<f64> {
        (self.measured_s() > 0.0).then(|| (seconds / self.measured_s()).min(1.0))
    }

    /// The part of the run's time that a region took on its busiest thread, without the regions inside it.
    pub fn share(&self, region: &Region) -> Option<f64> {
        self.part(region.times?.busiest_exclusive)
    }

    /// How much longer the run took than its baselines did on average, as a part of that.
    pub fn overhead(&self) -> Option<f64> {
        let plain = &self.info.baseline_s;
        let ratio = self.wall_s * plain.len() as f64 / plain.iter().sum::<f64>();
        (self.state == State::Finished
            && !self.regions.is_empty()
            && !self.is_simulated()
            && ratio.is_finite())
        .then_some(ratio - 1.0)
    }

    /// Whether the time inside regions is an estimate, because throttling left calls outside all others
    /// untimed.
    pub(crate) fn is_split_estimated(&self) -> bool {
        self.calls.iter().any(|call| call.depth == 0 && self.regions[call.region].is_throttled)
    }

    /// How many threads the tasks could keep busy.
    pub fn parallelism(&self) -> Option<f64> {
        Some(self.tasks.work_s? / self.graph.span.as_ref().filter(|span| span.seconds > 0.0)?.seconds)
    }

    /// How a region's time varies over the ranks, if there are several.
    pub fn spread(&self, region: &Region) -> Option<Spread> {
        self.spread_of(region.by_rank.iter().copied())
    }

    /// How the time inside regions varies over the ranks, if there are several.
    pub(crate) fn rank_spread(&self) -> Option<Spread> {
        self.spread_of(self.by_rank.iter().map(|rank| rank.in_regions_s))
    }

    pub(crate) fn spread_of(&self, times: impl Iterator<Item = f64> + Clone) -> Option<Spread> {
        let (max, slowest) = times.clone().zip(&self.by_rank).max_by(|a, b| a.0.total_cmp(&b.0))?;
        let mean = times.clone().sum::<f64>() / self.by_rank.len() as f64;
        Some(Spread { min: times.fold(max, f64::min), mean, max, slowest: slowest.number })
    }
}

impl Region {
    /// Each thread's times, with its rank if there are several.
    #[doc(hidden)]
    pub fn each_thread(&self) -> Vec<(Option<u64>, ThreadTimes)> {
        if self.threads_by_rank.is_empty() {
            return self.by_thread.iter().map(|&thread| (None, thread)).collect();
        }
        let ranks = self.threads_by_rank.iter();
        ranks.flat_map(|(rank, threads)| threads.iter().map(|&thread| (Some(*rank), thread))).collect()
    }

    /// `file:line`, or nothing for a timer that names no place.
    pub fn place(&self) -> String {
        self.place.clone()
    }

    /// Its place, or its name if it has none.
    pub fn place_or_name(&self) -> String {
        if self.place.is_empty() { self.directive.clone() } else { self.place() }
    }

    pub(crate) fn title(&self) -> String {
        let subject = self.kind.subject(&self.directive, self.function.as_deref());
        format!("{subject}{}", if self.is_launch() { " (launch)" } else { "" })
    }

    /// Its directive, and its place if it has one.
    pub fn label(&self) -> String {
        format!("{} {}", self.title(), self.place).trim_end().to_owned()
    }

    /// Whether its times are only those of starting work that goes on without it.
    pub fn is_launch(&self) -> bool {
        self.device.is_some_and(|device| device.is_deferred)
    }
}

impl Waits {
    pub fn total(self) -> f64 {
        self.barrier + self.lock
    }

    pub(crate) fn add(&mut self, other: Waits) {
        self.barrier += other.barrier;
        self.lock += other.lock;
    }
}

fn add_known(a: Option<f64>, b: Option<f64>) -> Option<f64> {
    Some(a? + b?)
}

impl Device {
    pub(crate) const NONE: Device =
        Device { launches: 0, kernel_s: Some(0.0), calls_on_host: 0, is_deferred: false, transfers: None };

    /// The time of its kernels and transfers, if all of them were timed.
    pub fn seconds(&self) -> Option<f64> {
        let [to, from] = self.transfers?;
        add_known(self.kernel_s, add_known(to.seconds, from.seconds))
    }

    pub(crate) fn add(&mut self, other: &Device) {
        self.launches = self.launches.saturating_add(other.launches);
        self.kernel_s = add_known(self.kernel_s, other.kernel_s);
        self.calls_on_host = self.calls_on_host.saturating_add(other.calls_on_host);
        self.is_deferred |= other.is_deferred;
        for (direction, other) in other.transfers.iter().flatten().enumerate() {
            let own = &mut self.transfers.get_or_insert([Transfers::NONE; 2])[direction];
            own.count = own.count.saturating_add(other.count);
            own.bytes = own.bytes.saturating_add(other.bytes);
            own.repeated_bytes = own.repeated_bytes.saturating_add(other.repeated_bytes);
            own.seconds = add_known(own.seconds, other.seconds);
        }
    }
}

impl Transfers {
    pub(crate) const NONE: Transfers =
        Transfers { count: 0, bytes: 0, repeated_bytes: 0, seconds: Some(0.0) };
}
