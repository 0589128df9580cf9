//! The advice that rests on figures of the whole run.

use super::Advice;
use crate::Profile;
use crate::wording::{duration, percent, plural};

pub(super) fn shared_cores(profile: &Profile) -> Option<Advice> {
    /// Any thread waits this long now and then, for the kernel's own work.
    const USUAL_WAIT_S: f64 = 0.005;
    /// Where the cores should be enough, others must take this part of the run.
    const BUSY_MACHINE: f64 = 0.1;
    let cores = profile.cores.filter(|cores| cores.queued_s > USUAL_WAIT_S)?;
    let part = profile.part(cores.queued_s)?;
    let wait = format!(
        "was ready to run and had no core for {} ({}). That looks like uneven work, whatever the code does",
        duration(cores.queued_s),
        percent(part)
    );
    let (evidence, remedy) = match cores.too_few() {
        Some(allowed) => (
            format!("{} threads share {}: one of them {wait}", cores.threads, plural(allowed, "core")),
            "Lower OMP_NUM_THREADS, or allow more cores: see taskset, OMP_PLACES, mpirun --bind-to and \
             srun --cpus-per-task",
        ),
        None if part >= BUSY_MACHINE => (
            format!("Threads share their cores with other work: one of them {wait}"),
            "Give each thread of each rank a core of its own, on a machine that does nothing else, and \
             measure again",
        ),
        None => return None,
    };
    Some(Advice::new("shared-cores", cores.queued_s.min(profile.measured_s()), evidence, remedy))
}

pub(super) fn long_chain(profile: &Profile) -> Option<Advice> {
    let span = profile.graph.span.as_ref()?;
    let (parallelism, threads) = (profile.parallelism()?, profile.working_threads as f64);
    let stake = span.seconds - profile.tasks.work_s? / threads;
    let &(region, seconds) = span.path.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    if parallelism > 0.75 * threads {
        return None;
    }
    let evidence = format!(
        "The tasks can keep only {parallelism:.1} of {threads} threads busy: their longest chain takes {}, \
         {} of it here",
        duration(span.seconds),
        duration(seconds)
    );
    let remedy = "Split this task, or drop dependences and waits that it does not need";
    Some(Advice { region: Some(region), ..Advice::new("long-task-chain", stake, evidence, remedy) })
}
