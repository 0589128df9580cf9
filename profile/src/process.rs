//! Reads the file of one process, which may still be writing it. `runtime/collector/format.h` is the layout.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use memmap2::MmapOptions;

use crate::{Error, clock, io_error};

const MAGIC: u64 = u64::from_le_bytes(*b"ACCVIEW\0");
const VERSION: u64 = 1;
/// A time at or below this is running, and lacks the present tick.
const RUNNING: i64 = -1_000_000;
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
    pub(super) const HOST: usize = 16;
}

pub(crate) struct Process {
    pub(crate) pid: u64,
    pub(crate) rank: Option<u64>,
    pub(crate) is_alive: bool,
    pub(crate) has_finished: bool,
    /// The errno that made the collector lose data.
    pub(crate) loss: Option<i32>,
    /// From its first region to its end, or to now.
    pub(crate) seconds: f64,
    pub(crate) names: HashMap<u32, String>,
    pub(crate) tallies: Vec<Tally>,
}

/// One region on one thread. Times are in seconds.
#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) name: u32,
    pub(crate) thread: u32,
    pub(crate) entries: u64,
    pub(crate) inclusive: f64,
    pub(crate) exclusive: f64,
    /// The shortest and the longest call that has ended.
    pub(crate) range: Option<(f64, f64)>,
    /// How long it had been open at the end.
    pub(crate) open_for: Option<f64>,
    pub(crate) tasks_created: u64,
    pub(crate) task_work: f64,
}

/// The collector's lock lasts exactly as long as its process.
fn is_locked(file: &File) -> bool {
    matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))
}

/// The present tick, if the process is on this host.
fn tick_now(header: &[u64]) -> Option<i64> {
    let host = text(&header[field::HOST..HEADER_WORDS], usize::MAX);
    let is_local = nix::unistd::gethostname().is_ok_and(|name| name == host.trim_end_matches('\0'));
    is_local.then(|| clock::now(header[field::CLOCK])).flatten()
}

fn text(words: &[u64], length: usize) -> String {
    String::from_utf8_lossy(
        &words.iter().flat_map(|word| word.to_le_bytes()).take(length).collect::<Vec<u8>>(),
    )
    .into_owned()
}

/// Copies the first `limit` words of the file, each in one load.
fn snapshot(file: &File, limit: usize) -> std::io::Result<Vec<u64>> {
    let mapping = MmapOptions::new().map_raw_read_only(file)?;
    // SAFETY: a mapping is page-aligned and lives until the function returns. The collector changes the words only
    // with whole stores and never shrinks the file, and a relaxed load is allowed on read-only memory.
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
    let is_alive = is_locked(&file);
    if let Some(now) = tick_now(&header) {
        file.write_all_at(&now.to_le_bytes(), 8 * field::SEEN as u64)?;
    }
    Ok(!is_alive)
}

impl Process {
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

    fn decode(words: &[u64], is_alive: bool) -> Result<Process, &'static str> {
        let header = words.get(..HEADER_WORDS).ok_or("it is cut short")?;
        let rate = f64::from_bits(header[field::TICKS_PER_SECOND]);
        if header[0] != MAGIC || header[field::VERSION] != VERSION || !(1e3..1e12).contains(&rate) {
            return Err("its header is not a profile's");
        }
        // A living process may have grown the file since it was mapped.
        let used = (header[field::RECORDS] as usize).saturating_mul(RECORD_WORDS);
        let body = words.get(..used).or(is_alive.then_some(words)).ok_or("it is cut short")?;
        let Records { names, nodes, tallies } = Records::split(body)?;

        let last_event = nodes
            .iter()
            .map(|node| node[4])
            .chain(tallies.iter().map(|tally| tally[5]))
            .map(|tick| tick as i64)
            .max()
            .unwrap_or(0);
        let known_end = match header[field::FINISHED] {
            0 => is_alive.then(|| tick_now(header)).flatten().unwrap_or(header[field::SEEN] as i64),
            finished => finished as i64,
        };
        let end = known_end.max(last_event).max(header[field::STARTED] as i64);
        let seconds = |ticks: i64| ticks.max(0) as f64 / rate;
        let closed = |time: u64| {
            seconds(if (time as i64) <= RUNNING { (time as i64).saturating_add(end) } else { time as i64 })
        };

        let mut by_key: HashMap<(u32, u32), Tally> = HashMap::new();
        for (record, is_node) in nodes.iter().map(|it| (it, true)).chain(tallies.iter().map(|it| (it, false)))
        {
            let (thread, name) = ((record[0] >> 32) as u32, record[1] as u32);
            if !names.contains_key(&name) {
                // A root has no name, and a living process may be adding one.
                if name == 0 || is_alive {
                    continue;
                }
                return Err("a record names no region");
            }
            let tally = by_key.entry((thread, name)).or_insert(Tally { name, thread, ..Tally::default() });
            if is_node {
                tally.entries = tally.entries.saturating_add(record[2]);
                tally.exclusive += closed(record[3]);
            } else {
                let [inclusive, shortest, longest, opened] = [2, 3, 4, 5].map(|at| record[at] as i64);
                tally.inclusive = closed(record[2]);
                tally.range = (shortest <= longest).then(|| (seconds(shortest), seconds(longest)));
                tally.open_for = (inclusive <= RUNNING).then(|| seconds(end.saturating_sub(opened)));
                (tally.tasks_created, tally.task_work) = (record[6], seconds(record[7] as i64));
            }
        }
        let mut tallies: Vec<Tally> = by_key.into_values().collect();
        tallies.sort_by_key(|tally| (tally.name, tally.thread));
        Ok(Process {
            pid: header[field::PID],
            rank: header[field::RANK].checked_sub(1),
            is_alive,
            has_finished: header[field::FINISHED] != 0,
            loss: Some(header[field::LOSS] as i32).filter(|&errno| errno != 0),
            seconds: seconds(end.saturating_sub(header[field::STARTED] as i64)),
            names,
            tallies,
        })
    }
}

#[derive(Default)]
struct Records<'a> {
    names: HashMap<u32, String>,
    nodes: Vec<&'a [u64]>,
    tallies: Vec<&'a [u64]>,
}

impl Records<'_> {
    fn split(words: &[u64]) -> Result<Records<'_>, &'static str> {
        let mut records = Records::default();
        let mut at = HEADER_WORDS;
        while let Some(record) = words.get(at..at + RECORD_WORDS) {
            let (kind, length) = (record[0] as u32, (record[1] >> 32) as usize);
            let text_words = length.div_ceil(8 * RECORD_WORDS) * RECORD_WORDS;
            let id = (at / RECORD_WORDS) as u32;
            at += RECORD_WORDS;
            match kind {
                // A name that is being written has its length already, and no region.
                0 => at += if record[1] as u32 == 0 { text_words } else { 0 },
                1 => {
                    records
                        .names
                        .extend(words.get(at..at + text_words).map(|words| (id, text(words, length))));
                    at += text_words;
                }
                2 => records.nodes.push(record),
                3 => records.tallies.push(record),
                _ => return Err("a record is of no known kind"),
            }
        }
        Ok(records)
    }
}
