//! Lists everything under the paths that the user named. Ignore files are not read, because generated sources
//! are often in them.

use std::fs;
use std::path::{Path, PathBuf};

use accinst_project::files::{self, COPY_MARKER};
use anyhow::{Result, bail};
use walkdir::WalkDir;

use crate::remarks::Remarks;

pub(crate) struct Item {
    pub(crate) path: PathBuf,
    /// Its place in a copy.
    pub(crate) relative: PathBuf,
    pub(crate) is_folder: bool,
    /// For a link that stays a link, its text. Other links are followed.
    pub(crate) link: Option<PathBuf>,
}

pub(crate) struct Listing {
    pub(crate) items: Vec<Item>,
}

/// Resolves links up to the last component, so that a link that the user named keeps its name.
fn located(path: &Path) -> std::io::Result<PathBuf> {
    match path.parent().zip(path.file_name()) {
        Some((parent, name)) if !path.is_dir() => Ok(Path::new(".").join(parent).canonicalize()?.join(name)),
        _ => path.canonicalize(),
    }
}

impl Listing {
    pub(crate) fn new(paths: &[PathBuf], output: Option<&Path>, remarks: &mut Remarks) -> Result<Listing> {
        let mut roots = Vec::new();
        for path in paths {
            match fs::metadata(path).and_then(|_| located(path)) {
                Ok(real) => roots.push((path, real)),
                Err(error) => remarks.problem(path, error),
            }
        }
        let Some((_, first)) = roots.first() else { bail!("{}", remarks.problems.join("\n")) };
        let holds_all =
            |folder: &&Path| folder.is_dir() && roots.iter().all(|(_, real)| real.starts_with(folder));
        let base = first.ancestors().find(holds_all).unwrap_or(Path::new("/"));
        let real_output = output.and_then(|output| located(output).ok());
        if let Some((output, real)) = output.zip(real_output.as_ref()) {
            if let Some((path, _)) = roots.iter().find(|(_, root)| root.starts_with(real)) {
                bail!(
                    "the output folder {} holds the input {}; choose another with -o, or use --in-place",
                    output.display(),
                    path.display()
                );
            }
            let holders = roots.iter().filter(|(_, root)| real.starts_with(root));
            remarks.notes.extend(holders.map(|(path, _)| {
                format!(
                    "the output folder {} is inside {}, and is left out of the copy",
                    output.display(),
                    path.display()
                )
            }));
        }

        let mut listing = Listing { items: Vec::new() };
        for (path, real) in &roots {
            let is_output = |folder: &Path| {
                real_output.as_ref() == Some(&real.join(folder.strip_prefix(path).unwrap_or(folder)))
            };
            listing.walk(path, real, real.strip_prefix(base).unwrap_or(real), is_output, remarks);
        }
        let mut seen = std::collections::HashSet::new();
        listing.items.retain(|item| seen.insert(item.relative.clone()));
        Ok(listing)
    }

    fn walk(
        &mut self,
        root: &Path,
        real_root: &Path,
        place: &Path,
        is_output: impl Fn(&Path) -> bool,
        remarks: &mut Remarks,
    ) {
        let relative = |path: &Path| {
            place.components().chain(path.strip_prefix(root).unwrap_or(path).components()).collect()
        };
        let mut walker = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        while let Some(result) = walker.next() {
            let entry = match result {
                Ok(entry) => entry,
                Err(error) => {
                    let path = error.path().unwrap_or(root);
                    let link = fs::read_link(path).ok();
                    match error.io_error() {
                        None => remarks
                            .problem(path, "it is a link to a folder that holds it, and is not followed"),
                        Some(cause) if link.is_some() && cause.kind() == std::io::ErrorKind::NotFound => {
                            remarks.notes.push(format!("{} is a link to nothing", path.display()));
                        }
                        Some(cause) => remarks.problem(path, cause),
                    }
                    self.items.extend(link.map(|link| Item {
                        path: path.to_owned(),
                        relative: relative(path),
                        is_folder: false,
                        link: Some(link),
                    }));
                    continue;
                }
            };
            let (path, is_folder, is_below) = (entry.path(), entry.file_type().is_dir(), entry.depth() > 0);
            let stays_inside = |link: &PathBuf| {
                link.is_relative() && path.canonicalize().is_ok_and(|it| it.starts_with(real_root))
            };
            let link = (is_below && entry.path_is_symlink())
                .then(|| fs::read_link(path).ok())
                .flatten()
                .filter(stays_inside);
            let is_foreign_folder = || files::is_foreign_folder(path) || is_output(path);
            let is_left_out = is_below
                && (is_folder && link.is_none() && is_foreign_folder() || entry.file_name() == COPY_MARKER);
            if is_folder && (is_left_out || link.is_some()) {
                walker.skip_current_dir();
            }
            if !is_folder && !entry.file_type().is_file() {
                remarks.notes.push(format!("{} is not a regular file, and is left out", path.display()));
            } else if !is_left_out {
                self.items.push(Item {
                    path: path.to_owned(),
                    relative: relative(path),
                    is_folder: is_folder && link.is_none(),
                    link,
                });
            }
        }
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        self.items
            .iter()
            .filter(|item| !item.is_folder && item.link.is_none())
            .map(|item| item.path.as_path())
    }
}
