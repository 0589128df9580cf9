//! `verification.json` in a run's folder: what `accview verify` found, and what a device would have moved.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Error, replace_file};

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
    pub fn save(&self, folder: &Path) -> Result<(), Error> {
        let text = serde_json::to_string(&Stored { version: VERSION, verification: self })
            .expect("a verification is plain data");
        replace_file(&folder.join(FILE_NAME), text)
    }
}
