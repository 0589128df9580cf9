//! The texts that an editor has and the disk has not.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use crate::files;

/// By the real paths of their files.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Unsaved(BTreeMap<PathBuf, Arc<[u8]>>);

impl Unsaved {
    /// Those of some texts that differ from their files.
    pub fn among(texts: impl IntoIterator<Item = (PathBuf, Vec<u8>)>) -> Unsaved {
        let differs = |(path, text): &(PathBuf, Vec<u8>)| files::read(path).is_ok_and(|saved| saved != *text);
        let with_real_path =
            |(path, text): (PathBuf, Vec<u8>)| Some((path.canonicalize().ok()?, text.into()));
        Unsaved(texts.into_iter().filter(differs).filter_map(with_real_path).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }

    /// A file as the editor has it, or else as it is on disk.
    pub(crate) fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let real = (!self.is_empty()).then(|| path.canonicalize().ok()).flatten();
        real.and_then(|real| self.0.get(&real)).map_or_else(|| files::read(path), |text| Ok(text.to_vec()))
    }
}
