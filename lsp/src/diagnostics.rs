//! Checks each changed document and publishes its findings.
//!
//! After an edit in a large file, only the procedures that it bears on are checked. The whole file follows
//! when typing pauses, so the two can differ for a moment at most.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use accinst_checker::{Checked, Finding, Severity};
use accinst_grammars::Span;
use accinst_project::Workspace;
use anyhow::{Result, anyhow};
use tower_lsp::lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, Location, NumberOrString,
};

use crate::document::{Document, Snapshot};
use crate::state::{Open, Outgoing, Shared};

/// A smaller file is checked whole in a few milliseconds.
const LARGE: usize = 20_000;
pub(crate) const PAUSE: Duration = Duration::from_millis(400);

pub(crate) fn work(shared: &Shared) {
    loop {
        let snapshot = shared.next_pending();
        if let Some(checked) = snapshot.checked.get() {
            publish(shared, &snapshot, checked);
            continue;
        }
        let earlier = shared.lock().open.get(&snapshot.document.uri).and_then(|open| open.checked.clone());
        let in_part = earlier.and_then(|earlier| guarded(|| Ok(check_part(&earlier, &snapshot))).ok()?);
        let is_partial = in_part.is_some();
        let checked = Arc::new(in_part.unwrap_or_else(|| check_whole(shared, &snapshot)));
        let checked = snapshot.checked.get_or_init(|| checked);
        let mut state = shared.lock();
        // If the surroundings have changed meanwhile, the next check must not build on this one.
        let is_current =
            |open: &&mut Open| open.is_at(&snapshot) || open.document.version != snapshot.document.version;
        if let Some(open) = state.open.get_mut(&snapshot.document.uri).filter(is_current) {
            (open.checked, open.unconfirmed_since) = (Some(snapshot.clone()), is_partial.then(Instant::now));
        }
        drop(state);
        publish(shared, &snapshot, checked);
    }
}

/// Checks whole the documents that were checked in part, and have rested since.
pub(crate) fn confirm(shared: &Shared) {
    let has_rested = |since: &mut Instant| since.elapsed() > PAUSE;
    let resting: Vec<_> = shared
        .lock()
        .open
        .values_mut()
        .filter_map(|open| open.unconfirmed_since.take_if(has_rested).and(open.checked.clone()))
        .collect();
    for snapshot in resting {
        let whole = Arc::new(check_whole(shared, &snapshot));
        if snapshot.checked.get() != Some(&whole) {
            shared.check_afresh(&mut shared.lock(), &snapshot.document.uri);
        }
    }
}

/// A fault of ours in one file must not end the server.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(anyhow!("acclsp failed on it; please report that, with the file")))
}

fn check_part(earlier: &Snapshot, snapshot: &Snapshot) -> Option<Checked> {
    let is_usable = snapshot.bytes.len() > LARGE;
    let check = |text| Some(snapshot.prepare(text).ok()?.checked());
    earlier.checked.get().filter(|_| is_usable)?.updated(&earlier.bytes, &snapshot.bytes, check)
}

pub(crate) fn settings_problem(error: &anyhow::Error) -> String {
    format!("{error:#}\nThe default settings apply until that is mended.")
}

fn is_excluded(shared: &Shared, workspace: &Workspace, path: &Path) -> bool {
    workspace.excludes(path).unwrap_or_else(|error| {
        shared.warn_once(settings_problem(&error));
        false
    })
}

pub(crate) fn check_whole(shared: &Shared, snapshot: &Snapshot) -> Checked {
    let path = &snapshot.document.path;
    let is_excluded = is_excluded(shared, &snapshot.workspace, path);
    let check = || {
        Ok(if is_excluded { Checked::default() } else { snapshot.prepare(snapshot.bytes.clone())?.checked() })
    };
    guarded(check).unwrap_or_else(|error| {
        shared.warn_once(format!(
            "{} is not checked: {error:#}",
            path.file_name().unwrap_or_default().display()
        ));
        Checked::default()
    })
}

fn publish(shared: &Shared, snapshot: &Arc<Snapshot>, checked: &Checked) {
    let document = &snapshot.document;
    let mut diagnostics: Vec<_> = checked.findings.iter().filter_map(|it| diagnostic(document, it)).collect();
    let wider = shared.lock().ledger.wider(&document.real_path);
    let mut wider = wider.map(|it| it.diagnostics(snapshot)).unwrap_or_default();
    wider
        .retain(|it| !diagnostics.iter().any(|own| own.range.start == it.range.start && own.code == it.code));
    diagnostics.extend(wider.into_iter().chain(shared.verified_runs.diagnostics(document)));
    // Under the lock, so that a close or a newer version cannot slip in between.
    let state = shared.lock();
    if state.open.get(&document.uri).is_some_and(|open| open.is_at(snapshot)) {
        shared.send(Outgoing::Diagnostics(document.uri.clone(), diagnostics, Some(document.version)));
    }
}

/// Without its places in other files.
pub(crate) fn diagnostic(document: &Document, finding: &Finding) -> Option<Diagnostic> {
    diagnostic_in(finding, |other_file, span| {
        other_file.is_none().then(|| Location::new(document.uri.clone(), document.range(span)))
    })
}

/// `locate` takes a span, with its file if that is not the finding's own.
pub(crate) fn diagnostic_in(
    finding: &Finding,
    locate: impl Fn(Option<&Path>, &Span) -> Option<Location>,
) -> Option<Diagnostic> {
    let related = finding.related.iter().filter_map(|related| {
        let location = locate(related.file.as_deref(), &related.span)?;
        Some(DiagnosticRelatedInformation { location, message: related.message.clone() })
    });
    Some(Diagnostic {
        range: locate(None, &finding.span)?.range,
        severity: Some(level(finding.severity)),
        code: Some(NumberOrString::String(finding.rule.to_owned())),
        source: Some("accinst".to_owned()),
        message: with_help(&finding.message, finding.help.as_deref()),
        related_information: Some(related.collect()).filter(|all: &Vec<_>| !all.is_empty()),
        tags: (finding.rule == "deprecated").then(|| vec![DiagnosticTag::DEPRECATED]),
        ..Diagnostic::default()
    })
}

pub(crate) fn level(severity: Severity) -> DiagnosticSeverity {
    match severity {
        Severity::Error => DiagnosticSeverity::ERROR,
        Severity::Warning => DiagnosticSeverity::WARNING,
        Severity::Hint => DiagnosticSeverity::HINT,
    }
}

pub(crate) fn with_help(message: &str, help: Option<&str>) -> String {
    help.map_or(message.to_owned(), |help| format!("{message}\nhelp: {help}"))
}
