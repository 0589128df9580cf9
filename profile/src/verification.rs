//! `verification.json` in a run's folder: what `accview verify` found, and what a device would have moved.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Error, io_error, replace_file};

pub(crate) const FILE_NAME: &str = "verification.json";
const VERSION: u64 = 1;

/// Counts and bytes are sums over all processes. Files are named as in the report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Verification {
    /// In the order of their files and places.
    pub findings: Vec<Finding>,
    /// Each directive of the rebuilt sources that uses a device, reached or not, and each call of the
    /// runtime's routines that moved data.
    pub directives: Vec<Directive>,
    /// The most that any one process had on its device at once.
    pub peak_bytes: u64,
    pub launches: u64,
    /// Those of the launches in which every access was also compared with other iterations' and queues'.
    pub watched_launches: u64,
    pub ranks: usize,
}

/// Lines and columns start at 1, columns count characters, and the end is the first place after it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
}

/// Its keys are those of `accinst check --format json`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    #[serde(flatten)]
    pub place: Place,
    /// `error`, `warning` or `hint`.
    pub severity: String,
    pub rule: String,
    /// It says how often the fault happened, if that was more than once.
    pub message: String,
    pub help: Option<String>,
    pub related: Vec<Related>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Related {
    #[serde(flatten)]
    pub place: Place,
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Directive {
    /// `None` in code that was not rebuilt.
    pub file: Option<String>,
    pub line: Option<u64>,
    /// As a profile names it, such as `acc parallel loop`, or the name of a routine, such as `acc_copyin`.
    pub directive: String,
    pub is_routine: bool,
    pub function: Option<String>,
    /// It is 0 for a directive that the run did not reach.
    pub calls: u64,
    pub launches: u64,
    /// Those that it moved, the most bytes first.
    pub arrays: Vec<Array>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Array {
    pub name: Option<String>,
    pub to_device: Traffic,
    pub from_device: Traffic,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    pub transfers: u64,
    pub bytes: u64,
    /// Those of the transfers that were needless, because nothing had changed or nothing read them.
    pub needless_transfers: u64,
    pub needless_bytes: u64,
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u64,
    #[serde(flatten)]
    verification: T,
}

impl Verification {
    /// Where the run in a folder has it, if it has one.
    pub fn path_in(folder: &Path) -> PathBuf {
        folder.join(FILE_NAME)
    }

    /// `None` if the run has none.
    pub(crate) fn read(folder: &Path) -> Result<Option<Verification>, Error> {
        let path = Verification::path_in(folder);
        let text = match std::fs::read(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            text => text.map_err(io_error(&path))?,
        };
        let damaged =
            |error: serde_json::Error| Error::Damaged { path: path.clone(), detail: error.to_string() };
        let stored: Stored<serde_json::Value> = serde_json::from_slice(&text).map_err(damaged)?;
        if stored.version > VERSION {
            return Err(Error::NewerFormat { path, version: stored.version });
        }
        serde_json::from_value(stored.verification).map_err(damaged)
    }

    pub fn save(&self, folder: &Path) -> Result<(), Error> {
        let text = serde_json::to_string(&Stored { version: VERSION, verification: self })
            .expect("a verification is plain data");
        replace_file(&Verification::path_in(folder), text)
    }

    /// How many findings have a severity.
    pub fn count(&self, severity: &str) -> usize {
        self.findings.iter().filter(|it| it.severity == severity).count()
    }

    /// The files that its findings and its directives are in.
    pub fn files(&self) -> BTreeSet<&str> {
        let of_findings = self.findings.iter().flat_map(Finding::places).map(|it| it.file.as_str());
        of_findings.chain(self.directives.iter().filter_map(|it| it.file.as_deref())).collect()
    }

    /// How many directives of the rebuilt sources the run reached, and how many there are.
    pub(crate) fn reach(&self) -> (usize, usize) {
        let all = self.written_directives().count();
        (all - self.unreached().count(), all)
    }

    pub fn unreached(&self) -> impl Iterator<Item = &Directive> {
        self.written_directives().filter(|it| it.calls == 0)
    }

    fn written_directives(&self) -> impl Iterator<Item = &Directive> {
        self.directives.iter().filter(|it| !it.is_routine && it.file.is_some())
    }

    /// Each array with a directive that moved it, the most bytes first.
    pub(crate) fn arrays(&self) -> Vec<(&Directive, &Array)> {
        let mut all: Vec<_> =
            self.directives.iter().flat_map(|it| it.arrays.iter().map(move |array| (it, array))).collect();
        all.sort_by_key(|(_, array)| Reverse(array.both_ways().bytes));
        all
    }
}

impl Finding {
    /// Its own, and then the related ones.
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        std::iter::once(&self.place).chain(self.related.iter().map(|it| &it.place))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}: {} [{}]", self.place, self.severity, self.message, self.rule)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl Directive {
    pub(crate) fn to_device(&self) -> Traffic {
        self.arrays.iter().map(|it| it.to_device).sum()
    }

    #[expect(clippy::wrong_self_convention, reason = "it names a direction")]
    pub(crate) fn from_device(&self) -> Traffic {
        self.arrays.iter().map(|it| it.from_device).sum()
    }

    pub fn both_ways(&self) -> Traffic {
        self.arrays.iter().map(Array::both_ways).sum()
    }
}

impl Array {
    pub(crate) fn both_ways(&self) -> Traffic {
        [self.to_device, self.from_device].into_iter().sum()
    }
}

impl std::iter::Sum for Traffic {
    fn sum<I: Iterator<Item = Traffic>>(all: I) -> Traffic {
        all.fold(Traffic::default(), |sum, it| Traffic {
            transfers: sum.transfers.saturating_add(it.transfers),
            bytes: sum.bytes.saturating_add(it.bytes),
            needless_transfers: sum.needless_transfers.saturating_add(it.needless_transfers),
            needless_bytes: sum.needless_bytes.saturating_add(it.needless_bytes),
        })
    }
}
