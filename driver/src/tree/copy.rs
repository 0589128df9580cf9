//! Writes an instrumented copy that builds as the original does.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path};

use accinst_project::files::COPY_MARKER;
use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use super::{Progress, Tree};
use crate::walk::Item;

const MARKER_HEADING: &[u8] = b"accinst copy 1\n";

impl Tree {
    /// The folder must be new, empty or an earlier copy. Files that a build has added to such a copy are
    /// kept.
    pub fn write_copy(&mut self, output: &Path, progress: &dyn Progress) -> Result<()> {
        let marker = output.join(COPY_MARKER);
        let earlier = fs::read(&marker).ok();
        if earlier.is_none()
            && output.exists()
            && !fs::read_dir(output).is_ok_and(|mut entries| entries.next().is_none())
        {
            bail!(
                "{} exists and accinst did not make it, so it is not overwritten; choose another folder \
                    with -o",
                output.display()
            );
        }
        let items = &self.listing.items;
        let names: Vec<&[u8]> = items
            .iter()
            .filter(|item| !item.is_folder)
            .map(|item| item.relative.as_os_str().as_bytes())
            .collect();
        fs::create_dir_all(output)
            .and_then(|()| fs::write(&marker, [MARKER_HEADING, &names.join(&0)].concat()))
            .with_context(|| format!("cannot write to {}", output.display()))?;
        remove_leftovers(output, &earlier.unwrap_or_default(), &names);

        let folders = items.iter().filter_map(|item| {
            if item.is_folder { Some(item.relative.as_path()) } else { item.relative.parent() }
        });
        for folder in folders.collect::<HashSet<_>>().into_iter().map(|folder| output.join(folder)) {
            // A link that an earlier copy had there may lead out of the copy.
            let _ = (folder != output && folder.is_symlink()).then(|| fs::remove_file(&folder));
            fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        }
        progress.begin("writing", names.len());
        let write = |(item, source): (&Item, &Option<usize>)| {
            let result = write_item(
                item,
                source.and_then(|index| self.instrumented(index)),
                &output.join(&item.relative),
            );
            progress.advance();
            result.err().map(|error| (item.path.clone(), error))
        };
        let failures: Vec<_> = items
            .par_iter()
            .zip(&self.sources)
            .filter(|(item, _)| !item.is_folder)
            .filter_map(write)
            .collect();
        for (path, error) in failures {
            let prefix = format!("{}: ", path.display());
            if !self.remarks.problems.iter().any(|known| known.starts_with(&prefix)) {
                self.remarks.problem(&path, format!("cannot copy it: {error}"));
            }
        }
        Ok(())
    }
}

/// Removes the files of an earlier copy whose originals are gone.
fn remove_leftovers(output: &Path, marker: &[u8], names: &[&[u8]]) {
    let current: HashSet<&&[u8]> = names.iter().collect();
    let listed = marker.strip_prefix(MARKER_HEADING).unwrap_or_default().split(|&byte| byte == 0);
    for name in listed.filter(|name| !current.contains(name)).map(|name| Path::new(OsStr::from_bytes(name))) {
        if name.components().all(|component| matches!(component, Component::Normal(_))) {
            let _ = fs::remove_file(output.join(name));
        }
    }
}

/// Sets times so that `make` rebuilds what has changed and no more: a file that is carried over for the first
/// time keeps its own, a file that is already right is not touched, and any other is new.
fn write_item(item: &Item, instrumented: Option<Vec<u8>>, destination: &Path) -> std::io::Result<()> {
    let existing = fs::symlink_metadata(destination).ok();
    if let Some(existing) = &existing {
        let size = instrumented
            .as_ref()
            .map(|text| text.len() as u64)
            .or(fs::metadata(&item.path).ok().map(|it| it.len()));
        if existing.is_file() && item.link.is_none() && Some(existing.len()) == size {
            let old = fs::read(destination)?;
            if instrumented
                .as_ref()
                .map_or_else(|| fs::read(&item.path).is_ok_and(|new| new == old), |new| *new == old)
            {
                return Ok(());
            }
        }
        fs::remove_file(destination)?;
    }
    if let Some(link) = &item.link {
        return std::os::unix::fs::symlink(link, destination);
    }
    let mut original = fs::File::open(&item.path)?;
    let metadata = original.metadata()?;
    let mut copy = fs::File::create_new(destination)?;
    match &instrumented {
        Some(text) => copy.write_all(text)?,
        None => drop(std::io::copy(&mut original, &mut copy)?),
    }
    if instrumented.is_none() && existing.is_none() {
        copy.set_modified(metadata.modified()?)?;
    }
    copy.set_permissions(metadata.permissions())
}
