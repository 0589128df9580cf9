//! Finds the files of a project, and those among them that define Fortran modules.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use accinst_grammars::program::Name;
use accinst_grammars::summary::Module;
use accinst_grammars::{Dialect, Source};
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};
use xxhash_rust::xxh3::xxh3_64;

use crate::files::COPY_MARKER;
use crate::{Unsaved, store};

/// A folder with more entries is not searched, so that a file in some huge folder is still checked at once.
const LARGEST_SEARCH: usize = 200_000;
const LARGEST_SEARCH_NEARBY: usize = 20_000;

/// How many folders above a file are searched when nothing says where its project starts.
const MOST_LEVELS_UP: usize = 2;

/// Some folders, and how many entries they may have.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Area {
    folders: Vec<PathBuf>,
    limit: usize,
}

/// The files that define each module.
#[derive(Default)]
pub(crate) struct Index(HashMap<Name, Vec<PathBuf>>);

/// Some modules, with a digest of all that they declare.
#[derive(Clone, Default)]
pub(crate) struct Declarations {
    pub(crate) modules: Vec<Arc<Module>>,
    pub(crate) digest: u64,
}

impl Declarations {
    pub(crate) fn of(module: Module) -> Declarations {
        Declarations { digest: xxh3_64(&store::encode(&module)), modules: vec![Arc::new(module)] }
    }

    pub(crate) fn add(&mut self, other: &Declarations) {
        self.modules.extend(other.modules.iter().cloned());
        self.digest = self.digest.wrapping_add(other.digest);
    }
}

impl Area {
    /// What lies in it, but for hidden folders and instrumented copies. `None` if that is past its limit.
    pub(crate) fn entries(&self) -> Option<Vec<DirEntry>> {
        let is_own = |entry: &DirEntry| {
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            let is_copy = entry.file_type().is_dir() && entry.path().join(COPY_MARKER).exists();
            entry.depth() == 0 || !(is_hidden || is_copy)
        };
        let walk = |folder: &PathBuf| WalkDir::new(folder).into_iter().filter_entry(is_own).flatten();
        let entries: Vec<DirEntry> = self.folders.iter().flat_map(walk).take(self.limit + 1).collect();
        (entries.len() <= self.limit).then_some(entries)
    }

    pub(crate) fn project(folders: Vec<PathBuf>) -> Area {
        Area { folders, limit: LARGEST_SEARCH }
    }

    /// A file's folder and then those above it, up to the top of its repository. A folder that everything
    /// lies in, such as the user's home, says nothing about what belongs together.
    pub(crate) fn around(folder: &Path) -> Vec<Area> {
        let shared = [dirs::home_dir(), Some(std::env::temp_dir()), Some("/tmp".into())];
        let is_shared = |above: &&Path| shared.iter().flatten().any(|it| it.starts_with(above));
        let mut folders = Vec::new();
        for above in
            folder.ancestors().take(1 + MOST_LEVELS_UP).take_while(|it| *it == folder || !is_shared(it))
        {
            folders.push(above);
            if above.join(".git").exists() {
                break;
            }
        }
        folders
            .into_iter()
            .map(|it| Area { folders: vec![it.to_owned()], limit: LARGEST_SEARCH_NEARBY })
            .collect()
    }
}

pub(crate) fn modules_defined_by(path: &Path, unsaved: &Unsaved) -> Option<BTreeSet<Name>> {
    let dialect = Dialect::of_unit(path).filter(|it| it.language.is_fortran())?;
    let source = Source::scan(unsaved.read(path).ok()?, dialect).ok()?;
    Some(source.module_names().defined.clone())
}

impl Index {
    pub(crate) fn of(area: &Area, unsaved: &Unsaved) -> Index {
        let entries = area.entries().unwrap_or_default();
        let modules_in = |entry: &DirEntry| {
            let names = modules_defined_by(entry.path(), unsaved)?;
            Some((!names.is_empty()).then(|| entry.path().canonicalize().ok())??).zip(Some(names))
        };
        let mut index = Index::default();
        for (path, names) in entries.par_iter().filter_map(modules_in).collect::<Vec<_>>() {
            for name in names {
                let paths = index.0.entry(name).or_default();
                paths.extend((!paths.contains(&path)).then(|| path.clone()));
            }
        }
        index
    }

    pub(crate) fn files_with(&self, module: &str) -> &[PathBuf] {
        self.0.get(module).map_or(&[], Vec::as_slice)
    }
}
