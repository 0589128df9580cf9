//! Keeps summaries, behaviours and findings in the cache, under a digest of all that they were made from.

use std::fs;
use std::path::Path;
use std::sync::{LazyLock, Once};
use std::time::Duration;

use accinst_checker::{Behaviour, Finding};
use accinst_grammars::Source;
use accinst_grammars::program::Surroundings;
use accinst_grammars::summary::Summary;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{Xxh3, xxh3_64, xxh3_128};

use crate::{Prepared, cache};

const LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// Tells this build of the program from any other, which might summarise a file differently.
static PROGRAM: LazyLock<String> = LazyLock::new(|| {
    let file = std::env::current_exe().and_then(fs::metadata).ok();
    format!("{} {:?}", env!("CARGO_PKG_VERSION"), file.map(|it| (it.len(), it.modified().ok())))
});

pub(crate) fn summary(source: &Source, surroundings: &Surroundings) -> Summary {
    cached(key("summary", source, surroundings), || Summary::of(source, surroundings))
}

pub(crate) fn behaviour(file: &Prepared) -> Behaviour {
    cached(file_key("behaviour", file), || Behaviour::of(file.source(), &file.surroundings(), file.options()))
}

pub(crate) fn findings(file: &Prepared) -> Vec<Finding> {
    cached(file_key("findings", file), || file.checked().findings)
}

pub(crate) fn program_findings(
    files: &[(&Path, Prepared)],
    is_partial: bool,
    check: impl FnOnce() -> Vec<Finding>,
) -> Vec<Finding> {
    let keys: Vec<_> = files.par_iter().map(|(path, file)| (path, file_key("program", file))).collect();
    cached(xxh3_128(format!("{is_partial} {keys:?}").as_bytes()), check)
}

fn file_key(purpose: &str, file: &Prepared) -> u128 {
    let settings = format!("{purpose} {:?} {}", file.options(), file.declarations.digest);
    key(&settings, file.source(), &file.surroundings())
}

fn cached<T: Serialize + DeserializeOwned>(key: u128, make: impl FnOnce() -> T) -> T {
    let Ok(folder) = cache::root().map(|root| root.join("summaries")) else { return make() };
    let path = folder.join(format!("{key:032x}"));
    fs::read(&path).ok().and_then(|bytes| decode(&bytes)).unwrap_or_else(|| {
        static TIDYING: Once = Once::new();
        TIDYING.call_once(|| cache::remove_old(&folder, LIFETIME));
        let value = make();
        cache::keep(&path, encode(&value));
        value
    })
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

/// The bytes follow their own digest, so that any damage is a miss.
pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    let bytes = postcard::to_stdvec(value).expect("it is plain data");
    [&xxh3_64(&bytes).to_le_bytes()[..], &bytes].concat()
}

fn decode<T: DeserializeOwned>(stored: &[u8]) -> Option<T> {
    let (digest, bytes) = stored.split_first_chunk()?;
    (u64::from_le_bytes(*digest) == xxh3_64(bytes)).then(|| postcard::from_bytes(bytes).ok())?
}
