//! Sums processes into a profile, one at a time, so that a thousand ranks need little memory.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashMap;

use crate::calls::Tree;
use crate::process::{Member, Process, SEVERAL_TEXTS, Tally, flag};
use crate::record::{Construct, Kind, Record, Timing};
use crate::{
    Cores, Counter, CounterKind, Device, Edge, Profile, Rank, Region, RunInfo, Span, ThreadTimes, Times,
    Waits,
};

pub(crate) struct Merger {
    profile: Profile,
    sums: Vec<Sum>,
    by_name: FxHashMap<String, usize>,
    by_record: FxHashMap<Record, usize>,
    ranks: BTreeMap<u64, Rank>,
    tree: Tree,
    edges: BTreeMap<(usize, usize, bool), u64>,
    span: Span,
    flags: u64,
    counters: BTreeMap<(CounterKind, String), Counter>,
}

/// A region that is still being summed.
struct Sum {
    region: Region,
    /// The mean and the greatest busy time, each summed over teams.
    balance: Option<(f64, f64)>,
    by_rank: Vec<(u64, f64)>,
}

impl Merger {
    pub(crate) fn new(info: RunInfo) -> Merger {
        let mut profile = Profile { info, ..Profile::default() };
        profile.tasks.work_s = Some(0.0);
        Merger {
            profile,
            sums: Vec::new(),
            by_name: FxHashMap::default(),
            by_record: FxHashMap::default(),
            ranks: BTreeMap::new(),
            tree: Tree::default(),
            edges: BTreeMap::new(),
            span: Span::default(),
            flags: 0,
            counters: BTreeMap::new(),
        }
    }

    pub(crate) fn add(&mut self, process: &Process) {
        let records = &process.records;
        let regions: Vec<usize> = records.names.iter().map(|name| self.region_named(name)).collect();
        let numbers = team_numbers(&records.members);
        let mut in_regions: FxHashMap<u32, f64> = FxHashMap::default();
        for members in records.members.chunk_by(|a, b| (a.name, a.size) == (b.name, b.size)) {
            self.sums[regions[members[0].name]].add_team(members, process.has_phases);
        }
        for arrivals in &records.arrivals {
            let phases = self.sums[regions[arrivals.name]].region.phases.get_or_insert_default();
            phases.slowest_s += arrivals.slowest;
            phases.lost_s += arrivals.idle;
        }
        self.add_digests(process, &regions);
        let queued = |cores: Option<Cores>| cores.map(|it| it.queued_s);
        if queued(records.cores) > queued(self.profile.cores) {
            self.profile.cores = records.cores;
        }
        for tallies in records.tallies.chunk_by(|a, b| a.name == b.name) {
            let sum = &mut self.sums[regions[tallies[0].name]];
            let has_team = records.members.binary_search_by_key(&tallies[0].name, |it| it.name).is_ok();
            let created = sum.add_calls(tallies, process);
            if !has_team {
                sum.add_threads(tallies, &numbers, !records.members.is_empty());
            }
            let tasks = &mut self.profile.tasks;
            let work: f64 = tallies.iter().map(|tally| tally.task_work).sum();
            tasks.count = tasks.count.saturating_add(created);
            tasks.work_s =
                tasks.work_s.filter(|_| created == 0 || sum.region.times.is_some()).map(|it| it + work);
            for tally in tallies.iter().filter(|tally| has_run(tally)) {
                *in_regions.entry(tally.thread).or_default() += tally.exclusive;
            }
        }
        self.mark_estimates(process, &regions);
        for (name, device) in &records.devices {
            self.sums[regions[*name]].region.device.get_or_insert(Device::NONE).add(device);
        }
        self.add_graph(process, &regions);
        self.add_values(process);
        self.tree.add(records, &regions);

        let busiest = in_regions.values().copied().fold(0.0, f64::max);
        self.profile.threads += in_regions.len();
        in_regions.extend(records.members.iter().map(|member| (member.thread, 0.0)));
        self.profile.working_threads += in_regions.len();
        self.profile.in_regions_s = self.profile.in_regions_s.max(busiest);
        if let Some(number) = process.rank {
            let rank = self.ranks.entry(number).or_insert(Rank {
                number,
                host: process.host.clone(),
                in_regions_s: 0.0,
            });
            rank.in_regions_s = rank.in_regions_s.max(busiest);
        }
    }

    fn region_named(&mut self, text: &str) -> usize {
        if let Some(&index) = self.by_name.get(text) {
            return index;
        }
        let ((record, timing), info) = (Record::of_timer(text), &self.profile.info);
        let index = *self.by_record.entry(record.clone()).or_insert(self.sums.len());
        if index == self.sums.len() {
            let place = record.place.as_ref();
            let region = Region {
                file: place.map(|(file, _)| info.shorten(file).to_owned()),
                line: place.map(|(_, line)| *line),
                place: place.map(|(file, line)| format!("{}:{line}", nearby(info, file))).unwrap_or_default(),
                name: text.to_owned(),
                kind: record.kind,
                directive: record.title,
                function: record.function,
                times: Some(Times::default()),
                ..Region::default()
            };
            self.sums.push(Sum { region, balance: None, by_rank: Vec::new() });
        }
        self.sums[index].region.times.take_if(|_| timing == Timing::CountOnly);
        self.by_name.insert(text.to_owned(), index);
        index
    }

    fn add_digests(&mut self, process: &Process, regions: &[usize]) {
        for (&digest, &region) in
            process.records.digests.iter().zip(regions).filter(|(digest, _)| **digest != 0)
        {
            let Some(file) = &self.sums[region].region.file else { continue };
            match self.profile.digests.get_mut(file) {
                Some(known) if *known != digest => *known = SEVERAL_TEXTS,
                Some(_) => {}
                None => _ = self.profile.digests.insert(file.clone(), digest),
            }
        }
    }

    /// A throttled region's estimate is taken out of its parent's exclusive time.
    fn mark_estimates(&mut self, process: &Process, regions: &[usize]) {
        let records = &process.records;
        let throttled: Vec<usize> =
            records.tallies.iter().filter(|it| it.untimed > 0).map(|it| it.name).collect();
        throttled.iter().for_each(|&name| self.sums[regions[name]].region.is_throttled = true);
        for node in
            records.nodes.iter().filter(|node| node.name.is_some_and(|name| throttled.contains(&name)))
        {
            let parent = node.parent.and_then(|parent| records.nodes[parent].name);
            node.name
                .into_iter()
                .chain(parent)
                .for_each(|name| self.sums[regions[name]].region.is_estimate = true);
        }
    }

    fn add_graph(&mut self, process: &Process, regions: &[usize]) {
        let records = &process.records;
        for edge in &records.edges {
            let count = self
                .edges
                .entry((regions[edge.parent], regions[edge.child], edge.is_dependence))
                .or_default();
            *count = count.saturating_add(edge.count);
        }
        if process.span > self.span.seconds {
            self.span.seconds = process.span;
            self.span.path = records.steps.iter().map(|&(name, seconds)| (regions[name], seconds)).collect();
        }
        self.flags |= process.flags;
    }

    fn add_values(&mut self, process: &Process) {
        let records = &process.records;
        for (_, counter) in &records.counters {
            let entry = self.counters.entry((counter.kind, counter.name.clone()));
            entry.and_modify(|sum| sum.add(counter)).or_insert_with(|| counter.clone());
        }
        for &(key, value) in &records.metadata {
            self.profile
                .metadata
                .entry(records.names[key].clone())
                .or_insert_with(|| records.names[value].clone());
        }
    }

    pub(crate) fn finish(self) -> Profile {
        let mut profile = self.profile;
        profile.counters = self.counters.into_values().collect();
        let flaws = [
            (
                flag::WAS_PAUSED,
                "the program paused the measurement, and what started meanwhile is not counted",
            ),
            (
                flag::FOREIGN_STOP,
                "a task was stopped by another thread than the one that ran it, so it was timed until that \
                 thread ended",
            ),
        ];
        profile.info.warnings.extend(
            flaws.iter().filter(|(flag, _)| self.flags & flag != 0).map(|(_, text)| (*text).to_owned()),
        );
        profile.ranks = self.ranks.len().max(1);
        profile.by_rank = self.ranks.into_values().filter(|_| profile.ranks > 1).collect();

        let mut positions = vec![None; self.sums.len()];
        let finish = |(index, sum): (usize, Sum)| (index, sum.finish(&profile.by_rank));
        let mut regions: Vec<(usize, Region)> = self.sums.into_iter().enumerate().map(finish).collect();
        // Outside the window, a region is named and nothing more.
        regions.retain(|(_, it)| it.calls > 0 || it.threads > 0 || it.device.is_some());
        let cost = |region: &Region| region.times.map_or(-1.0, |times| times.busiest_exclusive);
        regions.sort_by(|(_, a), (_, b)| {
            cost(b)
                .total_cmp(&cost(a))
                .then_with(|| (&a.file, a.line, &a.directive).cmp(&(&b.file, b.line, &b.directive)))
                .then_with(|| a.function.cmp(&b.function))
        });
        regions.iter().enumerate().for_each(|(position, (index, _))| positions[*index] = Some(position));
        profile.regions = regions.into_iter().map(|(_, region)| region).collect();
        profile.calls = self.tree.finish(&positions);

        let edge = |((parent, child, is_dependence), count): ((usize, usize, bool), u64)| {
            Some(Edge { parent: positions[parent]?, child: positions[child]?, is_dependence, count })
        };
        profile.graph.edges = self.edges.into_iter().filter_map(edge).collect();
        let span = Span {
            is_lower_bound: self.flags & flag::SPAN_IS_SHORT != 0,
            path: self
                .span
                .path
                .iter()
                .filter_map(|&(region, seconds)| Some((positions[region]?, seconds)))
                .collect(),
            ..self.span
        };
        let is_known = span.seconds > 0.0 && self.flags & flag::SPAN_IS_UNKNOWN == 0;
        profile.graph.span = (is_known && profile.tasks.work_s.is_some()).then_some(span);
        profile
    }
}

impl Sum {
    /// Returns how many tasks it created.
    fn add_calls(&mut self, tallies: &[Tally], process: &Process) -> u64 {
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
        let slowest = tallies.iter().map(|tally| tally.inclusive).fold(0.0, f64::max);
        self.by_rank.extend(process.rank.map(|rank| (rank, slowest)));
        created
    }

    /// The members of one region's teams of one size.
    fn add_team(&mut self, members: &[Member], has_phases: bool) {
        let elapsed: f64 = members.iter().map(|member| member.elapsed).sum();
        let mut busy_times = Vec::new();
        for place in members.chunk_by(|a, b| a.number == b.number) {
            let (busy, lock) =
                place.iter().fold((0.0, 0.0), |sum, it| (sum.0 + it.busy, sum.1 + it.lock_wait));
            let waits = Waits { barrier: (elapsed - busy - lock).max(0.0), lock };
            self.region.waits.get_or_insert_default().add(waits);
            self.add_thread(ThreadTimes { number: place[0].number, busy, waits });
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

    fn add_threads(&mut self, tallies: &[Tally], numbers: &FxHashMap<u32, u32>, knows_waits: bool) {
        if self.region.times.is_none() {
            return;
        }
        let mut busy_times = Vec::new();
        for tally in tallies.iter().filter(|tally| has_run(tally)) {
            let waits = Waits { barrier: tally.barrier_wait, lock: tally.lock_wait };
            let busy = (tally.inclusive - waits.total() - tally.inner_wait).max(0.0);
            if knows_waits || waits.total() > 0.0 {
                self.region.waits.get_or_insert_default().add(waits);
            }
            self.add_thread(ThreadTimes {
                number: *numbers.get(&tally.thread).unwrap_or(&tally.thread),
                busy,
                waits,
            });
            busy_times.push(busy);
        }
        if knows_waits && self.region.kind.shares_work() {
            self.add_balance(&busy_times);
        }
    }

    fn add_thread(&mut self, thread: ThreadTimes) {
        let threads = &mut self.region.by_thread;
        match threads.binary_search_by_key(&thread.number, |it| it.number) {
            Ok(at) => {
                threads[at].busy += thread.busy;
                threads[at].waits.add(thread.waits);
            }
            Err(at) => threads.insert(at, thread),
        }
    }

    fn add_balance(&mut self, busy_times: &[f64]) {
        let (mean, max) = self.balance.get_or_insert_default();
        *mean += busy_times.iter().sum::<f64>() / busy_times.len().max(1) as f64;
        *max += busy_times.iter().copied().fold(0.0, f64::max);
    }

    fn finish(self, ranks: &[Rank]) -> Region {
        let mut by_rank = vec![0.0; if self.region.times.is_some() { ranks.len() } else { 0 }];
        for (number, seconds) in self.by_rank {
            let at = ranks.binary_search_by_key(&number, |rank| rank.number).ok();
            at.and_then(|at| by_rank.get_mut(at)).into_iter().for_each(|sum| *sum += seconds);
        }
        let imbalance =
            self.balance.filter(|&(_, max)| max > 0.0).map(|(mean, max)| (1.0 - mean / max).max(0.0));
        Region { by_rank, imbalance, ..self.region }
    }
}

fn has_run(tally: &Tally) -> bool {
    tally.entries > 0 || tally.inclusive > 0.0
}

/// Each thread's number in its teams, unless two threads would then have the same.
fn team_numbers(members: &[Member]) -> FxHashMap<u32, u32> {
    let mut numbers: FxHashMap<u32, u32> = FxHashMap::default();
    for member in members {
        let number = numbers.entry(member.thread).or_default();
        *number = member.number.max(*number);
    }
    let distinct: rustc_hash::FxHashSet<u32> = numbers.values().copied().collect();
    if distinct.len() == numbers.len() { numbers } else { FxHashMap::default() }
}

/// A path for people, who often run a program in a build folder beside its sources.
pub(crate) fn nearby(info: &RunInfo, file: &str) -> String {
    let from_above = |(levels, folder): (usize, &Path)| {
        Some("../".repeat(levels) + Path::new(file).strip_prefix(folder).ok()?.to_str()?)
    };
    let folders = Path::new(&info.directory).ancestors().filter(|folder| folder.parent().is_some());
    folders.take(3).enumerate().find_map(from_above).unwrap_or(file.to_owned())
}
