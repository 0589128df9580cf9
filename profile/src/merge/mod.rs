//! Sums processes into a profile, one at a time, so that a thousand ranks need little memory.

mod region;

use std::collections::BTreeMap;
use std::path::Path;

use region::{Sum, has_run};
use rustc_hash::FxHashMap;

use crate::account::Accounts;
use crate::calls::Tree;
use crate::gaps::Gaps;
use crate::memory::MemorySums;
use crate::mpi::CallSites;
use crate::process::{Member, Process, SEVERAL_TEXTS, flag};
use crate::record::{Kind, Record, Timing};
use crate::samples::Places;
use crate::{Cores, Counter, CounterKind, Device, Edge, Profile, Rank, Region, RunInfo, Span, Times};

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
    call_sites: CallSites,
    gaps: Gaps,
    accounts: Accounts,
    memory: MemorySums,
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
            call_sites: CallSites::default(),
            gaps: Gaps::default(),
            accounts: Accounts::default(),
            memory: MemorySums::default(),
        }
    }

    pub(crate) fn add(&mut self, process: &Process, places: &Places) {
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
        for tallies in
            records.tallies.chunk_by(|a, b| a.name == b.name).filter(|it| !records.is_mpi(it[0].name))
        {
            let sum = &mut self.sums[regions[tallies[0].name]];
            let has_team = records.members.binary_search_by_key(&tallies[0].name, |it| it.name).is_ok();
            let created = sum.add_calls(tallies, process);
            if !has_team {
                sum.add_threads(tallies, &numbers, !records.members.is_empty());
            }
            sum.end_process(process.rank);
            let tasks = &mut self.profile.tasks;
            let work: f64 = tallies.iter().map(|tally| tally.task_work).sum();
            tasks.count = tasks.count.saturating_add(created);
            tasks.work_s =
                tasks.work_s.filter(|_| created == 0 || sum.region.times.is_some()).map(|it| it + work);
            for tally in tallies.iter().filter(|tally| has_run(tally)) {
                *in_regions.entry(tally.thread).or_default() += tally.exclusive;
            }
        }
        let is_region = |index: usize| records.nodes[index].name.is_some();
        for node in records.nodes.iter().filter(|node| node.name.is_some_and(|name| records.is_mpi(name))) {
            if node.parent.is_some_and(is_region) {
                *in_regions.entry(node.thread).or_default() += node.exclusive;
            }
        }
        self.mark_estimates(process, &regions);
        for (name, device) in &records.devices {
            self.sums[regions[*name]].region.device.get_or_insert(Device::NONE).add(device);
        }
        self.add_graph(process, &regions);
        self.add_values(process);
        self.tree.add(records, &regions);
        self.call_sites.add(process, &regions, places, &self.profile.info);
        self.gaps.add(process, &regions);
        let kinds: Vec<Kind> = regions.iter().map(|&index| self.sums[index].region.kind).collect();
        self.accounts.add(process, &kinds);
        self.add_memory(process, places);
        crate::events::charge(records, |name, counts| self.sums[regions[name]].region.counts.add(counts));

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

    /// The time of programs that ran beside the measured processes or between them, and have no file.
    pub(crate) fn add_serial_programs(&mut self, seconds: f64) {
        self.accounts.serial_programs_s = seconds;
    }

    pub(crate) fn add_memory(&mut self, process: &Process, places: &Places) {
        self.memory.add(process, places, &self.profile.info);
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
            self.sums.push(Sum::new(region));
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

    pub(crate) fn finish(self, wall_s: f64) -> Profile {
        let mut profile = Profile { wall_s, ..self.profile };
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
            (
                flag::DEVICE_RECORDS_LOST,
                "some of the GPU's records were lost, so its times may be missing, and its launches and \
                 bytes too few",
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
        profile.mpi = self.call_sites.finish(&positions, profile.ranks);
        profile.gaps = self.gaps.finish(&positions, profile.ranks);
        profile.memory = self.memory.finish(&profile.info);
        profile.events_failed = self.flags & flag::EVENTS_FAILED != 0;
        profile.events_were_scaled = self.flags & flag::EVENTS_WERE_SCALED != 0;
        profile.account = self.accounts.finish(profile.measured_s());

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
