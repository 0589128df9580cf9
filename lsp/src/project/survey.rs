//! What lies in the editor's folders.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use accinst_project::{files, history};
use walkdir::{DirEntry, WalkDir};

/// More than this is no project, but a home folder or a file system.
const MOST_ENTRIES: usize = 200_000;

#[derive(Clone, Default, PartialEq)]
pub(super) struct Survey {
    pub(super) roots: Vec<PathBuf>,
    /// In the order of their paths. There are none if it is too large.
    pub(super) sources: Vec<SourceFile>,
    /// The folders that are runs, or in which accview has been started.
    pub(super) run_places: Vec<PathBuf>,
    pub(super) is_too_large: bool,
}

#[derive(Clone, PartialEq)]
pub(super) struct SourceFile {
    pub(super) path: PathBuf,
    /// When it last changed, and its length. `cp -p`, `rsync` and `tar` can keep a time of modification, and
    /// some file systems count whole seconds.
    stamp: Option<(i64, i64, u64)>,
}

impl Survey {
    /// Folders that were too large are not gone through again, which takes seconds each time.
    pub(super) fn renewed(&self, roots: &[PathBuf]) -> Survey {
        if self.is_too_large && self.roots == roots { self.clone() } else { Survey::of(roots) }
    }

    /// Why the files that are not open cannot be checked, if they cannot.
    pub(super) fn obstacle(&self) -> Option<String> {
        let cause = match () {
            _ if self.is_too_large => format!("the folder holds over {MOST_ENTRIES} files"),
            _ if self.roots.is_empty() => "the editor has no project folder".to_owned(),
            _ => return None,
        };
        Some(format!("Only open files are checked, because {cause}. Open the project's own folder."))
    }

    pub(super) fn of(roots: &[PathBuf]) -> Survey {
        let (mut sources, mut run_places, mut count) = (Vec::new(), Vec::new(), 0);
        let mut is_wanted = |root: &Path, entry: &DirEntry| {
            let path = entry.path();
            if path.ends_with(history::HOME) || path.ends_with("run.json") {
                run_places.extend(path.parent().map(Path::to_owned));
            }
            let is_foreign = entry.file_type().is_dir() && files::is_foreign_folder(path);
            entry.depth() == 0 || !(is_foreign || entry.path_is_symlink() && leads_into(root, path))
        };
        for root in roots {
            let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
            for entry in walk.filter_entry(|entry| is_wanted(root, entry)).flatten() {
                count += 1;
                if count > MOST_ENTRIES {
                    return Survey { roots: roots.to_vec(), is_too_large: true, ..Survey::default() };
                }
                if entry.file_type().is_file() && files::is_source(entry.path()) {
                    let stamp = entry.metadata().ok().map(|it| (it.ctime(), it.ctime_nsec(), it.len()));
                    sources.push(SourceFile { path: entry.into_path(), stamp });
                }
            }
        }
        // One folder may lie inside another.
        let mut seen = HashSet::new();
        sources.retain(|source| seen.insert(source.path.clone()));
        Survey { roots: roots.to_vec(), sources, run_places, is_too_large: false }
    }
}

/// What such a link leads to is listed under its own name.
fn leads_into(root: &Path, link: &Path) -> bool {
    link.canonicalize()
        .ok()
        .zip(root.canonicalize().ok())
        .is_some_and(|(target, root)| target.starts_with(root))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_that_was_too_large_is_left_alone_until_the_folders_change() {
        let [own, other] =
            ["project", "timings"].map(|it| [Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(it)]);
        let large = Survey { roots: own.to_vec(), is_too_large: true, ..Survey::default() };
        assert!(large.renewed(&own).obstacle().unwrap().contains("over 200000 files"));
        assert_eq!(large.renewed(&other).obstacle(), None);
        assert!(large.renewed(&[]).obstacle().unwrap().contains("no project folder"));
    }
}
