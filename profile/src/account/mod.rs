//! Where the whole run's time went, and the efficiencies of the POP model. It comes from clocks. Samples
//! only tell a script's other programs from its start-up.

mod usage;

use std::collections::BTreeMap;

use usage::Usage;

use crate::Profile;
use crate::process::Process;
use crate::record::Kind;
use crate::samples::Role;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Account {
    /// The mean of the ranks.
    pub parts: Parts,
    /// `None` if an OpenMP runtime did not tell of its waits. They are then in the parallel work.
    pub efficiency: Option<Efficiency>,
    pub knows_waits: bool,
    /// There is at least one.
    pub ranks: Vec<RankAccount>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RankAccount {
    pub number: u64,
    pub parts: Parts,
    /// Each thread's time outside MPI and the OpenMP runtime. The one that runs the serial code comes first.
    pub useful_s: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    ParallelWork,
    SerialWork,
    OpenMpWaits,
    Mpi,
    Device,
    StartUp,
}

impl Part {
    pub const ALL: [Part; 6] =
        [Part::ParallelWork, Part::SerialWork, Part::OpenMpWaits, Part::Mpi, Part::Device, Part::StartUp];

    pub fn name(self) -> &'static str {
        match self {
            Part::ParallelWork => "parallel work",
            Part::SerialWork => "serial work",
            Part::OpenMpWaits => "OpenMP waits",
            Part::Mpi => "MPI",
            Part::Device => "device waits and transfers",
            Part::StartUp => "start-up and exit",
        }
    }
}

/// Seconds that add up to the measured time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Parts([f64; Part::ALL.len()]);

impl std::ops::Index<Part> for Parts {
    type Output = f64;

    fn index(&self, part: Part) -> &f64 {
        &self.0[part as usize]
    }
}

impl std::ops::IndexMut<Part> for Parts {
    fn index_mut(&mut self, part: Part) -> &mut f64 {
        &mut self.0[part as usize]
    }
}

impl Parts {
    pub fn total(&self) -> f64 {
        self.0.iter().sum()
    }

    /// All but MPI and the start-up.
    pub(crate) fn computing(&self) -> f64 {
        self.total() - self[Part::Mpi] - self[Part::StartUp]
    }

    /// Shares out the cells of a bar, so that each part is within one cell of its due and none is left over.
    pub fn cells(&self, width: usize) -> [(Part, usize); Part::ALL.len()] {
        let (mut seconds, mut used) = (0.0, 0);
        Part::ALL.map(|part| {
            seconds += self[part];
            let end = (width as f64 * seconds / self.total()).round() as usize;
            (part, end.saturating_sub(std::mem::replace(&mut used, end)))
        })
    }

    fn add(&mut self, other: &Parts, weight: f64) {
        Part::ALL.into_iter().for_each(|part| self[part] += weight * other[part]);
    }
}

/// Each is from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Efficiency {
    /// The mean useful time of all threads of all ranks, over the greatest.
    pub load_balance: f64,
    /// The greatest over the run's time, less MPI's start-up and shut-down.
    pub communication: f64,
    /// The same two for whole ranks, with all their time outside MPI taken as useful.
    pub mpi_load_balance: f64,
    pub mpi_communication: f64,
}

impl Efficiency {
    pub fn parallel(self) -> f64 {
        self.load_balance * self.communication
    }

    pub fn mpi_parallel(self) -> f64 {
        self.mpi_load_balance * self.mpi_communication
    }

    /// What OpenMP and serial code make of the time that MPI leaves.
    pub fn openmp_parallel(self) -> f64 {
        (self.parallel() / self.mpi_parallel()).min(1.0)
    }
}

impl Account {
    /// The most that any rank has.
    pub fn threads(&self) -> usize {
        self.ranks.iter().map(|rank| rank.useful_s.len()).max().unwrap_or(1)
    }
}

/// The usage of each rank's processes together, or of all processes if they are no ranks.
#[derive(Default)]
pub(crate) struct Accounts {
    by_rank: BTreeMap<Option<u64>, Usage>,
    has_old_process: bool,
    /// What samples have seen of programs with no timer, team or call of MPI.
    pub(crate) serial_programs_s: f64,
}

impl Accounts {
    /// `kinds` has the kind of each of the process's names.
    pub(crate) fn add(&mut self, process: &Process, kinds: &[Kind]) {
        self.has_old_process |= !process.has_whole_run;
        self.by_rank.entry(process.rank).or_default().add(&Usage::of(process, kinds));
    }

    pub(crate) fn finish(mut self, measured_s: f64) -> Option<Account> {
        if self.by_rank.len() > 1 {
            self.by_rank.remove(&None);
        }
        if self.has_old_process || self.by_rank.is_empty() || measured_s <= 0.0 {
            return None;
        }
        // Processes that ran side by side count as their mean.
        self.by_rank.values_mut().for_each(|usage| usage.fit_into(measured_s));
        for usage in self.by_rank.values_mut() {
            usage.add_serial(self.serial_programs_s.min(measured_s - usage.parts.total()).max(0.0));
        }
        let run_s = self.by_rank.values().map(Usage::active_s).fold(0.0, f64::max);
        let knows_waits = self.by_rank.values().all(|usage| !usage.has_unseen_teams);
        let rank = |(number, usage): (Option<u64>, Usage)| {
            let mut parts = usage.parts;
            // A rank that has finished first waits for the others in MPI_Finalize.
            parts[Part::Mpi] += (run_s - usage.active_s()).min(usage.finalize_s);
            parts[Part::StartUp] = 0.0;
            parts[Part::StartUp] = (measured_s - parts.total()).max(0.0);
            RankAccount { number: number.unwrap_or(0), parts, useful_s: usage.useful_s }
        };
        let ranks: Vec<RankAccount> = self.by_rank.into_iter().map(rank).collect();
        let mut parts = Parts::default();
        ranks.iter().for_each(|rank| parts.add(&rank.parts, 1.0 / ranks.len() as f64));
        Some(Account {
            parts,
            efficiency: efficiency(&ranks, run_s).filter(|_| knows_waits),
            knows_waits,
            ranks,
        })
    }
}

fn efficiency(ranks: &[RankAccount], run_s: f64) -> Option<Efficiency> {
    let factors = |times: Vec<f64>| {
        let most = times.iter().copied().reduce(f64::max).filter(|&most| most > 0.0)?;
        Some((times.iter().sum::<f64>() / times.len() as f64 / most, (most / run_s).min(1.0)))
    };
    let (load_balance, communication) = factors(ranks.iter().flat_map(|it| it.useful_s.clone()).collect())?;
    let (mpi_load_balance, mpi_communication) =
        factors(ranks.iter().map(|it| it.parts.computing()).collect())?;
    Some(Efficiency { load_balance, communication, mpi_load_balance, mpi_communication })
}

/// The collector makes no file for a program that has no timer, team or call of MPI. Such a run was all
/// serial, unless its samples show parallel work that the collector did not see.
pub(crate) fn of_samples_alone(profile: &Profile) -> Option<Account> {
    /// Samples are estimates, and may add up to a little more than one thread's time.
    const ONE_THREAD: f64 = 1.1;
    let (sampled, measured_s) = (profile.sampled.as_ref()?, profile.measured_s());
    let is_parallel =
        |role| matches!(role, Role::Outlined | Role::Mpi | Role::OpenMpRuntime | Role::DeviceDriver);
    if sampled.running_s == 0.0 && sampled.blocked_s == 0.0
        || sampled.running_s > ONE_THREAD * measured_s
        || sampled.has_role(is_parallel)
    {
        return None;
    }
    let mut parts = Parts::default();
    parts[Part::SerialWork] = measured_s;
    let ranks = vec![RankAccount { number: 0, parts, useful_s: vec![measured_s] }];
    Some(Account { parts, efficiency: efficiency(&ranks, measured_s), knows_waits: true, ranks })
}
