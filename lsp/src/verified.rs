//! The findings of the newest run of `accview verify` near each open document.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use accinst_checker::Severity;
use accinst_profile::Profile;
use accinst_profile::verification::{Finding, Place, Related, Verification};
use ropey::Rope;
use tower_lsp::lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, Location, NumberOrString, Position, Range, Url,
};

use crate::diagnostics::{level, with_help};
use crate::document::{Document, Encoding};
use crate::nearby;

/// By their folders.
#[derive(Default)]
pub(crate) struct VerifiedRuns(Mutex<HashMap<PathBuf, Arc<Run>>>);

#[derive(Default)]
struct Run {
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
    fn lock(&self) -> MutexGuard<'_, HashMap<PathBuf, Arc<Run>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Reads what is new, and returns whether there was any.
    pub(crate) fn refresh(&self, paths: &[PathBuf], roots: &[PathBuf], warn: impl Fn(String)) -> bool {
        let folders = nearby::newest_runs(paths, roots, |run| Verification::path_in(run).is_file());
        let mut has_changed = self.lock().extract_if(|folder, _| !folders.contains(folder)).count() > 0;
        for folder in folders {
            let stamp = Verification::path_in(&folder).metadata().and_then(|it| it.modified()).ok();
            if self.lock().get(&folder).is_some_and(|run| run.stamp == stamp) {
                continue;
            }
            let run = Run::read(&folder).unwrap_or_else(|error| {
                warn(format!("The findings of accview verify are not shown: {error}"));
                Run::default()
            });
            self.lock().insert(folder, Arc::new(Run { stamp, ..run }));
            has_changed = true;
        }
        has_changed
    }

    /// From the newest run that verified the document's file, as long as that has the text that was verified.
    pub(crate) fn diagnostics(&self, document: &Document) -> Vec<Diagnostic> {
        let runs: Vec<Arc<Run>> = self.lock().values().cloned().collect();
        let Ok(path) = document.path.canonicalize() else { return Vec::new() };
        let with_file = runs.iter().filter(|run| run.files.values().any(|file| file.path == path));
        let Some(run) = with_file.max_by_key(|run| run.stamp) else { return Vec::new() };
        let is_as_verified = |file: &File| file.path == path && file.text.as_ref() == Some(&document.text);
        let names: Vec<&String> = run.files.iter().filter(|it| is_as_verified(it.1)).map(|it| it.0).collect();
        let own = run.verification.findings.iter().filter(|it| names.contains(&&it.place.file));
        own.map(|finding| run.diagnostic(document, finding)).collect()
    }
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
            // An editor leaves the byte order mark out of a document.
            let text = text.map(|text| Rope::from_str(text.trim_start_matches('\u{feff}')));
            (name.to_owned(), File { path: path.canonicalize().unwrap_or(path), text })
        };
        let files = verification.files().into_iter().map(file).collect();
        Ok(Run { stamp: None, verification, files })
    }

    fn diagnostic(&self, document: &Document, finding: &Finding) -> Diagnostic {
        let related = |it: &Related| {
            let uri = match it.place.file == finding.place.file {
                true => document.uri.clone(),
                false => Url::from_file_path(&self.files[&it.place.file].path).ok()?,
            };
            let location = Location::new(uri, self.range(&it.place, document.encoding));
            Some(DiagnosticRelatedInformation { location, message: it.message.clone() })
        };
        let related: Vec<_> = finding.related.iter().filter_map(related).collect();
        Diagnostic {
            range: self.range(&finding.place, document.encoding),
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
