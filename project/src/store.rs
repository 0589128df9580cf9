//! Where summaries and findings are kept, each under a digest of all that it was made from.

use std::collections::HashMap;
use std::fs;
use std::sync::{Arc, Mutex, Once};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use crate::cache;
use crate::workspace::locked;

const LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// Each time that this much has been added in memory, what was not asked for meanwhile is forgotten.
const BYTES_PER_TURN: usize = 32 << 20;

/// By default it is the user's cache folder.
#[derive(Clone, Default)]
pub struct Store(Option<Arc<Mutex<Memory>>>);

#[derive(Default)]
struct Memory {
    used: HashMap<u128, Arc<[u8]>>,
    unused: HashMap<u128, Arc<[u8]>>,
    added_bytes: usize,
}

impl Store {
    /// It reads the cache folder, and keeps what is new in memory. An editor would otherwise fill that folder
    /// with every passing state of a file.
    pub fn in_memory() -> Store {
        Store(Some(Arc::default()))
    }

    pub(crate) fn get_or_make<T: Serialize + DeserializeOwned>(
        &self,
        key: u128,
        make: impl FnOnce() -> T,
    ) -> T {
        let folder = cache::root().ok().map(|root| root.join("summaries"));
        let path = folder.as_ref().map(|folder| folder.join(format!("{key:032x}")));
        let in_memory = self.0.as_deref().and_then(|memory| locked(memory).get(key));
        let on_disk = || decode(&fs::read(path.as_ref()?).ok()?);
        if let Some(known) = in_memory.and_then(|bytes| decode(&bytes)).or_else(on_disk) {
            return known;
        }
        let value = make();
        let bytes = encode(&value);
        if let Some(memory) = &self.0 {
            locked(memory).insert(key, bytes.into());
        } else if let Some((folder, path)) = folder.zip(path) {
            static TIDYING: Once = Once::new();
            TIDYING.call_once(|| cache::remove_old(&folder, LIFETIME));
            cache::keep(&path, bytes);
        }
        value
    }
}

impl Memory {
    fn insert(&mut self, key: u128, bytes: Arc<[u8]>) {
        self.added_bytes += bytes.len();
        self.used.insert(key, bytes);
        if self.added_bytes > BYTES_PER_TURN {
            (self.unused, self.added_bytes) = (std::mem::take(&mut self.used), 0);
        }
    }

    fn get(&mut self, key: u128) -> Option<Arc<[u8]>> {
        self.used.extend(self.unused.remove_entry(&key));
        self.used.get(&key).cloned()
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_keeps_what_is_in_use_and_does_not_grow_for_ever() {
        let (mut memory, megabyte): (_, Arc<[u8]>) = (Memory::default(), vec![0; 1 << 20].into());
        for key in 0..200 {
            memory.insert(key, megabyte.clone());
            assert!(memory.get(0).is_some());
        }
        assert!(memory.get(1).is_none() && memory.get(199).is_some());
    }
}
