//! The findings of the newest run of `accview verify` of each program.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use accinst_checker::Severity;
use accinst_profile::Profile;
use accinst_profile::verification::{Finding, Place, Related, Verification};
use accinst_project::files;
use ropey::Rope;
use tower_lsp::lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, Location, NumberOrString, Position, Range, Url,
};

use crate::diagnostics::{level, with_help};
use crate::document::{Document, Encoding};
use crate::nearby::{Interests, Listing};

/// Older runs are passed over.
const MOST_RUNS: usize = 20;

/// The newest first.
#[derive(Default)]
pub(crate) struct VerifiedRuns(Mutex<Vec<Arc<Run>>>);

#[derive(Default)]
struct Run {
    folder: PathBuf,
    /// When its findings were stored.
    stamp: Option<SystemTime>,
    verification: Arc<Verification>,
    /// By their names in the report.
    files: BTreeMap<String, File>,
}

struct File {
    /// Its real path, if it still has one.
    path: PathBuf,
    /// As it was verified.
    text: Option<Rope>,
}

impl VerifiedRuns {
    fn lock(&self) -> MutexGuard<'_, Vec<Arc<Run>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Reads what is new, and returns whether there was any. `listings` has the newest first.
    pub(crate) fn refresh(&self, listings: &[Listing], interests: &Interests, warn: impl Fn(String)) -> bool {
        let earlier = self.lock().clone();
        let current = |listing: &Listing| {
            let folder = listing.folder.clone();
            let stamp = Some(Verification::path_in(&folder).metadata().ok()?.modified().ok()?);
            let known = earlier.iter().find(|run| run.folder == folder && run.stamp == stamp).cloned();
            known.or_else(|| {
                let run = Run::read(&folder).unwrap_or_else(|error| {
                    if listing.is_near {
                        warn(format!("The findings of accview verify are not shown: {error}"));
                    }
                    Run::default()
                });
                Some(Arc::new(Run { folder, stamp, ..run }))
            })
        };
        let runs = listings.iter().filter(|it| it.is_of_verify).filter_map(current);
        let runs: Vec<Arc<Run>> = runs.take(MOST_RUNS).collect();
        let of_interest = |runs: &[Arc<Run>]| -> Vec<*const Run> {
            let is_of_interest = |run: &&Arc<Run>| run.files.values().any(|file| interests.holds(&file.path));
            runs.iter().filter(is_of_interest).map(Arc::as_ptr).collect()
        };
        let has_changed = of_interest(&runs) != of_interest(&earlier);
        *self.lock() = runs;
        has_changed
    }

    /// The newest run of each program. Runs that have a file in common count as one program's, since a fault
    /// is often mended in another file than the one that it shows in.
    fn in_force(&self) -> Vec<Arc<Run>> {
        let (runs, mut seen) = (self.lock().clone(), HashSet::new());
        let is_newest = |run: &&Arc<Run>| {
            let is_newest = run.files.values().all(|file| !seen.contains(&file.path));
            seen.extend(run.files.values().map(|file| file.path.clone()));
            is_newest
        };
        runs.iter().filter(is_newest).cloned().collect()
    }

    /// As long as the document has the text that was verified.
    pub(crate) fn diagnostics(&self, document: &Document) -> Vec<Diagnostic> {
        let Document { real_path, text, uri, encoding, .. } = document;
        self.in_force().iter().flat_map(|run| run.diagnostics(real_path, text, uri, *encoding)).collect()
    }

    /// The same for all the files in the editor's folders, as they are on disk, by their real paths.
    pub(crate) fn of_saved_files(
        &self,
        interests: &Interests,
        encoding: Encoding,
        uri_of: impl Fn(&Path) -> Option<Url>,
    ) -> HashMap<PathBuf, (Url, Vec<Diagnostic>)> {
        let mut all = HashMap::new();
        for run in self.in_force() {
            let shown = run.files.values().filter(|file| file.text.is_some() && interests.holds(&file.path));
            all.extend(shown.filter_map(|File { path, .. }| {
                let text = as_in_an_editor(&String::from_utf8_lossy(&files::read(path).ok()?));
                let uri = uri_of(path)?;
                let diagnostics = run.diagnostics(path, &text, &uri, encoding);
                Some((path.clone(), (uri, diagnostics)))
            }));
        }
        all
    }
}

/// An editor leaves the byte order mark out of a document.
fn as_in_an_editor(text: &str) -> Rope {
    Rope::from_str(text.trim_start_matches('\u{feff}'))
}

impl Run {
    fn read(folder: &Path) -> Result<Run, accinst_profile::Error> {
        let profile = Profile::read(folder)?;
        let verification = profile.verification.clone().unwrap_or_default();
        let shown: Vec<&str> =
            verification.findings.iter().flat_map(Finding::places).map(|it| it.file.as_str()).collect();
        let file = |name: &str| {
            let path = Path::new(&profile.info.directory).join(name);
            let text = shown.contains(&name).then(|| profile.source_of_file(folder, name)).flatten();
            let text = text.as_deref().map(as_in_an_editor);
            (name.to_owned(), File { path: path.canonicalize().unwrap_or(path), text })
        };
        let files = verification.files().into_iter().map(file).collect();
        Ok(Run { verification, files, ..Run::default() })
    }

    fn diagnostics(&self, real_path: &Path, text: &Rope, uri: &Url, encoding: Encoding) -> Vec<Diagnostic> {
        let is_as_verified = |file: &File| file.path == real_path && file.text.as_ref() == Some(text);
        let names: Vec<&String> =
            self.files.iter().filter(|it| is_as_verified(it.1)).map(|it| it.0).collect();
        let own = self.verification.findings.iter().filter(|it| names.contains(&&it.place.file));
        own.map(|finding| self.diagnostic(finding, uri, encoding)).collect()
    }

    fn diagnostic(&self, finding: &Finding, own_uri: &Url, encoding: Encoding) -> Diagnostic {
        let related = |it: &Related| {
            let uri = match it.place.file == finding.place.file {
                true => own_uri.clone(),
                false => Url::from_file_path(&self.files[&it.place.file].path).ok()?,
            };
            let location = Location::new(uri, self.range(&it.place, encoding));
            Some(DiagnosticRelatedInformation { location, message: it.message.clone() })
        };
        let related: Vec<_> = finding.related.iter().filter_map(related).collect();
        Diagnostic {
            range: self.range(&finding.place, encoding),
            severity: Severity::named(&finding.severity).map(level),
            code: Some(NumberOrString::String(finding.rule.clone())),
            source: Some("accview verify".to_owned()),
            message: with_help(&finding.message, finding.help.as_deref()),
            related_information: Some(related).filter(|all| !all.is_empty()),
            ..Diagnostic::default()
        }
    }

    fn range(&self, place: &Place, encoding: Encoding) -> Range {
        let text = self.files[&place.file].text.as_ref();
        let position = |line: usize, column: usize| {
            let (line, characters) = (line.saturating_sub(1), column.saturating_sub(1));
            let before = text.and_then(|text| text.get_line(line)?.get_slice(..characters));
            Position::new(line as u32, before.map_or(characters, |before| encoding.length(before)) as u32)
        };
        Range::new(position(place.line, place.column), position(place.end_line, place.end_column))
    }
}
