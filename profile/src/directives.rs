//! `directives.json` in a run's folder: what the sources said when it ran, for advice and for comparing runs.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::matching::Mark;
use crate::{Error, Profile, Region, replace_file};

pub(crate) const FILE_NAME: &str = "directives.json";
const VERSION: u64 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Directive {
    /// As the report names it.
    pub file: String,
    pub line: u64,
    /// Where its code ends.
    #[doc(hidden)]
    #[serde(default)]
    pub last_line: Option<u64>,
    #[serde(flatten)]
    pub mark: Mark,
    /// What `--exclude-kind` calls it.
    pub kind: Option<String>,
    /// For an OpenMP loop that a team shares, the kind of its `schedule`, or an empty string if it has none.
    pub schedule: Option<String>,
    /// What `accinst check` found on it, or in its code.
    pub findings: Vec<Finding>,
    /// `error`, `warning` or `hint`, by the rule of each of those findings. Older runs have none.
    #[doc(hidden)]
    #[serde(default)]
    pub severities: BTreeMap<String, String>,
    /// What `accview tune` found for it as it is.
    #[serde(default)]
    pub tuned: Option<Tuned>,
    /// What the compiler said about vectorising its loops, if that is known.
    #[doc(hidden)]
    #[serde(default)]
    pub vectorisation: Option<Vec<Remark>>,
}

#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Remark {
    pub line: u64,
    pub vectorised: bool,
    /// In the compiler's words.
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tuned {
    /// Each keyword, with its argument.
    pub clauses: Vec<(String, String)>,
    /// The part of the region's time that they saved, and its 99% confidence interval.
    pub gain: f64,
    pub interval: (f64, f64),
}

impl Tuned {
    /// The clauses as a directive has them.
    pub fn text(&self) -> String {
        self.clauses
            .iter()
            .map(|(keyword, argument)| format!("{keyword}({argument})"))
            .collect::<Vec<_>>()
            .join(" ")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub line: u64,
    pub message: String,
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u64,
    directives: T,
}

impl Directive {
    /// The figures hold without this file, so one that cannot be read counts as empty.
    pub(crate) fn read_all(folder: &Path) -> Vec<Directive> {
        let stored =
            std::fs::read(folder.join(FILE_NAME)).ok().and_then(|text| serde_json::from_slice(&text).ok());
        stored.filter(|it: &Stored<_>| it.version == VERSION).map(|it| it.directives).unwrap_or_default()
    }

    pub fn save_all(directives: &[Directive], folder: &Path) -> Result<(), Error> {
        let text = serde_json::to_string(&Stored { version: VERSION, directives })
            .expect("directives are plain data");
        replace_file(&folder.join(FILE_NAME), text)
    }
}

impl Profile {
    pub fn directive_of(&self, region: &Region) -> Option<&Directive> {
        self.directives
            .iter()
            .find(|it| Some(it.line) == region.line && Some(&it.file) == region.file.as_ref())
    }
}
