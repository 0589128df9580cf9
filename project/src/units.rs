//! Reads source files together with the files that they include.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use accinst_grammars::summary::Modules;
use accinst_instrumentor::{Dialect, File, Include, Options, Plan, Source, strip};
use anyhow::Result;
use rayon::prelude::*;

use crate::Workspace;
use crate::files::read;
use crate::modules::Declarations;

/// How one kind of command finds and names files.
pub trait Locator: Sync {
    fn resolve(&self, includer: &Path, include: &Include) -> Option<PathBuf>;
    /// The path for timers and reports.
    fn name(&self, path: &Path) -> String;
    /// Whether a file that is instrumented already is read as its original.
    fn strips(&self) -> bool;
    fn has_read_one(&self) {}
    /// The file that holds a source's text.
    fn origin(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }
}

/// The same file has the same identity through any path or link.
type Identity = (u64, u64);

#[derive(Default)]
pub struct Units {
    pub files: Vec<File>,
    /// For each file, the path by which it was first reached.
    pub paths: Vec<PathBuf>,
    /// For each file, whether it was stripped of timers when it was read.
    pub was_instrumented: Vec<bool>,
    pub problems: Vec<(PathBuf, anyhow::Error)>,
    /// `None` for a file that could not be read.
    known: HashMap<Identity, Option<usize>>,
}

fn identity(path: &Path) -> std::io::Result<Identity> {
    fs::metadata(path).map(|metadata| (metadata.dev(), metadata.ino()))
}

impl Units {
    pub fn index_of(&self, path: &Path) -> Option<usize> {
        *self.known.get(&identity(path).ok()?)?
    }

    /// A plan for each file, which is empty for one that is refused. `problems` then has those that the
    /// filters admit.
    pub fn plan(&mut self, options: &Options) -> Vec<Plan> {
        let results = accinst_instrumentor::plan(&self.files, options).into_iter().zip(&self.paths);
        let plans = results
            .map(|(plan, path)| {
                plan.map_err(|why| self.problems.push((path.clone(), why.into()))).unwrap_or_default()
            })
            .collect();
        self.problems.retain(|(path, _)| options.filter.files.admit(path));
        plans
    }

    /// The same for a verifying build, which has marks and no timers. No filter applies to it.
    pub fn plan_marks(&mut self, options: &Options) -> Vec<Plan> {
        let workspace = Workspace::default();
        let declarations_for = |index: usize| {
            let (source, headers) =
                (&self.files[index].source, accinst_instrumentor::headers_of(&self.files, index));
            match source.may_hold_directives(&headers) {
                true => workspace.declarations_at(&self.paths[index], source, &headers),
                false => Declarations::default(),
            }
        };
        let declarations: Vec<Declarations> = (0..self.files.len()).map(declarations_for).collect();
        let modules: Vec<Modules> =
            declarations.iter().map(|it| it.modules.iter().map(|module| &**module).collect()).collect();
        let results =
            accinst_instrumentor::plan_marks(&self.files, &modules, options).into_iter().zip(&self.paths);
        results
            .map(|(plan, path)| {
                plan.map_err(|why| self.problems.push((path.clone(), why.into()))).unwrap_or_default()
            })
            .collect()
    }

    /// Reads `roots`, and then what they include, in the dialect of the first file to do so.
    pub fn load(&mut self, roots: Vec<(PathBuf, Dialect)>, locator: &impl Locator) {
        let mut wanted = roots;
        let mut unlinked = Vec::new();
        while !wanted.is_empty() {
            let mut fresh = Vec::new();
            for (path, dialect) in std::mem::take(&mut wanted) {
                match identity(&path) {
                    Ok(id) if self.known.contains_key(&id) => {}
                    Ok(id) => {
                        self.known.insert(id, None);
                        fresh.push((id, path, dialect));
                    }
                    Err(error) => self.problems.push((path, error.into())),
                }
            }
            let scanned: Vec<_> =
                fresh.par_iter().map(|(_, path, dialect)| scan(path, *dialect, locator)).collect();
            for ((id, path, dialect), result) in fresh.into_iter().zip(scanned) {
                let Scanned { source, was_instrumented, targets } = match result {
                    Ok(scanned) => scanned,
                    Err(error) => {
                        self.problems.push((path, error));
                        continue;
                    }
                };
                for (include, target) in source.includes().iter().zip(&targets) {
                    wanted.extend(
                        target.clone().map(|path| {
                            (path, Dialect { preprocessed: !include.is_fortran_line, ..dialect })
                        }),
                    );
                }
                self.known.insert(id, Some(self.files.len()));
                unlinked.push((self.files.len(), targets));
                self.files.push(File { name: locator.name(&path), source, includes: Vec::new() });
                self.paths.push(path);
                self.was_instrumented.push(was_instrumented);
            }
        }
        for (index, targets) in unlinked {
            self.files[index].includes = targets.iter().map(|path| self.index_of(path.as_ref()?)).collect();
        }
    }
}

struct Scanned {
    source: Source,
    was_instrumented: bool,
    /// For each include, the file that it names.
    targets: Vec<Option<PathBuf>>,
}

fn scan(path: &Path, dialect: Dialect, locator: &impl Locator) -> Result<Scanned> {
    let text = read(&locator.origin(path))?;
    let stripped = if locator.strips() { strip(&text)? } else { None };
    let was_instrumented = stripped.is_some();
    let source = Source::scan(stripped.unwrap_or(text), dialect)?;
    let targets = source.includes().iter().map(|include| locator.resolve(path, include)).collect();
    locator.has_read_one();
    Ok(Scanned { source, was_instrumented, targets })
}

/// Where a compiler looks first for a file in quotes.
pub fn beside(includer: &Path, include: &Include) -> Option<PathBuf> {
    Some(includer.parent()?.join(&include.name)).filter(|path| !include.angled && path.is_file())
}
