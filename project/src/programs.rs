//! Gathers the files that make up a program, and checks them together.

use std::collections::{BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use accinst_checker::{Behaviour, Finding};
use rayon::prelude::*;

use crate::modules::Area;
use crate::{Prepared, Workspace, files, original, summaries};

impl Workspace {
    /// The findings that take more than one procedure, in the programs that some files belong to. Each names
    /// its file by its real path.
    pub(crate) fn program_findings(&self, paths: &[&Path]) -> Vec<Finding> {
        let mut groups: HashMap<Option<Area>, BTreeSet<PathBuf>> = HashMap::new();
        for path in paths {
            groups.entry(self.area_of(path)).or_default().extend(path.canonicalize());
        }
        let check = |(area, named): (Option<Area>, BTreeSet<PathBuf>)| {
            let Some(entries) = area.and_then(|area| area.entries()) else {
                return self.check_together(named, true);
            };
            let is_for_gpu = |path: &Path| path.extension().is_some_and(|it| it == "cu" || it == "hip");
            let has_unread_sources = entries.iter().any(|entry| is_for_gpu(entry.path()));
            let sources = entries.iter().map(|entry| entry.path()).filter(|path| files::is_source(path));
            let real = sources.filter_map(|path| path.canonicalize().ok());
            let (built, others): (BTreeSet<_>, BTreeSet<_>) = real.partition(|path| self.may_be_built(path));
            let mut findings = self.check_together(built, has_unread_sources);
            findings.extend(self.check_together(&named & &others, true));
            findings
        };
        groups.into_iter().flat_map(check).collect()
    }

    fn check_together(&self, paths: BTreeSet<PathBuf>, is_partial: bool) -> Vec<Finding> {
        let text_of = |path: &Path| original(self.read(path).ok()?).ok();
        let prepare = |path: &'_ PathBuf| unless_panic(|| self.prepare(path, text_of(path)?, None).ok());
        let prepared: Vec<Option<Prepared>> = paths.par_iter().map(prepare).collect();
        let mut files: Vec<_> =
            paths.iter().zip(prepared).filter_map(|(path, it)| Some((path.as_path(), it?))).collect();
        if !files.iter().any(|(_, file)| file.has_directives()) {
            return Vec::new();
        }
        files.par_iter_mut().for_each(|(path, file)| self.add_declarations(path, file));
        summaries::program_findings(&self.store, &files, is_partial || files.len() < paths.len(), || {
            let behaviour = |(_, file): &(_, Prepared)| unless_panic(|| Some(summaries::behaviour(file)));
            let behaviours: Vec<Option<Behaviour>> =
                files.par_iter().with_max_len(1).map(behaviour).collect();
            let known: Vec<_> = files
                .iter()
                .zip(&behaviours)
                .filter_map(|((path, _), it)| Some((*path, it.as_ref()?)))
                .collect();
            accinst_checker::check_program(&known, is_partial || known.len() < paths.len())
        })
    }
}

/// A file that we fail on leaves a gap in the program, as one that cannot be read does, and no more.
fn unless_panic<T>(work: impl FnOnce() -> Option<T>) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()?
}
