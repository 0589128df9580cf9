//! What tuning keeps under `.accview`: the costs that a search has measured, and the clauses that have won.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use accinst_profile::{Directive, Profile, Tuned};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::Options;
use super::space::{Setting, describe};
use super::targets::Target;
use crate::run::{Job, home};
use crate::winners::{WINNERS, Winner, attach_winners, load, store};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Measured {
    Seconds(Vec<f64>),
    Dropped(String),
}

pub(super) struct Cache {
    path: PathBuf,
    /// By the region's place, and by its clauses.
    entries: BTreeMap<String, BTreeMap<String, Measured>>,
}

impl Cache {
    /// There is one for each program, machine and state of the sources.
    pub(super) fn open(job: &Job, options: &Options, sources: &[PathBuf]) -> Result<Cache> {
        let mut variables: Vec<_> = std::env::vars_os()
            .filter(|(name, _)| {
                ["OMP_", "ACC_", "GOMP_", "KMP_"].iter().any(|it| name.to_string_lossy().starts_with(it))
            })
            .collect();
        variables.sort();
        let machine = (nix::unistd::gethostname().ok(), std::thread::available_parallelism().ok());
        let mut hash = Xxh3::new();
        hash.update(
            format!(
                "{:?}",
                (&job.build, &job.command, &options.verify, options.timeout_s, variables, machine)
            )
            .as_bytes(),
        );
        let inputs = job.command[job.program_position() + 1..]
            .iter()
            .map(PathBuf::from)
            .filter(|path| path.metadata().is_ok_and(|it| it.is_file() && it.len() < 1 << 20));
        let files: std::collections::BTreeSet<PathBuf> = sources.iter().cloned().chain(inputs).collect();
        files.iter().for_each(|path| hash.update(&fs::read(path).unwrap_or_default()));
        let path = home()?.join(format!("search-{:016x}.json", hash.digest()));
        Ok(Cache { entries: if options.ignores_cache { BTreeMap::new() } else { load(&path) }, path })
    }

    pub(super) fn get(&self, target: &Target, setting: &Setting) -> Option<&Measured> {
        self.entries.get(&target.region.place())?.get(&describe(setting))
    }

    pub(super) fn count(&self, targets: &[Target]) -> usize {
        targets.iter().filter_map(|it| self.entries.get(&it.region.place())).map(BTreeMap::len).sum()
    }

    pub(super) fn add(
        &mut self,
        target: &Target,
        setting: &Setting,
        result: Result<f64, String>,
    ) -> Result<()> {
        let own = self.entries.entry(target.region.place()).or_default();
        match (own.entry(describe(setting)).or_insert(Measured::Seconds(Vec::new())), result) {
            (Measured::Seconds(all), Ok(seconds)) => all.push(seconds),
            (entry, Err(cause)) => *entry = Measured::Dropped(cause),
            (Measured::Dropped(_), Ok(_)) => {}
        }
        store(&self.path, &self.entries)
    }
}

/// Replaces what is kept for these targets, and shows it in the run that they were chosen from.
pub(super) fn save_winners(targets: &[Target], results: Vec<Option<Tuned>>, run: &Path) -> Result<()> {
    let (path, mut directives) = (home()?.join(WINNERS), Profile::read(run)?.directives.to_vec());
    let mut winners: Vec<Winner> = load(&path);
    for (target, tuned) in targets.iter().zip(results) {
        let Some(own) = directives
            .iter()
            .find(|it| Some(&it.file) == target.region.file.as_ref() && Some(it.line) == target.region.line)
        else {
            continue;
        };
        winners.retain(|it| it.file != own.file || it.mark != own.mark);
        winners.extend(tuned.map(|tuned| Winner { file: own.file.clone(), mark: own.mark.clone(), tuned }));
    }
    store(&path, winners)?;
    attach_winners(&mut directives);
    Ok(Directive::save_all(&directives, run)?)
}
