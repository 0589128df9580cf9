//! Changes the user's own files, each in one step, and changes them back.

use std::fs;
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use accinst_instrumentor::{Dialect, stray_timer};
use anyhow::{Result, bail, ensure};
use rayon::prelude::*;
use tempfile::NamedTempFile;

use super::{Progress, Remarks, Tree};
use crate::temporary::Temporary;
use crate::walk::Listing;
use accinst_project::files;

impl Tree {
    pub fn write_in_place(&mut self, progress: &dyn Progress) {
        let sources = self.listed_sources();
        progress.begin("writing", sources.len());
        let write = |path: &Path, index: usize| {
            progress.advance();
            let Some(text) = self.instrumented(index) else { return Ok(()) };
            let undone = accinst_instrumentor::strip(&text).ok().flatten();
            ensure!(
                undone.as_ref().unwrap_or(&text) == self.project.files[index].source.text(),
                "it has text that looks like accinst's, so `accinst strip` could not restore it; instrument \
                    a copy instead"
            );
            if files::read(path)? == text { Ok(()) } else { replace(path, &text) }
        };
        let failures: Vec<_> = sources
            .par_iter()
            .filter_map(|(item, index)| Some((item.path.clone(), write(&item.path, *index).err()?)))
            .collect();
        failures.iter().for_each(|(path, error)| self.remarks.problem(path, error));
    }
}

/// Undoes [`Tree::write_in_place`], and returns how many files it changed. If it must refuse one, it changes
/// none.
pub fn strip(paths: &[PathBuf], progress: &dyn Progress) -> Result<(usize, Remarks)> {
    let mut remarks = Remarks::default();
    let listing = Listing::new(paths, None, &mut remarks)?;
    // Any file may have been included from a source, whatever its name.
    let could_be_source = |path: &&Path| {
        fs::metadata(path).is_ok_and(|it| it.len() <= 2 * accinst_instrumentor::Source::LARGEST as u64)
    };
    let files: Vec<&Path> = listing.files().filter(could_be_source).collect();
    progress.begin("stripping", files.len());
    let strip_file = |path: &Path| -> Result<Option<Vec<u8>>> {
        progress.advance();
        let text = fs::read(path)?;
        let is_source = Dialect::of_unit(path).or(Dialect::of_header(path, b"")).is_some();
        if let Some(line) = stray_timer(&text).filter(|_| is_source) {
            bail!(
                "line {line} is accinst's, but the first line that accinst wrote is gone; put that back, or \
                    remove the timers by hand"
            );
        }
        Ok(if text.contains(&0) { None } else { accinst_instrumentor::strip(&text)? })
    };
    let results: Vec<_> = files.par_iter().map(|&path| (path, strip_file(path))).collect();
    // Files include each other, so one that keeps its timers may need the others' too.
    let is_refused = |error: &anyhow::Error| !error.is::<std::io::Error>();
    let may_write = !results.iter().any(|(_, result)| result.as_ref().is_err_and(is_refused));
    let write = |(path, result): (_, Result<Option<Vec<u8>>>)| {
        let original = result.map(|original| original.filter(|_| may_write));
        (path, original.and_then(|it| it.map_or(Ok(false), |text| replace(path, &text).map(|()| true))))
    };
    let mut changed = 0;
    for (path, result) in results.into_par_iter().map(write).collect::<Vec<_>>() {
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
    let draft =
        Temporary::new(|| NamedTempFile::with_prefix_in(".accinst-", real.parent().unwrap_or(&real)))?;
    draft.as_file().write_all(text)?;
    // Only root may give a file away, and for anyone else the owner is right already or cannot be kept.
    let _ = std::os::unix::fs::fchown(draft.as_file(), Some(metadata.uid()), Some(metadata.gid()));
    draft.as_file().set_permissions(metadata.permissions())?;
    draft.as_file().sync_all()?;
    Ok(fs::rename(draft.path(), real)?)
}
