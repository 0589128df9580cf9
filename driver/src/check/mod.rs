//! Checks files and folders: finds each file's settings and headers, runs the rules, and applies their fixes.

pub mod report;
mod stored;
mod views;

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use accinst_checker::Severity;
pub(crate) use accinst_project::generated::lines_of;
use accinst_project::{files, generated};
use anyhow::{Result, anyhow, ensure};
use rayon::prelude::*;
pub(crate) use stored::UNKNOWN_DIALECT;
pub use views::{Flagged, Prepared, Workspace, fix, original};

use crate::remarks::Remarks;
use crate::tree::replace;
use crate::walk::Listing;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fixing {
    #[default]
    None,
    Safe,
    All,
}

#[derive(Default)]
#[non_exhaustive]
pub struct Outcome {
    /// Those with findings, in the order of their paths.
    pub files: Vec<Flagged>,
    pub files_read: usize,
    pub fixes_applied: usize,
    pub remarks: Remarks,
    /// Whether one of the remarks is a warning in a project that makes warnings fail.
    is_remark_denied: bool,
    /// The files that findings of other files point into.
    related: Vec<Flagged>,
}

impl Outcome {
    pub fn count(&self, severity: Severity) -> usize {
        self.files.iter().flat_map(|file| &file.findings).filter(|it| it.severity == severity).count()
    }

    pub fn fails(&self, denies_warnings: bool) -> bool {
        let has_denied_remark =
            self.is_remark_denied || (denies_warnings && !self.remarks.warnings.is_empty());
        has_denied_remark
            || self.files.iter().any(|file| {
                let least =
                    if denies_warnings || file.denies_warnings { Severity::Warning } else { Severity::Error };
                file.findings.iter().any(|finding| finding.severity >= least)
            })
    }
}

/// A file that cannot be handled becomes a problem in the result, and the others are still checked.
pub fn check(paths: &[PathBuf], workspace: &Workspace, fixing: Fixing) -> Result<Outcome> {
    let mut outcome = Outcome::default();
    let listing = Listing::new(paths, None, &mut outcome.remarks)?;
    let (workspace, named): (_, HashSet<&Path>) =
        (&workspace.0, paths.iter().map(PathBuf::as_path).collect());
    workspace.add_roots(paths);
    let mut sources = Vec::new();
    for path in listing.files() {
        let is_named = named.contains(path);
        if files::is_source(path) {
            // A bad accinst.toml stops everything, as no finding could be trusted to have its level.
            sources.extend((!workspace.excludes(path)? || is_named).then_some(path));
        } else if is_named {
            outcome.remarks.problem(
                path,
                "its name is not that of a C, C++ or Fortran file; rename it, or leave it out",
            );
        }
    }
    // A file that two paths lead to is listed under only one of them.
    let holds_no_source = |path: &&PathBuf| {
        let is_inside = |source: &&Path| {
            let real_paths = source.canonicalize().ok().zip(path.canonicalize().ok());
            real_paths.is_some_and(|(source, folder)| source.starts_with(folder))
        };
        path.is_dir()
            && !sources.iter().any(|source| source.starts_with(path))
            && !sources.iter().any(is_inside)
    };
    for folder in paths.iter().filter(holds_no_source) {
        outcome.remarks.warnings.push(format!(
            "{}: nothing was checked, because it holds no C, C++ or Fortran file that is not excluded; \
                check the path",
            folder.display()
        ));
        outcome.is_remark_denied |= workspace.denies_warnings_in(folder)?;
    }
    // A fault of ours in one file must not cost the findings of the others.
    let guarded = |path: &&Path| {
        catch_unwind(AssertUnwindSafe(|| check_file(path, workspace, fixing))).unwrap_or_else(|_| {
            Err(anyhow!("accinst failed on it; please report that, and exclude the file"))
        })
    };
    let results: Vec<_> = sources.par_iter().with_max_len(1).map(guarded).collect();
    let mut flagged = Vec::new();
    for (path, result) in sources.iter().zip(results) {
        match result {
            Ok((checked, fixes)) => {
                outcome.files_read += 1;
                outcome.fixes_applied += fixes;
                flagged.extend(checked);
            }
            Err(error) => outcome.remarks.problem(path, error),
        }
    }
    let all = workspace.all_findings(&sources, flagged);
    outcome.files = all.files.into_iter().map(Flagged::of).collect();
    outcome.related = all.related.into_iter().map(Flagged::of).collect();
    outcome.remarks.warnings.extend(all.warning.map(str::to_owned));
    Ok(outcome)
}

fn check_file(
    path: &Path,
    workspace: &accinst_project::Workspace,
    fixing: Fixing,
) -> Result<(Option<accinst_project::Flagged>, usize)> {
    let text = files::read(path)?;
    let is_instrumented = accinst_instrumentor::is_instrumented(&text);
    let mut prepared = workspace.prepare(path, original(text)?, None)?;
    let (mut findings, mut applied) = (prepared.findings(), 0);
    if fixing != Fixing::None && !generated::is_generated(path, prepared.source()) {
        (prepared, findings, applied) =
            prepared.fixed(findings, |fix| fix.is_safe || fixing == Fixing::All)?;
    }
    if applied > 0 {
        ensure!(
            !is_instrumented,
            "it is instrumented in place, so it is not fixed; run `accinst strip` first"
        );
        replace(path, prepared.source().text())?;
    }
    let checked = prepared.into_flagged(path, findings);
    Ok(((!checked.findings.is_empty()).then_some(checked), applied))
}
