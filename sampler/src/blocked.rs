//! The processor clock stands still for a thread that sleeps, or waits for a file. So this looks at each
//! process's first thread from time to time, and reads the stack of one that is blocked. It stops no thread.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustc_hash::FxHashSet;

use crate::kernel::{self, STACK_BYTES, Snapshot};
use crate::processes::Processes;
use crate::registers;

/// The time between looks while threads have lately been found blocked, and otherwise.
const OFTEN: Duration = Duration::from_millis(10);
const SELDOM: Duration = Duration::from_millis(120);
const LATELY: Duration = Duration::from_secs(1);
/// Looks are this many times as far apart as they take, however many processes there are.
const REST_FOR_EACH_LOOK: u32 = 200;

/// The ids of the processes in which the collector has measured something.
pub(crate) type Measured = Arc<Mutex<FxHashSet<u64>>>;

pub(crate) struct Watcher {
    measured: Measured,
    looked: Duration,
    found: Duration,
    /// When it may look again, if the sampler is awake anyway, and when it must.
    pub(crate) allowed: Duration,
    pub(crate) due: Duration,
}

impl Watcher {
    pub(crate) fn new(now: Duration, measured: Measured) -> Watcher {
        Watcher { measured, looked: now, found: Duration::ZERO, allowed: now + OFTEN, due: now + OFTEN }
    }

    /// Gives each blocked thread with the time that it stands for. `period` is that of the kernel's samples.
    pub(crate) fn look(&mut self, processes: &mut Processes, period: Duration) -> Vec<(Snapshot, Duration)> {
        let (now, mut work_before) = (kernel::now(), None);
        let interval = now - std::mem::replace(&mut self.looked, now);
        let (mut blocked, measured) =
            (Vec::new(), self.measured.lock().expect("no thread panics with the lock"));
        let is_measured = |id: u32| measured.contains(&id.into());
        for (&id, process) in &mut processes.living {
            let idle = interval.saturating_sub(std::mem::take(&mut process.running));
            // A shell or a launcher only waits for its children, and a program's helper waits for the
            // program.
            let is_bystander = process.living_children > 0 || process.parent.is_some_and(is_measured);
            if idle > period && (is_measured(id) || !is_bystander) {
                work_before.get_or_insert_with(own_processor_time);
                // Looks that come often stand for equal times, so that short waits get their due on average.
                let time = if now < self.found + LATELY { interval.min(idle.max(2 * OFTEN)) } else { idle };
                blocked.extend(snapshot_of(id).map(|snapshot| (snapshot, time)));
            }
        }
        self.found = if blocked.is_empty() { self.found } else { now };
        let pause = if now < self.found + LATELY { OFTEN } else { SELDOM };
        let work = work_before.map_or(Duration::ZERO, |before| own_processor_time() - before);
        self.allowed = now + OFTEN.max(work * REST_FOR_EACH_LOOK);
        self.due = self.allowed.max(now + pause);
        blocked
    }
}

fn own_processor_time() -> Duration {
    nix::time::ClockId::CLOCK_THREAD_CPUTIME_ID.now().map(Duration::from).unwrap_or_default()
}

/// Returns `None` if the thread runs, is ready to, or may not be looked at.
fn snapshot_of(process: u32) -> Option<Snapshot> {
    // The file ends with the stack pointer and the address of the instruction.
    let state = fs::read_to_string(format!("/proc/{process}/syscall")).ok()?;
    let mut numbers =
        state.split_whitespace().rev().map(|it| u64::from_str_radix(it.strip_prefix("0x")?, 16).ok());
    let (instruction, top) = (numbers.next()??, numbers.next()??);
    let mut stack = vec![0; STACK_BYTES as usize];
    let length = File::open(format!("/proc/{process}/mem")).ok()?.read_at(&mut stack, top).ok()?;
    stack.truncate(length);
    let registers = (registers::SAMPLED != 0).then(|| registers::of_blocked_thread(instruction, top));
    Some(Snapshot { process, thread: process, is_in_kernel: false, instruction, registers, stack })
}
