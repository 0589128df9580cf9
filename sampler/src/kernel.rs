//! Asks the kernel for samples of its processor clock, and reads them. The program gets no signal.

use std::ffi::OsStr;
use std::fmt;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use accinst_profile::samples::Method;
use nix::errno::Errno;
use nix::libc;
use nix::sched::{CpuSet, sched_getaffinity};
use nix::time::{ClockId, clock_gettime};
use nix::unistd::{Pid, SysconfVar, sysconf};
use perf_event::data::{Record, Sample};
use perf_event::events::Software;
use perf_event::{Builder, Clock, SampleFlag, Sampler};

use crate::registers::{self, Registers};

/// How much of a thread's stack each sample has. Callers beyond it are unknown.
pub(crate) const STACK_BYTES: u32 = 32 << 10;
/// The sizes of each core's buffer that are tried. Any user may lock the second.
const RING_BYTES: [usize; 3] = [2 << 20, 512 << 10, 128 << 10];
/// Beyond this in all, the largest size is not tried.
const AMPLE_BYTES: usize = 32 << 20;

/// The clock of the kernel's records.
pub(crate) fn now() -> Duration {
    clock_gettime(ClockId::CLOCK_MONOTONIC).map(Duration::from).unwrap_or_default()
}

pub(crate) enum Event {
    Sample(Snapshot),
    Mapping {
        process: u32,
        mapping: Mapping,
    },
    /// A new process or a new thread.
    Fork {
        parent: u32,
        process: u32,
        thread: u32,
    },
    Exec {
        process: u32,
    },
    Exit {
        process: u32,
        thread: u32,
    },
}

/// A thread at one instant.
pub(crate) struct Snapshot {
    pub(crate) process: u32,
    pub(crate) thread: u32,
    pub(crate) is_in_kernel: bool,
    /// In the program's own code.
    pub(crate) instruction: u64,
    pub(crate) registers: Option<Registers>,
    /// From the stack pointer up.
    pub(crate) stack: Vec<u8>,
}

#[derive(Clone)]
pub(crate) struct Mapping {
    pub(crate) addresses: std::ops::Range<u64>,
    pub(crate) offset: u64,
    pub(crate) path: PathBuf,
    pub(crate) inode: u64,
    /// When it was made, or at first when that was learnt.
    pub(crate) made: SystemTime,
}

/// Why the kernel gives no samples.
#[derive(Debug)]
pub enum Refusal {
    Event(io::Error),
    Memory,
}

impl fmt::Display for Refusal {
    fn fmt(&self, output: &mut fmt::Formatter) -> fmt::Result {
        /// From this level on, the kernels of Debian and Ubuntu let no ordinary user sample.
        const FORBIDDEN: i32 = 3;
        let level = std::fs::read_to_string("/proc/sys/kernel/perf_event_paranoid");
        let level = level.ok().and_then(|text| text.trim().parse::<i32>().ok());
        let Refusal::Event(error) = self else {
            return write!(
                output,
                "the kernel has too little locked memory left for samples; raise `ulimit -l` or \
                 kernel.perf_event_mlock_kb"
            );
        };
        match (Errno::from_raw(error.raw_os_error().unwrap_or(0)), level) {
            (Errno::EACCES, Some(level @ FORBIDDEN..)) => write!(
                output,
                "kernel.perf_event_paranoid is {level}; ask for `sysctl kernel.perf_event_paranoid=2`"
            ),
            (Errno::EMFILE, _) => write!(output, "accview may open too few files; raise `ulimit -n`"),
            _ => write!(
                output,
                "the kernel refused perf_event_open: {error}; in a container allow that call, as with \
                 `--cap-add PERFMON`, and elsewhere ask for `sysctl kernel.perf_event_paranoid=2`"
            ),
        }
    }
}

/// A buffer for each core. The kernel lets children inherit an event only if it is bound to one.
pub(crate) struct Rings {
    pub(crate) method: Method,
    pub(crate) lost: u64,
    rings: Vec<Sampler>,
}

impl Rings {
    pub(crate) fn open(hertz: u32, keeps_to_own_cores: bool) -> Result<Rings, Refusal> {
        let all = sysconf(SysconfVar::_NPROCESSORS_CONF).ok().flatten().unwrap_or(1) as usize;
        let own = sched_getaffinity(Pid::from_raw(0)).ok().filter(|_| keeps_to_own_cores);
        let may_use =
            |core: &usize| own.as_ref().is_none_or(|own: &CpuSet| own.is_set(*core).unwrap_or(true));
        let cores: Vec<usize> = (0..all).filter(may_use).collect();
        // By default an ordinary user may sample only the program's own side.
        let with_kernel = Rings::largest(Method { hertz, sees_kernel: true }, &cores);
        with_kernel.or_else(|_| Rings::largest(Method { hertz, sees_kernel: false }, &cores))
    }

    fn largest(method: Method, cores: &[usize]) -> Result<Rings, Refusal> {
        let too_large = usize::from(RING_BYTES[0] * cores.len() > AMPLE_BYTES);
        for &bytes in &RING_BYTES[too_large..] {
            let rings = cores.iter().filter_map(|&core| open_ring(method, core, bytes).transpose());
            match rings.collect() {
                Err(Refusal::Memory) => {}
                rings => return Ok(Rings { method, lost: 0, rings: rings? }),
            }
        }
        Err(Refusal::Memory)
    }

    pub(crate) fn period(&self) -> Duration {
        Duration::from_secs(1) / self.method.hertz
    }

    /// Each can be read once it is half full.
    pub(crate) fn descriptors(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        // SAFETY: a ring keeps its descriptor open, and the result borrows the rings.
        self.rings.iter().map(|ring| unsafe { BorrowedFd::borrow_raw(ring.as_raw_fd()) })
    }

    /// Adds all that the buffers hold to `events`, each with its time.
    pub(crate) fn drain(&mut self, events: &mut Vec<(Duration, Event)>) {
        for ring in &mut self.rings {
            while let Some(record) = ring.next_record() {
                let event = match record.parse_record() {
                    Ok(Record::Sample(sample)) => snapshot(&sample, record.misc()),
                    Ok(Record::Lost(lost)) => {
                        self.lost += lost.lost;
                        None
                    }
                    Ok(other) => change(other, record.misc()).zip(time_at_end(&record.to_contiguous())),
                    Err(_) => None,
                };
                events.extend(event.map(|(event, time)| (Duration::from_nanos(time), event)));
            }
        }
    }
}

/// Returns `None` for a core that is offline. The event is the calling thread's, and stays off for that. Its
/// children's copies come on when they call exec.
fn open_ring(method: Method, core: usize, bytes: usize) -> Result<Option<Sampler>, Refusal> {
    let mut builder = Builder::new(Software::CPU_CLOCK);
    builder.observe_self().one_cpu(core).inherit(true).enabled(false).enable_on_exec(true);
    builder.exclude_kernel(!method.sees_kernel).sample_period(1_000_000_000 / u64::from(method.hertz));
    builder.sample(SampleFlag::IP | SampleFlag::TID | SampleFlag::TIME);
    if registers::SAMPLED != 0 {
        builder.sample(SampleFlag::REGS_USER | SampleFlag::STACK_USER);
        builder.sample_regs_user(registers::SAMPLED).sample_stack_user(STACK_BYTES);
    }
    builder.mmap(true).mmap2(true).comm(true).comm_exec(true).task(true).sample_id_all(true);
    builder.clockid(Clock::MONOTONIC).wakeup_watermark(bytes / 2);
    match builder.build() {
        Ok(counter) => counter.sampled(bytes).map(Some).map_err(|_| Refusal::Memory),
        Err(error) if error.raw_os_error() == Some(libc::ENODEV) && core > 0 => Ok(None),
        Err(error) => Err(Refusal::Event(error)),
    }
}

/// Every record but a sample ends with the ids and the time that a sample would have.
fn time_at_end(record: &[u8]) -> Option<u64> {
    record.last_chunk().copied().map(u64::from_ne_bytes)
}

fn snapshot(sample: &Sample, flags: u16) -> Option<(Event, u64)> {
    const MODE: u16 = 7;
    const USER: u16 = 2;
    let is_in_kernel = flags & MODE != USER;
    let user = sample.regs_user().and_then(|it| registers::of_sample(&it.regs));
    let snapshot = Snapshot {
        process: sample.pid()?,
        thread: sample.tid()?,
        is_in_kernel,
        instruction: user.map(|(instruction, _)| instruction).or(sample.ip())?,
        registers: user.map(|(_, registers)| registers),
        stack: sample.stack_user().unwrap_or_default().to_vec(),
    };
    Some((Event::Sample(snapshot), sample.time()?))
}

fn change(record: Record, flags: u16) -> Option<Event> {
    const IS_EXEC: u16 = 1 << 13;
    match record {
        Record::Mmap2(it) => {
            let path = OsStr::from_bytes(&it.filename).into();
            let (addresses, inode) = (it.addr..it.addr + it.len, it.ino().unwrap_or(0));
            Some(Event::Mapping {
                process: it.pid,
                mapping: Mapping { addresses, offset: it.pgoff, path, inode, made: SystemTime::now() },
            })
        }
        Record::Fork(it) => Some(Event::Fork { parent: it.ppid, process: it.pid, thread: it.tid }),
        Record::Exit(it) => Some(Event::Exit { process: it.pid, thread: it.tid }),
        Record::Comm(it) if flags & IS_EXEC != 0 => Some(Event::Exec { process: it.pid }),
        _ => None,
    }
}
