//! Files with their findings, and the adding of the findings of whole programs to those.

use std::collections::{BTreeMap, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use accinst_checker::Finding;
use accinst_grammars::Source;

use crate::files::tidy;
use crate::{Prepared, Workspace, generated, original};

#[non_exhaustive]
pub struct Flagged {
    pub path: PathBuf,
    pub source: Source,
    pub findings: Vec<Finding>,
    /// Whether its project makes warnings fail.
    pub denies_warnings: bool,
}

/// All that is found in some files.
pub struct Findings {
    /// Those with findings, in the order of their paths.
    pub files: Vec<Flagged>,
    /// The files that findings of other files point into.
    pub related: Vec<Flagged>,
    /// Says what is missing, if something is.
    pub warning: Option<&'static str>,
}

impl Prepared {
    pub fn into_flagged(self, path: &Path, findings: Vec<Finding>) -> Flagged {
        Flagged { path: tidy(path), source: self.source, findings, denies_warnings: self.denies_warnings }
    }
}

impl Workspace {
    /// Completes what was found in each of `sources` alone. Only findings that lie in `sources` are added,
    /// though they may point into any file.
    pub fn all_findings(&self, sources: &[&Path], own: Vec<Flagged>) -> Findings {
        let mut all = match catch_unwind(AssertUnwindSafe(|| self.program_findings(sources))) {
            Ok(of_programs) => self.joined(sources, own, of_programs),
            Err(_) => {
                let warning = "accinst failed on following calls from file to file, so some findings may be \
                    missing; please report that";
                Findings { files: own, related: Vec::new(), warning: Some(warning) }
            }
        };
        all.files = generated::move_to_templates(all.files);
        all
    }

    fn joined(&self, sources: &[&Path], own: Vec<Flagged>, of_programs: Vec<Finding>) -> Findings {
        let named: HashMap<PathBuf, PathBuf> =
            sources.iter().filter_map(|path| Some((path.canonicalize().ok()?, tidy(path)))).collect();
        let here = std::env::current_dir().unwrap_or_default();
        let shown = |real: &Path| {
            named.get(real).map_or(real.strip_prefix(&here).unwrap_or(real), |it| it).to_owned()
        };
        let mut by_file: BTreeMap<&Path, Vec<Finding>> = BTreeMap::new();
        for mut finding in of_programs {
            finding.related.iter_mut().flat_map(|it| &mut it.file).for_each(|path| *path = shown(path));
            if let Some(path) = finding.file.as_ref().and_then(|real| named.get(real)) {
                by_file.entry(path).or_default().push(finding);
            }
        }
        let read = |path: &Path| self.prepare(path, original(self.read(path).ok()?).ok()?, None).ok();
        let mut files: BTreeMap<PathBuf, Flagged> = own.into_iter().map(|it| (it.path.clone(), it)).collect();
        for (path, findings) in by_file {
            let Some(prepared) = read(path) else { continue };
            let mut all = files.remove(path).map(|it| it.findings).unwrap_or_default();
            accinst_checker::add_program_findings(prepared.source(), prepared.options(), &mut all, findings);
            files.extend((!all.is_empty()).then(|| (path.to_owned(), prepared.into_flagged(path, all))));
        }
        let mut others: BTreeMap<PathBuf, Option<Flagged>> = BTreeMap::new();
        for finding in files.values_mut().flat_map(|file| &mut file.findings) {
            finding.related.retain(|related| {
                let Some(path) = &related.file else { return true };
                let without_findings = || Some(read(path)?.into_flagged(path, Vec::new()));
                others.entry(path.clone()).or_insert_with(without_findings).is_some()
            });
        }
        Findings {
            files: sources.iter().filter_map(|path| files.remove(&tidy(path))).collect(),
            related: others.into_values().flatten().collect(),
            warning: None,
        }
    }
}
