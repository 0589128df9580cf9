//! What each thread of a team spent in a parallel region itself, outside the regions within it.
//!
//! Only the thread that opens a parallel region runs its timer. The others' times come from the team's
//! clocks, which run on in the regions within, so those regions' times are taken off here.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Waits;
use crate::process::{Member, Records};

#[derive(Default)]
pub(super) struct OwnTimes {
    pub(super) name: usize,
    pub(super) thread: u32,
    /// The time that no node of the thread holds, with its waits. It is 0 for the thread that ran the timer.
    pub(super) untimed_s: f64,
    pub(super) waits: Waits,
}

/// One thread in one region's teams.
#[derive(Default)]
struct Sum {
    /// In its own code and in MPI.
    working_s: f64,
    waits: Waits,
    runs_timer: bool,
}

pub(super) fn own_times(records: &Records) -> Vec<OwnTimes> {
    let mut sums = sums_of_members(&records.members);
    let in_tasks = take_off_inner_regions(records, &mut sums);
    let mut working: FxHashMap<u32, f64> = FxHashMap::default();
    for ((_, thread), sum) in &sums {
        *working.entry(*thread).or_default() += sum.working_s.max(0.0);
    }
    let own = |((name, thread), sum): ((usize, u32), Sum)| {
        // Tasks hang from the root, so the team that ran one is not known. Each gives up the same share.
        let share_of_tasks =
            in_tasks.get(&thread).map_or(0.0, |seconds| (seconds / working[&thread]).min(1.0));
        let waits = Waits { barrier: sum.waits.barrier.max(0.0), lock: sum.waits.lock.max(0.0) };
        let seconds = sum.working_s.max(0.0) * (1.0 - share_of_tasks) + waits.total();
        OwnTimes { name, thread, untimed_s: if sum.runs_timer { 0.0 } else { seconds }, waits }
    };
    sums.into_iter().map(own).collect()
}

/// By the region's name and the thread.
type Sums = BTreeMap<(usize, u32), Sum>;

fn sums_of_members(members: &[Member]) -> Sums {
    let (mut sums, clocked) = (Sums::new(), |it: &Member| it.busy + it.lock_wait + it.in_mpi);
    for team in members.chunk_by(|a, b| (a.name, a.size) == (b.name, b.size)) {
        let elapsed: f64 = team.iter().map(|member| member.elapsed).sum();
        // In nested teams, several threads have the same number.
        for place in team.chunk_by(|a, b| a.number == b.number) {
            let at_barriers = (elapsed - place.iter().map(clocked).sum::<f64>()).max(0.0);
            for member in place {
                let sum = sums.entry((member.name, member.thread)).or_default();
                sum.working_s += member.busy + member.in_mpi;
                sum.waits.add(Waits { barrier: at_barriers / place.len() as f64, lock: member.lock_wait });
                sum.runs_timer |= member.number == 0;
            }
        }
    }
    sums
}

/// Returns each thread's work in tasks, which are inside no team.
fn take_off_inner_regions(records: &Records, sums: &mut Sums) -> FxHashMap<u32, f64> {
    let tasks: FxHashSet<usize> =
        records.tallies.iter().filter(|tally| tally.tasks_created > 0).map(|tally| tally.name).collect();
    let mut in_tasks = FxHashMap::default();
    for node in &records.nodes {
        let Some(name) = node.name else { continue };
        let working_s = node.exclusive - node.waits.total();
        let team = records.names_around(node).find(|&outer| sums.contains_key(&(outer, node.thread)));
        if let Some(sum) = team.and_then(|team| sums.get_mut(&(team, node.thread))) {
            sum.working_s -= working_s;
            sum.waits.add(Waits { barrier: -node.waits.barrier, lock: -node.waits.lock });
        } else if tasks.contains(&records.names_around(node).last().unwrap_or(name)) {
            *in_tasks.entry(node.thread).or_default() += working_s;
        }
    }
    in_tasks
}
