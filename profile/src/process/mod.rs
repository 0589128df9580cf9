//! Reads the file of one process, which may still be writing it. `runtime/collector/format.h` is the layout.

mod decoding;
mod records;

use std::fs::{File, TryLockError};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use decoding::{Clock, Raw};
use memmap2::MmapOptions;
pub(crate) use records::{Member, Node, PathCounts, Records, SEVERAL_TEXTS, Tally};

use crate::{Error, clock, io_error};

const MAGIC: u64 = u64::from_le_bytes(*b"ACCVIEW\0");
const VERSION: u64 = 4;
const RECORD_WORDS: usize = 8;
const HEADER_WORDS: usize = 4 * RECORD_WORDS;

/// The header's fields, as indices of 64-bit words.
mod field {
    pub(super) const VERSION: usize = 1;
    pub(super) const PID: usize = 2;
    pub(super) const CLOCK: usize = 3;
    pub(super) const TICKS_PER_SECOND: usize = 4;
    pub(super) const STARTED: usize = 5;
    pub(super) const FINISHED: usize = 6;
    pub(super) const SEEN: usize = 7;
    pub(super) const RECORDS: usize = 8;
    pub(super) const LOSS: usize = 9;
    pub(super) const RANK: usize = 10;
    pub(super) const UNTIL: usize = 11;
    pub(super) const FLAGS: usize = 12;
    pub(super) const SPAN: usize = 13;
    pub(super) const CLOCK_COST: usize = 14;
    pub(super) const STARTED_ON_CALENDAR: usize = 15;
    pub(super) const HOST: usize = 16;
}

/// The header's flags.
pub(crate) mod flag {
    pub(super) const SNAPSHOT: u64 = 1;
    pub(crate) const SPAN_IS_SHORT: u64 = 2;
    pub(crate) const SPAN_IS_UNKNOWN: u64 = 4;
    pub(crate) const NO_TARGET_DEVICE: u64 = 8;
    pub(crate) const WAS_PAUSED: u64 = 16;
    pub(crate) const FOREIGN_STOP: u64 = 32;
    pub(crate) const EVENTS_WERE_SCALED: u64 = 64;
    pub(crate) const EVENTS_FAILED: u64 = 128;
    pub(crate) const DEVICE_RECORDS_LOST: u64 = 256;
}

/// Times are in seconds.
pub(crate) struct Process {
    pub(crate) pid: u64,
    pub(crate) rank: Option<u64>,
    pub(crate) host: String,
    pub(crate) is_alive: bool,
    pub(crate) has_finished: bool,
    /// Whether it may have gone on after this snapshot of it was published.
    pub(crate) is_behind: bool,
    /// The errno that made the collector lose data.
    pub(crate) loss: Option<i32>,
    /// From its start to its end, or to now. Before version 4 it began at its first region.
    pub(crate) seconds: f64,
    pub(crate) flags: u64,
    /// Before version 3, the collector did not follow a team from one barrier to the next.
    pub(crate) has_phases: bool,
    /// Before version 4, it saw neither MPI nor the teams that have no timer.
    pub(crate) has_whole_run: bool,
    pub(crate) span: f64,
    pub(crate) clock_cost: f64,
    pub(crate) records: Records,
    pub(crate) axis: Axis,
}

/// Places a process's ticks on the calendar, which all hosts share.
#[derive(Clone, Copy)]
pub(crate) struct Axis {
    /// Its first and its last tick.
    pub(crate) ticks: (i64, i64),
    /// The first, in nanoseconds since 1970.
    pub(crate) started: i64,
    rate: f64,
}

impl Axis {
    /// In nanoseconds since 1970.
    pub(crate) fn time(self, tick: i64) -> i64 {
        self.started.saturating_add((tick.saturating_sub(self.ticks.0) as f64 * 1e9 / self.rate) as i64)
    }
}

/// The collector's lock lasts exactly as long as its process.
fn is_locked(file: &File) -> bool {
    matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))
}

/// The present tick, if the process is on this host.
fn tick_now(header: &[u64]) -> Option<i64> {
    (host(header) == crate::this_host()).then(|| clock::now(header[field::CLOCK])).flatten()
}

fn host(header: &[u64]) -> String {
    text(&header[field::HOST..HEADER_WORDS], usize::MAX).trim_end_matches('\0').to_owned()
}

pub(crate) fn text(words: &[u64], length: usize) -> String {
    String::from_utf8_lossy(
        &words.iter().flat_map(|word| word.to_le_bytes()).take(length).collect::<Vec<u8>>(),
    )
    .into_owned()
}

/// Copies the first `limit` words of the file, each in one load.
pub(crate) fn snapshot(file: &File, limit: usize) -> std::io::Result<Vec<u64>> {
    let mapping = MmapOptions::new().map_raw_read_only(file)?;
    // SAFETY: a mapping is page-aligned and lives until the function returns. The collector changes the words
    // only with whole stores and never shrinks the file, and a relaxed load is allowed on read-only memory.
    let words =
        unsafe { std::slice::from_raw_parts(mapping.as_ptr().cast::<AtomicU64>(), mapping.len() / 8) };
    let load = |word: &AtomicU64| {
        let value = word.load(Ordering::Relaxed);
        // A record's kind, in its first word, is written after the rest.
        std::sync::atomic::fence(Ordering::Acquire);
        value
    };
    Ok(words.iter().take(limit).map(load).collect())
}

/// Notes in the file that its process was alive just now, so that a reader knows when a killed one ended.
/// Returns whether it has gone. It then did so since the last call, so this note must be its last.
pub(crate) fn mark_seen(path: &Path) -> std::io::Result<bool> {
    let file = File::options().read(true).write(true).open(path)?;
    let header = snapshot(&file, HEADER_WORDS)?;
    if header.len() < HEADER_WORDS || header[0] != MAGIC {
        return Ok(false);
    }
    if header[field::FLAGS] & flag::SNAPSHOT != 0 {
        return Ok(true);
    }
    let is_alive = is_locked(&file);
    if let Some(now) = tick_now(&header) {
        file.write_all_at(&now.to_le_bytes(), 8 * field::SEEN as u64)?;
    }
    Ok(!is_alive)
}

/// The id of the process that wrote a file, or `None` if the file does not start as a collector's does.
pub(crate) fn writer_of(path: &Path) -> Option<u64> {
    match snapshot(&File::open(path).ok()?, field::PID + 1).ok()?[..] {
        [MAGIC, _, pid] => Some(pid),
        _ => None,
    }
}

/// How many records a process has handed out. It grows whenever the process has a new name.
pub(crate) fn record_count(path: &Path) -> Option<u64> {
    snapshot(&File::open(path).ok()?, HEADER_WORDS).ok()?.get(field::RECORDS).copied()
}

/// The bytes of a copy that other hosts can read, or `None` if the header is not written yet. Call
/// [`mark_seen`] first.
pub(crate) fn copy_for_publishing(path: &Path, has_gone: bool) -> std::io::Result<Option<Vec<u8>>> {
    let mut words = snapshot(&File::open(path)?, usize::MAX)?;
    if words.len() < HEADER_WORDS || words[0] != MAGIC {
        return Ok(None);
    }
    words[field::FLAGS] |= if has_gone { 0 } else { flag::SNAPSHOT };
    words.truncate((words[field::RECORDS] as usize).saturating_mul(RECORD_WORDS));
    Ok(Some(words.iter().flat_map(|word| word.to_le_bytes()).collect()))
}

impl Process {
    /// With `--memory` a shell or a launcher has a file too, since it allocates.
    pub(crate) fn has_only_allocated(&self) -> bool {
        let records = &self.records;
        !records.allocation_sites.is_empty()
            && records.tallies.is_empty()
            && records.teamwork.is_empty()
            && records.counters.is_empty()
    }

    /// Returns `None` for a file whose header is not written yet.
    pub(crate) fn read(path: &Path) -> Result<Option<Process>, Error> {
        let file = File::open(path).map_err(io_error(path))?;
        let is_alive = is_locked(&file);
        let words = snapshot(&file, usize::MAX).map_err(io_error(path))?;
        if words.first().is_none_or(|&magic| magic == 0)
            && (is_alive || words.iter().skip(HEADER_WORDS).all(|&word| word == 0))
        {
            return Ok(None);
        }
        if let [MAGIC, version, ..] = words[..]
            && version > VERSION
        {
            return Err(Error::NewerFormat { path: path.to_owned(), version });
        }
        Process::decode(&words, is_alive)
            .map(Some)
            .map_err(|detail| Error::Damaged { path: path.to_owned(), detail: detail.to_owned() })
    }

    /// Each version has zeros wherever the next has more.
    fn decode(words: &[u64], is_alive: bool) -> Result<Process, &'static str> {
        let header = words.get(..HEADER_WORDS).ok_or("it is cut short")?;
        let rate = f64::from_bits(header[field::TICKS_PER_SECOND]);
        if header[0] != MAGIC || header[field::VERSION] == 0 || !(1e3..1e12).contains(&rate) {
            return Err("its header is not a profile's");
        }
        let tick = |field: usize| header[field] as i64;
        let is_snapshot = header[field::FLAGS] & flag::SNAPSHOT != 0;
        // A living process may have grown the file since it was mapped.
        let is_growing = is_alive || is_snapshot;
        let used = (header[field::RECORDS] as usize).saturating_mul(RECORD_WORDS);
        let is_whole_records = words.len().is_multiple_of(RECORD_WORDS);
        let body = words.get(..used).or((is_growing && is_whole_records).then_some(words));
        let raw = Raw::split(body.ok_or("it is cut short")?)?;

        let known_end = match tick(field::FINISHED) {
            0 => is_alive.then(|| tick_now(header)).flatten().unwrap_or(tick(field::SEEN)),
            finished => finished,
        };
        let until = if header[field::VERSION] == 1 { i64::MAX } else { tick(field::UNTIL) };
        let clock = Clock {
            rate,
            start: tick(field::STARTED),
            end: known_end.min(until).max(raw.last_event()).max(tick(field::STARTED)),
        };
        let clock_cost = f64::from_bits(header[field::CLOCK_COST]) / rate;
        Ok(Process {
            pid: header[field::PID],
            rank: header[field::RANK].checked_sub(1),
            host: host(header),
            is_alive,
            has_finished: tick(field::FINISHED) != 0,
            is_behind: is_snapshot && tick(field::FINISHED) == 0,
            loss: Some(header[field::LOSS] as i32).filter(|&errno| errno != 0),
            seconds: clock.since(header[field::STARTED]),
            flags: header[field::FLAGS],
            has_phases: header[field::VERSION] >= 3,
            has_whole_run: header[field::VERSION] >= 4,
            span: clock.seconds(header[field::SPAN]),
            clock_cost: if (0.0..1e-3).contains(&clock_cost) { clock_cost } else { 0.0 },
            records: raw.decode(clock, is_growing)?,
            axis: Axis {
                ticks: (tick(field::STARTED), clock.end),
                started: tick(field::STARTED_ON_CALENDAR),
                rate,
            },
        })
    }
}
