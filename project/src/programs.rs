//! Gathers the files that make up a program, and checks them together.

use std::collections::{BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use accinst_checker::{Behaviour, Finding};
use accinst_grammars::Dialect;
use rayon::prelude::*;

use crate::modules::Area;
use crate::{Workspace, files, original, summaries};

impl Workspace {
    /// The findings that take more than one procedure, in the programs that some files belong to. Each names its
    /// file by its real path. `unsaved` is a file's text in an editor.
    pub fn program_findings(&self, paths: &[&Path], unsaved: Option<(&Path, &[u8])>) -> Vec<Finding> {
        let mut groups: HashMap<Option<Area>, BTreeSet<PathBuf>> = HashMap::new();
        for path in paths {
            groups.entry(self.area_of(path)).or_default().extend(path.canonicalize());
        }
        let check = |(area, named): (Option<Area>, BTreeSet<PathBuf>)| {
            let is_source = |path: &&Path| Dialect::of_unit(path).or(Dialect::of_header(path, b"")).is_some();
            let Some(entries) = area.and_then(|area| area.entries()) else {
                return self.check_together(named, true, unsaved);
            };
            let sources = entries.iter().map(|entry| entry.path()).filter(is_source);
            let real = sources.filter_map(|path| path.canonicalize().ok());
            let (built, others): (BTreeSet<_>, BTreeSet<_>) = real.partition(|path| self.may_be_built(path));
            let mut findings = self.check_together(built, false, unsaved);
            findings.extend(self.check_together(&named & &others, true, unsaved));
            findings
        };
        groups.into_iter().flat_map(check).collect()
    }

    fn check_together(
        &self,
        paths: BTreeSet<PathBuf>,
        is_partial: bool,
        unsaved: Option<(&Path, &[u8])>,
    ) -> Vec<Finding> {
        let text_of = |path: &Path| match unsaved {
            Some((edited, text)) if edited == path => Some(text.to_vec()),
            _ => original(files::read(path).ok()?).ok(),
        };
        let has_directives = |path: &PathBuf| {
            let file = text_of(path).and_then(|text| self.prepare(path, text, None).ok());
            file.is_some_and(|it| it.source().may_hold_directives(&it.surroundings().headers))
        };
        if !paths.par_iter().any(has_directives) {
            return Vec::new();
        }
        // A file that cannot be read, or that we fail on, leaves a gap in the program and no more.
        let behaviour = |path: &PathBuf| {
            let summarise = || Some(summaries::behaviour(&self.prepare_any(path, text_of(path)?).ok()?));
            catch_unwind(AssertUnwindSafe(summarise)).ok()?
        };
        let paths = Vec::from_iter(paths);
        let behaviours: Vec<Option<Behaviour>> = paths.par_iter().with_max_len(1).map(behaviour).collect();
        let known: Vec<_> = paths
            .iter()
            .zip(&behaviours)
            .filter_map(|(path, it)| Some((path.as_path(), it.as_ref()?)))
            .collect();
        accinst_checker::check_program(&known, is_partial || known.len() < paths.len())
    }
}
