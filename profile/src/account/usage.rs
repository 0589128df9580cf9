//! Divides one process's time into the parts of the whole run. The division follows the thread that leads
//! it, and a team's time is divided as the mean of its threads'.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::{Part, Parts};
use crate::process::{Node, Process, Records};
use crate::record::{Construct, Kind};

#[derive(Default)]
pub(super) struct Usage {
    /// They add up to its life. Its start-up is that of MPI, with the shut-down.
    pub(super) parts: Parts,
    pub(super) finalize_s: f64,
    /// Of each thread, the leader first.
    pub(super) useful_s: Vec<f64>,
    /// Whether it ran a parallel region whose runtime told of no team.
    pub(super) has_unseen_teams: bool,
}

/// One thread's clocks.
#[derive(Clone, Copy, Default)]
struct Clocks {
    is_in_teams: bool,
    /// Whether it started or ended MPI.
    runs_mpi: bool,
    /// How long the teams lasted that it opened outside all others.
    teams: f64,
    team_work: f64,
    /// Without MPI's start-up and shut-down.
    mpi: f64,
    mpi_in_teams: f64,
    regions: f64,
    device_outside_teams: f64,
    /// In parallel constructs that have no team that we know of.
    parallel_without_team: f64,
}

impl Usage {
    /// `kinds` has the kind of each of the process's names.
    pub(super) fn of(process: &Process, kinds: &[Kind]) -> Usage {
        let records = &process.records;
        let mut usage = Usage::default();
        let mut threads: BTreeMap<u32, Clocks> = BTreeMap::new();
        let (mut mean_work, mut widest) = (0.0, 1);
        for teamwork in &records.teamwork {
            let clocks = threads.entry(teamwork.thread).or_default();
            clocks.is_in_teams = true;
            clocks.teams += teamwork.elapsed;
            clocks.team_work += teamwork.busy;
            clocks.mpi_in_teams += teamwork.in_mpi;
            mean_work += teamwork.busy / f64::from(teamwork.width);
            widest = widest.max(teamwork.width);
        }
        let device_in_teams = usage.add_timers(process, kinds, &mut threads) / f64::from(widest);

        let has_main_thread = threads.values().any(|it| it.runs_mpi);
        let activity = |it: &Clocks| {
            // A helper may sit in `MPI_Recv` for the whole run.
            let mpi = if it.runs_mpi || !has_main_thread { it.mpi } else { 0.0 };
            it.teams + mpi + if it.is_in_teams && it.teams == 0.0 { 0.0 } else { it.regions }
        };
        let leader = threads.iter().rev().max_by(|a, b| activity(a.1).total_cmp(&activity(b.1)));
        let (leader, own) = leader.map_or((0, Clocks::default()), |(&number, &clocks)| (number, clocks));
        let work = mean_work.min(own.teams);
        let mpi_in_teams = mpi_in_teams(&threads, own.teams - work);
        let parts = &mut usage.parts;
        parts[Part::ParallelWork] = work - device_in_teams.min(work) + own.parallel_without_team;
        parts[Part::OpenMpWaits] = own.teams - work - mpi_in_teams;
        parts[Part::Mpi] = (own.mpi - own.mpi_in_teams).max(0.0) + mpi_in_teams;
        parts[Part::Device] = own.device_outside_teams + device_in_teams.min(work);
        parts[Part::SerialWork] = (process.seconds - parts.total()).max(0.0);

        let outside_teams = parts[Part::SerialWork] + own.device_outside_teams + own.parallel_without_team;
        let others = threads.iter().filter(|(number, it)| **number != leader && it.is_in_teams);
        usage.useful_s =
            [outside_teams + own.team_work].into_iter().chain(others.map(|(_, it)| it.team_work)).collect();
        usage
    }

    /// Returns the time that the threads of teams spent on devices.
    fn add_timers(&mut self, process: &Process, kinds: &[Kind], threads: &mut BTreeMap<u32, Clocks>) -> f64 {
        let records = &process.records;
        let devices = Devices::of(records);
        let opens_team = |name: usize| kinds[name] == Kind::OpenMp(Construct::Parallel);
        let mut device_in_teams = 0.0;
        for node in &records.nodes {
            let Some(name) = node.name else { continue };
            let clocks = threads.entry(node.thread).or_default();
            if let Some(address) = &records.call_addresses[name] {
                clocks.runs_mpi |= address.starts_or_ends_mpi();
                *if address.starts_or_ends_mpi() {
                    &mut self.parts[Part::StartUp]
                } else {
                    &mut clocks.mpi
                } += node.exclusive;
                self.finalize_s += if address.call == "MPI_Finalize" { node.exclusive } else { 0.0 };
                continue;
            }
            clocks.regions += node.exclusive;
            let is_in_team = || opens_team(name) || records.names_around(node).any(opens_team);
            let on_device = devices.time_of(node, name, kinds[name]);
            if records.teamwork.is_empty() && is_in_team() {
                self.has_unseen_teams = true;
                clocks.parallel_without_team += node.exclusive;
            } else if on_device > 0.0 {
                *if is_in_team() { &mut device_in_teams } else { &mut clocks.device_outside_teams } +=
                    on_device;
            } else if is_openacc_kernel(kinds[name]) && !is_in_team() {
                clocks.parallel_without_team += node.exclusive;
            }
        }
        device_in_teams
    }

    pub(super) fn active_s(&self) -> f64 {
        self.parts.total() - self.parts[Part::StartUp]
    }

    pub(super) fn add_serial(&mut self, seconds: f64) {
        self.parts[Part::SerialWork] += seconds;
        self.useful_s.iter_mut().take(1).for_each(|leader| *leader += seconds);
    }

    pub(super) fn add(&mut self, other: &Usage) {
        self.parts.add(&other.parts, 1.0);
        self.finalize_s += other.finalize_s;
        self.has_unseen_teams |= other.has_unseen_teams;
        self.useful_s.resize(self.useful_s.len().max(other.useful_s.len()), 0.0);
        self.useful_s.iter_mut().zip(&other.useful_s).for_each(|(sum, own)| *sum += own);
    }

    /// Scales it down if it is longer than so many seconds.
    pub(super) fn fit_into(&mut self, seconds: f64) {
        let scale = (seconds / self.parts.total()).min(1.0);
        let times = self.parts.0.iter_mut().chain(&mut self.useful_s).chain([&mut self.finalize_s]);
        times.for_each(|time| *time *= scale);
    }
}

/// Where one thread calls MPI for its team, the others' wait for it is MPI's too. `idle_s` is the teams' time
/// less their work.
fn mpi_in_teams(threads: &BTreeMap<u32, Clocks>, idle_s: f64) -> f64 {
    /// Clocks that are read one after the other differ a little.
    const SLACK: f64 = 1.02;
    let times = || threads.values().map(|it| it.mpi_in_teams);
    let may_have_taken_turns = times().sum::<f64>() <= SLACK * idle_s;
    if may_have_taken_turns { times().sum() } else { times().fold(0.0, f64::max) }.min(idle_s)
}

fn is_openacc_kernel(kind: Kind) -> bool {
    matches!(kind, Kind::OpenAcc(Construct::Parallel | Construct::Kernels))
}

/// What a process's regions had to do with a device.
struct Devices<'a> {
    records: &'a Records,
    /// The names that launched or moved something, and those that fell back to the host.
    used: FxHashSet<usize>,
    on_host: FxHashSet<usize>,
}

impl Devices<'_> {
    fn of(records: &Records) -> Devices<'_> {
        let names = |is_so: fn(&crate::Device) -> bool| {
            records.devices.iter().filter(|(_, device)| is_so(device)).map(|(name, _)| *name).collect()
        };
        let used = names(|it| it.launches > 0 || it.transfers.iter().flatten().any(|way| way.count > 0));
        Devices { records, used, on_host: names(|it| it.calls_on_host > 0) }
    }

    /// How much of a node's own time its thread spent on launching, moving and waiting.
    fn time_of(&self, node: &Node, name: usize, kind: Kind) -> f64 {
        if self.used.is_empty() || self.on_host.contains(&name) {
            return 0.0;
        }
        match kind {
            Kind::OpenMp(Construct::DataRegion) | Kind::OpenAcc(Construct::DataRegion) => {
                self.part_at_edges(name, node.thread) * node.exclusive
            }
            Kind::DoConcurrent if self.used.contains(&name) => node.exclusive,
            _ if kind.is_for_device() => node.exclusive,
            _ => 0.0,
        }
    }

    /// The rest of a data region's own time is that of the host's code inside it.
    fn part_at_edges(&self, name: usize, thread: u32) -> f64 {
        let edges = self.records.data_edges.iter().find(|(own, on, _)| (*own, *on) == (name, thread));
        let tally = self.records.tallies.iter().find(|it| (it.name, it.thread) == (name, thread));
        edges.zip(tally).map_or(0.0, |((.., seconds), tally)| (seconds / tally.exclusive).min(1.0))
    }
}
