//! Adds the findings of whole programs to those of their files.

use std::collections::{BTreeMap, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use accinst_checker::Finding;
use accinst_project::files::{self, tidy};
use accinst_project::{Prepared, Workspace, original};

use super::{Flagged, Outcome};

/// Only findings that lie in `sources` are kept, though they may point into any file.
pub(super) fn add_findings(sources: &[&Path], workspace: &Workspace, outcome: &mut Outcome) {
    let Ok(findings) = catch_unwind(AssertUnwindSafe(|| workspace.program_findings(sources))) else {
        let warning = "accinst failed on following calls from file to file, so some findings may be missing; \
            please report that";
        return outcome.remarks.warnings.push(warning.to_owned());
    };
    let named: HashMap<PathBuf, PathBuf> =
        sources.iter().filter_map(|path| Some((path.canonicalize().ok()?, tidy(path)))).collect();
    let here = std::env::current_dir().unwrap_or_default();
    let shown =
        |real: &Path| named.get(real).map_or(real.strip_prefix(&here).unwrap_or(real), |it| it).to_owned();
    let mut by_file: BTreeMap<&Path, Vec<Finding>> = BTreeMap::new();
    for mut finding in findings {
        finding.related.iter_mut().flat_map(|it| &mut it.file).for_each(|path| *path = shown(path));
        if let Some(path) = finding.file.as_ref().and_then(|real| named.get(real)) {
            by_file.entry(path).or_default().push(finding);
        }
    }
    let read = |path: &Path| workspace.prepare(path, original(files::read(path).ok()?).ok()?, None).ok();
    let mut files: BTreeMap<PathBuf, Flagged> =
        outcome.files.drain(..).map(|it| (it.path.clone(), it)).collect();
    for (path, findings) in by_file {
        let Some(prepared) = read(path) else { continue };
        let mut all = files.remove(path).map(|it| it.findings).unwrap_or_default();
        accinst_checker::add_program_findings(prepared.source(), prepared.options(), &mut all, findings);
        files.extend((!all.is_empty()).then(|| (path.to_owned(), flagged(path, prepared, all))));
    }
    let mut others: BTreeMap<PathBuf, Option<Flagged>> = BTreeMap::new();
    for finding in files.values_mut().flat_map(|file| &mut file.findings) {
        finding.related.retain(|related| {
            let Some(path) = &related.file else { return true };
            others
                .entry(path.clone())
                .or_insert_with(|| Some(flagged(path, read(path)?, Vec::new())))
                .is_some()
        });
    }
    outcome.files = sources.iter().filter_map(|path| files.remove(&tidy(path))).collect();
    outcome.related = others.into_values().flatten().collect();
}

fn flagged(path: &Path, file: Prepared, findings: Vec<Finding>) -> Flagged {
    Flagged {
        path: path.to_owned(),
        denies_warnings: file.denies_warnings(),
        source: file.into_source(),
        findings,
    }
}
