//! Sums one region over threads and processes.

use rustc_hash::FxHashMap;

use crate::process::{Member, Process, Tally, flag};
use crate::record::{Construct, Kind};
use crate::{Device, Rank, Region, ThreadTimes, Waits};

/// Beyond this many ranks, a region keeps the threads of the extreme ones alone, so that memory stays small.
const RANKS_WITH_THREADS: u64 = 16;

/// A region that is still being summed.
pub(super) struct Sum {
    pub(super) region: Region,
    /// The mean and the greatest busy time, each summed over teams.
    balance: Option<(f64, f64)>,
    by_rank: Vec<(u64, f64)>,
    work_by_rank: Vec<(u64, f64)>,
    /// Those of the process that is being added.
    threads: Vec<ThreadTimes>,
}

impl Sum {
    pub(super) fn new(region: Region) -> Sum {
        Sum { region, balance: None, by_rank: Vec::new(), work_by_rank: Vec::new(), threads: Vec::new() }
    }

    /// Returns how many tasks it created.
    pub(super) fn add_calls(&mut self, tallies: &[Tally], process: &Process) -> u64 {
        let region = &mut self.region;
        let sum = |count: fn(&Tally) -> u64| tallies.iter().map(count).fold(0, u64::saturating_add);
        let created = sum(|tally| tally.tasks_created);
        let calls = if created > 0 { created } else { sum(|tally| tally.entries) };
        region.calls = region.calls.saturating_add(calls);
        region.is_task |= created > 0;
        if process.flags & flag::NO_TARGET_DEVICE != 0
            && matches!(region.kind, Kind::OpenMp(Construct::Target(_)))
        {
            let is_told = process
                .records
                .devices
                .iter()
                .any(|(name, it)| *name == tallies[0].name && it.calls_on_host > 0);
            let device = Device { calls_on_host: if is_told { 0 } else { calls }, ..Device::NONE };
            region.device.get_or_insert(Device::NONE).add(&device);
        }
        for tally in tallies.iter().filter(|tally| has_run(tally)) {
            region.threads += 1;
            region.open_for_s = region.open_for_s.into_iter().chain(tally.open_for).reduce(f64::max);
            let reads = 2.0 * tally.entries.saturating_sub(tally.untimed) as f64;
            region.overhead_s = region.overhead_s.max(reads * process.clock_cost);
            if let Some(times) = &mut region.times {
                times.inclusive += tally.inclusive;
                times.exclusive += tally.exclusive;
                times.busiest_exclusive = times.busiest_exclusive.max(tally.exclusive);
                times.range =
                    times.range.into_iter().chain(tally.range).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
            }
        }
        region.exclusive_by_process += tallies.iter().map(|tally| tally.exclusive).fold(0.0, f64::max);
        crate::roofline::Work::add_process(&mut region.work, &process.records, tallies);
        let slowest = tallies.iter().map(|tally| tally.inclusive - tally.in_mpi).fold(0.0, f64::max);
        self.by_rank.extend(process.rank.map(|rank| (rank, slowest)));
        created
    }

    /// The members of one region's teams of one size.
    pub(super) fn add_team(&mut self, members: &[Member], has_phases: bool) {
        let elapsed: f64 = members.iter().map(|member| member.elapsed).sum();
        let mut busy_times = Vec::new();
        for place in members.chunk_by(|a, b| a.number == b.number) {
            let sum = |time: fn(&Member) -> f64| place.iter().map(time).sum::<f64>();
            let (busy, lock, in_mpi) = (sum(|it| it.busy), sum(|it| it.lock_wait), sum(|it| it.in_mpi));
            let waits = Waits { barrier: (elapsed - busy - lock - in_mpi).max(0.0), lock };
            self.region.waits.get_or_insert_default().add(waits);
            add_thread(&mut self.threads, ThreadTimes { number: place[0].number, busy, waits, in_mpi });
            busy_times.push(busy);
        }
        self.add_balance(&busy_times);
        if has_phases {
            self.add_phases(members, &busy_times);
        }
    }

    fn add_phases(&mut self, members: &[Member], busy_times: &[f64]) {
        // A phase that has not ended is only in the busy times.
        let slowest = busy_times.iter().copied().fold(members.iter().map(|it| it.slowest).sum(), f64::max);
        let phases = self.region.phases.get_or_insert_default();
        phases.slowest_s += slowest;
        phases.lost_s += slowest - busy_times.iter().sum::<f64>() / busy_times.len() as f64;
        phases.lost_inside_s += members.iter().map(|it| it.idle_inside).sum::<f64>();
    }

    pub(super) fn add_threads(
        &mut self,
        tallies: &[Tally],
        numbers: &FxHashMap<u32, u32>,
        knows_waits: bool,
    ) {
        if self.region.times.is_none() {
            return;
        }
        let mut busy_times = Vec::new();
        for tally in tallies.iter().filter(|tally| has_run(tally)) {
            let waits = Waits { barrier: tally.barrier_wait, lock: tally.lock_wait };
            let busy = (tally.inclusive - waits.total() - tally.inner_wait - tally.in_mpi).max(0.0);
            if knows_waits || waits.total() > 0.0 {
                self.region.waits.get_or_insert_default().add(waits);
            }
            let number = *numbers.get(&tally.thread).unwrap_or(&tally.thread);
            add_thread(&mut self.threads, ThreadTimes { number, busy, waits, in_mpi: tally.in_mpi });
            busy_times.push(busy);
        }
        if knows_waits && self.region.kind.shares_work() {
            self.add_balance(&busy_times);
        }
    }

    /// Call it once all of a process's teams and threads have been added.
    pub(super) fn end_process(&mut self, rank: Option<u64>) {
        self.threads.iter().for_each(|&thread| add_thread(&mut self.region.by_thread, thread));
        if let Some(rank) = rank.filter(|_| !self.threads.is_empty()) {
            self.work_by_rank.push((rank, busy_range(&self.threads).1));
            self.keep_threads_of(rank);
        }
        self.threads.clear();
    }

    fn keep_threads_of(&mut self, rank: u64) {
        let kept = &mut self.region.threads_by_rank;
        match kept.binary_search_by_key(&rank, |(number, _)| *number) {
            Ok(at) => self.threads.iter().for_each(|&thread| add_thread(&mut kept[at].1, thread)),
            Err(at) => kept.insert(at, (rank, self.threads.clone())),
        }
        let later = kept.split_off(kept.partition_point(|(number, _)| *number < RANKS_WITH_THREADS));
        let range = |at: &usize| busy_range(&later[*at].1);
        let least = (0..later.len()).min_by(|a, b| range(a).0.total_cmp(&range(b).0));
        let most = (0..later.len()).max_by(|a, b| range(a).1.total_cmp(&range(b).1));
        let extremes = later.into_iter().enumerate().filter(|(at, _)| [least, most].contains(&Some(*at)));
        kept.extend(extremes.map(|(_, rank)| rank));
    }

    fn add_balance(&mut self, busy_times: &[f64]) {
        let (mean, max) = self.balance.get_or_insert_default();
        *mean += busy_times.iter().sum::<f64>() / busy_times.len().max(1) as f64;
        *max += busy_times.iter().copied().fold(0.0, f64::max);
    }

    pub(super) fn finish(self, ranks: &[Rank]) -> Region {
        let in_order = |times: Vec<(u64, f64)>| {
            let mut by_rank = vec![0.0; if self.region.times.is_some() { ranks.len() } else { 0 }];
            for (number, seconds) in times {
                let at = ranks.binary_search_by_key(&number, |rank| rank.number).ok();
                at.and_then(|at| by_rank.get_mut(at)).into_iter().for_each(|sum| *sum += seconds);
            }
            by_rank
        };
        let (by_rank, work_by_rank) = (in_order(self.by_rank), in_order(self.work_by_rank));
        let threads_by_rank = if ranks.is_empty() { Vec::new() } else { self.region.threads_by_rank };
        let imbalance =
            self.balance.filter(|&(_, max)| max > 0.0).map(|(mean, max)| (1.0 - mean / max).max(0.0));
        Region { by_rank, work_by_rank, threads_by_rank, imbalance, ..self.region }
    }
}

fn add_thread(threads: &mut Vec<ThreadTimes>, thread: ThreadTimes) {
    match threads.binary_search_by_key(&thread.number, |it| it.number) {
        Ok(at) => {
            threads[at].busy += thread.busy;
            threads[at].waits.add(thread.waits);
            threads[at].in_mpi += thread.in_mpi;
        }
        Err(at) => threads.insert(at, thread),
    }
}

/// The least and the most.
fn busy_range(threads: &[ThreadTimes]) -> (f64, f64) {
    threads.iter().fold((f64::INFINITY, 0.0), |(least, most), it| (it.busy.min(least), it.busy.max(most)))
}

pub(super) fn has_run(tally: &Tally) -> bool {
    tally.entries > 0 || tally.inclusive > 0.0
}
