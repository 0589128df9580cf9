//! Reads what runtime/verify/records.c has written. These files last only until the findings are made.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

/// A place in a program or a shared library.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
pub(super) struct Address {
    pub(super) binary: PathBuf,
    pub(super) address: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Action {
    Launch,
    Data,
    HostData,
    Enter,
    Exit,
    Update,
    Wait,
    Declare,
    Routine,
}

/// A call that a directive has become, or a call of a runtime routine.
#[derive(Debug, Deserialize)]
pub(super) struct Site {
    pub(super) code: Option<Address>,
    pub(super) action: Action,
    pub(super) routine: Option<String>,
    /// The number of a declared variable, for which there is no call.
    pub(super) declared: Option<usize>,
    #[serde(skip)]
    pub(super) calls: u64,
    #[serde(skip)]
    pub(super) launches: u64,
    #[serde(skip)]
    pub(super) watched_launches: u64,
}

/// One variable at one site.
#[derive(Debug, Deserialize)]
pub(super) struct Use {
    pub(super) site: usize,
    pub(super) name: Option<String>,
    #[serde(skip)]
    pub(super) to_host: Moved,
    #[serde(skip)]
    pub(super) to_device: Moved,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Moved {
    pub(super) all: Amount,
    /// The transfers of values that were there already, and of those that nothing read.
    pub(super) unchanged: Amount,
    pub(super) unread: Amount,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Amount {
    pub(super) transfers: u64,
    pub(super) bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum FaultKind {
    ReadsStale,
    ReadsUnset,
    ReadsOverwritten,
    ReadsGarbage,
    ReadsDropped,
    NotPresent,
    PartlyPresent,
    SectionTooLong,
    PastSection,
    Unmapped,
    Undeclared,
    Unattached,
    FreedWhileMapped,
    LeftMapped,
    Pending,
    Race,
    RemovedWhilePending,
}

/// The first time that it happened. Sites are given by their numbers.
#[derive(Debug, Deserialize)]
pub(super) struct Fault {
    #[serde(rename = "fault")]
    pub(super) kind: FaultKind,
    pub(super) is_on_device: bool,
    pub(super) is_write: bool,
    pub(super) other_is_write: bool,
    pub(super) code: Option<Address>,
    /// The earlier access.
    pub(super) other_code: Option<Address>,
    /// The address that was touched, if it is that of a static variable.
    pub(super) data: Option<Address>,
    pub(super) launch: Option<usize>,
    /// The pending work, what mapped the part that is present or the element after the array, or an update
    /// that left the element out.
    pub(super) other_site: Option<usize>,
    pub(super) mapped_at: Option<usize>,
    /// The directive that lost the value, or that mapped the structure with the pointer.
    pub(super) culprit: Option<usize>,
    pub(super) culprit_name: Option<String>,
    pub(super) loop_line: Option<usize>,
    pub(super) name: Option<String>,
    pub(super) subscripts: String,
    /// Whether the variable is a pointer of C's, whose name alone would not mean its data in a clause.
    pub(super) needs_section: bool,
    #[serde(skip)]
    pub(super) count: u64,
}

#[derive(Deserialize)]
struct Line {
    /// The place of its first counter.
    counters: usize,
    #[serde(flatten)]
    record: Record,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Record {
    Site(Site),
    Use(Use),
    Finding(Box<Fault>),
}

#[derive(Debug, Default)]
pub(super) struct Process {
    pub(super) sites: Vec<Site>,
    pub(super) uses: Vec<Use>,
    pub(super) faults: Vec<Fault>,
    pub(super) peak_bytes: u64,
    pub(super) unseen_launches: u64,
    pub(super) is_incomplete: bool,
}

impl Process {
    pub(super) fn read_all(folder: &Path) -> Result<Vec<Process>> {
        let paths = fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
        let mut paths: Vec<PathBuf> = paths.flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|it| it == "counts"));
        paths.sort();
        paths.iter().map(|path| Process::read(path)).collect()
    }

    fn read(path: &Path) -> Result<Process> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let counter = |place: usize| bytes.as_chunks().0.get(place).map_or(0, |it| u64::from_ne_bytes(*it));
        let amount = |first| Amount { transfers: counter(first), bytes: counter(first + 1) };
        let moved =
            |first| Moved { all: amount(first), unchanged: amount(first + 2), unread: amount(first + 4) };
        let mut process = Process {
            peak_bytes: counter(0),
            unseen_launches: counter(1),
            is_incomplete: counter(2) != 0,
            ..Process::default()
        };
        // A process that reached no directive has no lines.
        let lines = fs::read(path.with_extension("jsonl")).unwrap_or_default();
        for line in String::from_utf8_lossy(&lines).lines() {
            let Ok(Line { counters: first, record }) = serde_json::from_str(line) else {
                process.is_incomplete = true;
                break;
            };
            match record {
                Record::Site(site) => process.sites.push(Site {
                    calls: counter(first),
                    launches: counter(first + 1),
                    watched_launches: counter(first + 2),
                    ..site
                }),
                Record::Use(it) => {
                    process.uses.push(Use { to_host: moved(first), to_device: moved(first + 6), ..it })
                }
                Record::Finding(fault) => process.faults.push(Fault { count: counter(first), ..*fault }),
            }
        }
        Ok(process)
    }
}
