//! The thread that takes samples from the kernel before its buffers fill, and unwinds them.

use std::io::PipeReader;
use std::ops::Range;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, SystemTime};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use crate::binary::Binary;
use crate::blocked::{Measured, Watcher};
use crate::kernel::{self, Event, Mapping, Rings, Snapshot};
use crate::processes::{Processes, RawStack};

/// How often what has been taken is handed on.
const BATCH_TIME: Duration = Duration::from_millis(500);

/// What has been taken since the last batch.
#[derive(Default)]
pub(crate) struct Batch {
    /// Addresses number these after those of the earlier batches.
    pub(crate) binaries: Vec<Arc<Binary>>,
    pub(crate) samples: Vec<Sample>,
    /// In all.
    pub(crate) lost: u64,
    pub(crate) is_last: bool,
}

pub(crate) struct Sample {
    pub(crate) process: u32,
    pub(crate) thread: u32,
    pub(crate) state: State,
    pub(crate) stack: RawStack,
    /// What it stands for.
    pub(crate) time: Duration,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum State {
    Running,
    InKernel,
    Blocked,
}

struct Taker {
    rings: Rings,
    window: Range<Duration>,
    processes: Processes,
    watcher: Watcher,
    /// Those that another core's buffer may yet have an earlier one for.
    events: Vec<(Duration, Event)>,
    samples: Vec<Sample>,
    binaries_sent: usize,
}

/// Goes on until the other end of `has_ended` is closed. With no rings, its batches only mark the time.
pub(crate) fn take(
    rings: Option<Rings>,
    window: Range<Duration>,
    measured: Measured,
    has_ended: &PipeReader,
    batches: &Sender<Batch>,
) {
    let mut taker = rings.map(|rings| Taker::new(rings, window, measured));
    let mut batch_due = kernel::now() + BATCH_TIME / 3;
    loop {
        let due = taker.as_ref().map_or(batch_due, |it| it.watcher.due);
        let is_last = wait(has_ended, taker.as_ref().map(|it| &it.rings), due);
        taker.iter_mut().for_each(|taker| taker.take_what_is_there());
        if is_last || kernel::now() >= batch_due {
            batch_due = kernel::now() + BATCH_TIME;
            let batch = Batch { is_last, ..taker.as_mut().map(Taker::batch).unwrap_or_default() };
            if batches.send(batch).is_err() || is_last {
                return;
            }
        }
    }
}

/// Returns whether the run has ended.
fn wait(has_ended: &PipeReader, rings: Option<&Rings>, until: Duration) -> bool {
    let descriptors = [has_ended.as_fd()].into_iter().chain(rings.into_iter().flat_map(Rings::descriptors));
    let mut watched: Vec<PollFd> = descriptors.map(|it| PollFd::new(it, PollFlags::POLLIN)).collect();
    let milliseconds = until.saturating_sub(kernel::now()).as_micros().div_ceil(1000);
    let _ = poll(&mut watched, PollTimeout::try_from(milliseconds).unwrap_or(PollTimeout::MAX));
    watched[0].any() == Some(true)
}

impl Taker {
    fn new(rings: Rings, window: Range<Duration>, measured: Measured) -> Taker {
        let (processes, watcher) = (Processes::default(), Watcher::new(kernel::now(), measured));
        Taker { rings, window, processes, watcher, events: Vec::new(), samples: Vec::new(), binaries_sent: 0 }
    }

    fn take_what_is_there(&mut self) {
        let (now, period) = (kernel::now(), self.rings.period());
        self.rings.drain(&mut self.events);
        self.events.sort_by_key(|(time, _)| *time);
        let later = self.events.split_off(self.events.partition_point(|(time, _)| *time <= now));
        for (time, event) in std::mem::replace(&mut self.events, later) {
            match event {
                Event::Sample(snapshot) => self.add_running(&snapshot, time),
                Event::Mapping { process, mapping } => {
                    let made = SystemTime::now() - kernel::now().saturating_sub(time);
                    self.processes.map(process, Mapping { made, ..mapping })
                }
                Event::Fork { parent, process, thread } => self.processes.fork(parent, process, thread),
                Event::Exec { process } => self.processes.exec(process),
                Event::Exit { process, thread } => self.processes.exit(process, thread),
            }
        }
        if now >= self.watcher.allowed {
            for (snapshot, time) in self.watcher.look(&mut self.processes, period) {
                self.add(&snapshot, State::Blocked, now, time);
            }
        }
    }

    fn add_running(&mut self, snapshot: &Snapshot, at: Duration) {
        let period = self.rings.period();
        let process = self.processes.living.get_mut(&snapshot.process);
        if let Some(process) = process.filter(|_| snapshot.thread == snapshot.process) {
            process.running += period;
        }
        self.add(snapshot, if snapshot.is_in_kernel { State::InKernel } else { State::Running }, at, period);
    }

    fn add(&mut self, snapshot: &Snapshot, state: State, at: Duration, time: Duration) {
        if self.window.contains(&at) {
            let thread = self.processes.lasting_id(snapshot.process, snapshot.thread);
            let stack = self.processes.unwind(snapshot);
            self.samples.push(Sample { process: snapshot.process, thread, state, stack, time });
        }
    }

    fn batch(&mut self) -> Batch {
        let binaries = self.processes.binaries[self.binaries_sent..].to_vec();
        self.binaries_sent += binaries.len();
        Batch { binaries, samples: std::mem::take(&mut self.samples), lost: self.rings.lost, is_last: false }
    }
}
