//! Reads one process's trace. `runtime/collector/format.h` is the layout.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::path::Path;

use serde_json::Value;

use crate::folder::{Listed, list_processes};
use crate::process::{self, Process};
use crate::{Error, RunInfo, io_error};

const UNIT_WORDS: usize = (64 << 10) / 8;

mod event {
    pub(super) const CHUNK: u64 = 1;
    pub(super) const TIME: u64 = 2;
    pub(super) const ENTER: u64 = 3;
    pub(super) const LEAVE: u64 = 4;
    pub(super) const RUN_TASK: u64 = 5;
    pub(super) const SHARE: u64 = 6;
    pub(super) const PARENT: u64 = 7;
    pub(super) const ARGUMENT: u64 = 8;
    pub(super) const SAMPLE: u64 = 9;
    pub(super) const MARK: u64 = 10;
    pub(super) const TRANSFER: u64 = 11;
}

/// A `name` is an index into the process's names, and a time is in nanoseconds since the run's start.
pub(crate) enum Event {
    Enter(Slice),
    /// It is cut if the process, or its trace, ended first.
    Leave {
        slice: Slice,
        is_cut: bool,
    },
    Parent {
        parent: u64,
        child: u64,
    },
    Argument {
        task: u64,
        name: usize,
        value: Value,
    },
    Sample {
        name: usize,
        value: f64,
    },
    Mark {
        name: usize,
    },
    Transfer {
        name: usize,
        start: u64,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct Slice {
    pub(crate) name: usize,
    pub(crate) start: u64,
    pub(crate) task: Option<u64>,
    /// Whether it is a worker's part of a parallel region, which is no call of that region.
    pub(crate) is_share: bool,
}

/// The processes of a run that has a trace.
pub(crate) struct Traces {
    pub(crate) processes: Vec<Listed>,
    /// In nanoseconds since 1970.
    pub(crate) origin: i64,
}

impl Traces {
    pub(crate) fn find(folder: &Path, info: &RunInfo) -> Result<Traces, Error> {
        let processes = list_processes(folder)?;
        if info.control.trace_mb.is_none() {
            return Err(Error::NoTrace(folder.to_owned()));
        }
        // Another host's clock may be behind.
        let origin = processes.iter().map(|it| it.started).fold((info.started * 1e9) as i64, i64::min);
        Ok(Traces { processes, origin })
    }

    pub(crate) fn read(&self, listed: &Listed) -> Result<Trace, Error> {
        let path = listed.path.with_extension("trace");
        let words = match File::open(&path) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Vec::new(),
            file => file.and_then(|file| process::snapshot(&file, usize::MAX)).map_err(io_error(&path))?,
        };
        let (mut chunks, mut at) = (BTreeMap::<u32, Vec<Range<usize>>>::new(), 0);
        while let Some(&first) = words.get(at) {
            // A chunk that a kill left without its first word is all zeros.
            let (is_chunk, units) = (first & 15 == event::CHUNK, (first >> 8 & 0xff_ffff).max(1) as usize);
            let end = (at + UNIT_WORDS * if is_chunk { units } else { 1 }).min(words.len());
            if is_chunk {
                chunks.entry((first >> 32) as u32).or_default().push(at + 1..end);
            }
            at = end;
        }
        // The profile is read last, so that it has every name that a living process's events use.
        Ok(Trace { process: listed.read()?, words, chunks, origin: self.origin })
    }
}

pub(crate) struct Trace {
    pub(crate) process: Process,
    words: Vec<u64>,
    chunks: BTreeMap<u32, Vec<Range<usize>>>,
    origin: i64,
}

/// An event as it is stored.
struct Raw<'a> {
    kind: u64,
    name: Option<usize>,
    tick: i64,
    words: &'a [u64],
}

impl Trace {
    pub(crate) fn threads(&self) -> impl Iterator<Item = u32> {
        self.chunks.keys().copied()
    }

    pub(crate) fn time(&self, tick: i64) -> u64 {
        self.process.axis.time(tick).saturating_sub(self.origin).max(0) as u64
    }

    fn raw_events(&self, thread: u32) -> impl Iterator<Item = Raw<'_>> {
        self.chunks[&thread].iter().flat_map(move |chunk| {
            let (mut rest, mut tick) = (&self.words[chunk.clone()], 0i64);
            std::iter::from_fn(move || {
                let first = *rest.first().filter(|&&word| word != 0)?;
                let (words, after) = rest[1..].split_at_checked((first >> 4 & 15) as usize)?;
                let kind = first & 15;
                tick = match words {
                    [absolute] if kind == event::TIME => *absolute as i64,
                    _ => tick.saturating_add((first >> 32) as i64),
                };
                rest = after;
                let name =
                    self.process.records.name_ids.binary_search(&((first >> 8 & 0xff_ffff) as u32)).ok();
                Some(Raw { kind, name, tick, words })
            })
        })
    }

    /// The regions that were entered before measuring began, the outermost first.
    fn open_at_start(&self, thread: u32) -> Vec<usize> {
        let (mut depth, mut names) = (0usize, Vec::new());
        for raw in self.raw_events(thread) {
            match raw.kind {
                event::ENTER | event::RUN_TASK | event::SHARE => depth += 1,
                event::LEAVE if depth == 0 => names.extend(raw.name),
                event::LEAVE => depth -= 1,
                _ => {}
            }
        }
        names.into_iter().rev().collect()
    }

    /// Gives a thread's events in the order of time, with every slice ended and properly nested.
    pub(crate) fn walk<E>(
        &self,
        thread: u32,
        mut visit: impl FnMut(u64, Event) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut stack, mut now) = (Vec::<Slice>::new(), self.time(self.process.axis.ticks.0));
        for name in self.open_at_start(thread) {
            stack.push(Slice { name, start: now, task: None, is_share: false });
            visit(now, Event::Enter(stack[stack.len() - 1]))?;
        }
        for Raw { kind, name, tick, words } in self.raw_events(thread) {
            now = now.max(self.time(tick));
            let event = match (kind, name, words) {
                (event::ENTER | event::RUN_TASK | event::SHARE, Some(name), _) => {
                    stack.push(Slice {
                        name,
                        start: now,
                        task: words.first().copied(),
                        is_share: kind == event::SHARE,
                    });
                    Event::Enter(stack[stack.len() - 1])
                }
                (event::LEAVE, Some(name), _) => {
                    let is_left =
                        |it: &Slice| it.name == name && words.first().is_none_or(|&id| it.task == Some(id));
                    let Some(at) = stack.iter().rposition(is_left) else { continue };
                    // Tasks that overlap the one that leaves are split there.
                    stack[at..]
                        .iter()
                        .rev()
                        .try_for_each(|&slice| visit(now, Event::Leave { slice, is_cut: false }))?;
                    stack.remove(at);
                    for slice in &mut stack[at..] {
                        slice.start = now;
                        visit(now, Event::Enter(*slice))?;
                    }
                    continue;
                }
                (event::PARENT, _, &[parent, child]) => Event::Parent { parent, child },
                (event::ARGUMENT, Some(name), &[task, kind, _, ..]) => {
                    Event::Argument { task, name, value: argument(kind, &words[2..]) }
                }
                (event::SAMPLE, Some(name), &[bits]) => Event::Sample { name, value: f64::from_bits(bits) },
                (event::MARK, Some(name), _) => Event::Mark { name },
                (event::TRANSFER, Some(name), &[start]) => {
                    Event::Transfer { name, start: self.time(start as i64).min(now) }
                }
                _ => continue,
            };
            visit(now, event)?;
        }
        let dropped = self.process.records.dropped.iter().find(|it| it.thread == thread);
        now = now.max(self.time(dropped.map_or(self.process.axis.ticks.1, |it| it.since)));
        stack.into_iter().rev().try_for_each(|slice| visit(now, Event::Leave { slice, is_cut: true }))
    }
}

/// The types are those of TaskStubs. A pointer and an array are given by their address.
fn argument(kind: u64, words: &[u64]) -> Value {
    match kind {
        0 => (words[0] as i64).into(),
        1 => words[0].into(),
        2 => f64::from_bits(words[0]).into(),
        3 => process::text(words, usize::MAX).split('\0').next().into(),
        _ => format!("{:#x}", words[0]).into(),
    }
}
