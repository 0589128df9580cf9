//! Keeps summaries, behaviours and findings in the cache, under a digest of all that they were made from.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use accinst_checker::{Behaviour, Finding};
use accinst_grammars::Source;
use accinst_grammars::program::Surroundings;
use accinst_grammars::summary::Summary;
use rayon::prelude::*;
use xxhash_rust::xxh3::{Xxh3, xxh3_64, xxh3_128};

use crate::{Prepared, Store};

/// Tells this build of the program from any other, which might summarise a file differently.
static PROGRAM: LazyLock<String> = LazyLock::new(|| {
    let file = std::env::current_exe().and_then(fs::metadata).ok();
    format!("{} {:?}", env!("CARGO_PKG_VERSION"), file.map(|it| (it.len(), it.modified().ok())))
});

pub(crate) fn summary(store: &Store, source: &Source, surroundings: &Surroundings) -> Summary {
    store.get_or_make(key("summary", source, surroundings), || Summary::of(source, surroundings))
}

pub(crate) fn behaviour(file: &Prepared) -> Behaviour {
    let make = || Behaviour::of(file.source(), &file.surroundings(), file.options());
    file.store.get_or_make(file_key("behaviour", file), make)
}

pub(crate) fn findings(file: &Prepared) -> Vec<Finding> {
    file.store.get_or_make(file_key("findings", file), || file.checked().findings)
}

pub(crate) fn program_findings(
    store: &Store,
    files: &[(&Path, Prepared)],
    is_partial: bool,
    check: impl FnOnce() -> Vec<Finding>,
) -> Vec<Finding> {
    let keys: Vec<_> = files.par_iter().map(|(path, file)| (path, file_key("program", file))).collect();
    store.get_or_make(xxh3_128(format!("{is_partial} {keys:?}").as_bytes()), check)
}

pub(crate) fn file_key(purpose: &str, file: &Prepared) -> u128 {
    let settings = format!("{purpose} {:?} {}", file.options(), file.declarations.digest);
    key(&settings, file.source(), &file.surroundings())
}

fn key(settings: &str, source: &Source, surroundings: &Surroundings) -> u128 {
    let missing: Vec<&str> = surroundings.missing.iter().map(|include| include.name.as_str()).collect();
    let mut digest = Xxh3::new();
    let (dialect, is_included) = (source.dialect(), surroundings.is_included);
    digest.update(format!("{} {settings} {dialect:?} {missing:?} {is_included}", *PROGRAM).as_bytes());
    for file in surroundings.headers.iter().chain([&source]) {
        digest.update(&xxh3_64(file.text()).to_le_bytes());
    }
    digest.digest128()
}
