//! Changes the user's own files, each in one step, and changes them back.

use std::fs;
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::{Progress, Remarks, Tree};
use crate::project;
use crate::walk::Listing;

impl Tree {
    pub fn write_in_place(&mut self, progress: &dyn Progress) {
        let sources = self.listed_sources();
        progress.begin("writing", sources.len());
        let write = |path: &Path, index: usize| {
            progress.advance();
            let Some(text) = self.instrumented(index) else { return Ok(()) };
            let undone = accinst_instrumentor::strip(&text)?;
            ensure!(
                undone.as_ref().unwrap_or(&text) == self.project.files[index].source.text(),
                "it has text that looks like accinst's, so `accinst strip` could not restore it; instrument a copy instead"
            );
            if project::read(path)? == text { Ok(()) } else { replace(path, &text) }
        };
        let failures: Vec<_> = sources
            .par_iter()
            .filter_map(|(item, index)| Some((item.path.clone(), write(&item.path, *index).err()?)))
            .collect();
        failures.iter().for_each(|(path, error)| self.remarks.problem(path, error));
    }
}

/// Undoes [`Tree::write_in_place`], and returns how many files it changed.
pub fn strip(paths: &[PathBuf], progress: &dyn Progress) -> Result<(usize, Remarks)> {
    let mut remarks = Remarks::default();
    let listing = Listing::new(paths, None, &mut remarks)?;
    // Any file may have been included from a source, whatever its name.
    let could_be_source = |path: &&Path| {
        fs::metadata(path).is_ok_and(|it| it.len() <= 2 * accinst_instrumentor::Source::LARGEST as u64)
    };
    let files: Vec<&Path> = listing.files().filter(could_be_source).collect();
    progress.begin("stripping", files.len());
    let strip_file = |path: &Path| -> Result<bool> {
        progress.advance();
        let text = fs::read(path)?;
        let original = if text.contains(&0) { None } else { accinst_instrumentor::strip(&text)? };
        original.map_or(Ok(false), |original| replace(path, &original).map(|()| true))
    };
    let mut changed = 0;
    for (path, result) in files.iter().zip(files.par_iter().map(|path| strip_file(path)).collect::<Vec<_>>())
    {
        match result {
            Ok(was_changed) => changed += usize::from(was_changed),
            Err(error) => remarks.problem(path, error),
        }
    }
    Ok((changed, remarks))
}

/// A crash leaves either the old text or the new. Links, permissions and the owner stay as they were.
pub(crate) fn replace(path: &Path, text: &[u8]) -> Result<()> {
    let real = path.canonicalize()?;
    let metadata = fs::metadata(&real)?;
    let mut draft =
        tempfile::Builder::new().prefix(".accinst-").tempfile_in(real.parent().unwrap_or(&real))?;
    draft.write_all(text)?;
    // Only root may give a file away, and for anyone else the owner is right already or cannot be kept.
    let _ = std::os::unix::fs::fchown(draft.as_file(), Some(metadata.uid()), Some(metadata.gid()));
    draft.as_file().set_permissions(metadata.permissions())?;
    draft.as_file().sync_all()?;
    draft.persist(real)?;
    Ok(())
}
