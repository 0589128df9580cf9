//! Keeps each file's summary in the cache, under a digest of all that it was made from.

use std::fs;
use std::path::PathBuf;
use std::sync::{LazyLock, Once};
use std::time::Duration;

use accinst_grammars::Source;
use accinst_grammars::program::Surroundings;
use accinst_grammars::summary::Summary;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::cache;

const LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// Tells this build of the program from any other, which might summarise a file differently.
static PROGRAM: LazyLock<String> = LazyLock::new(|| {
    let file = std::env::current_exe().and_then(fs::metadata).ok();
    format!("{} {:?}", env!("CARGO_PKG_VERSION"), file.map(|it| (it.len(), it.modified().ok())))
});

pub(crate) fn summary(source: &Source, surroundings: &Surroundings) -> Summary {
    let path = path_of(source, surroundings);
    path.as_ref().and_then(|path| decode(&fs::read(path).ok()?)).unwrap_or_else(|| {
        let summary = Summary::of(source, surroundings);
        if let Some((path, folder)) = path.as_ref().and_then(|path| Some((path, path.parent()?))) {
            static TIDYING: Once = Once::new();
            TIDYING.call_once(|| cache::remove_old(folder, LIFETIME));
            cache::keep(path, encode(&summary));
        }
        summary
    })
}

fn path_of(source: &Source, surroundings: &Surroundings) -> Option<PathBuf> {
    let missing: Vec<&str> = surroundings.missing.iter().map(|include| include.name.as_str()).collect();
    let mut digest = Xxh3::new();
    digest.update(
        format!("{} {:?} {missing:?} {}", *PROGRAM, source.dialect(), surroundings.is_included).as_bytes(),
    );
    for file in surroundings.headers.iter().chain([&source]) {
        digest.update(&xxh3_64(file.text()).to_le_bytes());
    }
    Some(cache::root().ok()?.join("summaries").join(format!("{:032x}", digest.digest128())))
}

/// JSON after its own digest, so that any damage is a miss.
fn encode(summary: &Summary) -> Vec<u8> {
    let json = serde_json::to_vec(summary).expect("a summary is plain data");
    [&xxh3_64(&json).to_le_bytes()[..], &json].concat()
}

fn decode(bytes: &[u8]) -> Option<Summary> {
    let (digest, json) = bytes.split_first_chunk()?;
    (u64::from_le_bytes(*digest) == xxh3_64(json)).then(|| serde_json::from_slice(json).ok())?
}
