//! The clauses that have won in tuning, which later runs show, and the form of the files that tuning keeps.

use std::fs;
use std::path::Path;

use accinst_profile::matching::Mark;
use accinst_profile::{Directive, Tuned};
use accinst_project::history::HOME;
use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const VERSION: u64 = 1;
pub(crate) const WINNERS: &str = "tuned.json";

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u64,
    entries: T,
}

/// Both files can be made again, so one that cannot be read counts as empty.
pub(crate) fn load<T: DeserializeOwned + Default>(path: &Path) -> T {
    let stored = fs::read(path).ok().and_then(|text| serde_json::from_slice::<Stored<T>>(&text).ok());
    stored.filter(|it| it.version == VERSION).map(|it| it.entries).unwrap_or_default()
}

pub(crate) fn store(path: &Path, entries: impl Serialize) -> Result<()> {
    let draft = path.with_extension("new");
    fs::write(&draft, serde_json::to_string(&Stored { version: VERSION, entries })?)
        .and_then(|()| fs::rename(&draft, path))
        .with_context(|| format!("cannot write {}", path.display()))
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Winner {
    pub(crate) file: String,
    pub(crate) mark: Mark,
    pub(crate) tuned: Tuned,
}

/// Gives each directive the clauses that won for it, as long as its region is unchanged.
pub(crate) fn attach_winners(directives: &mut [Directive]) {
    let winners: Vec<Winner> = load(&Path::new(HOME).join(WINNERS));
    for directive in directives {
        directive.tuned = winners
            .iter()
            .find(|it| it.file == directive.file && it.mark == directive.mark)
            .map(|it| it.tuned.clone());
    }
}
