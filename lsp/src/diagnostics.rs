//! Checks each changed document and publishes its findings.
//!
//! After an edit in a large file, only the procedures that it bears on are checked. The whole file follows
//! when typing pauses, so the two can differ for a moment at most.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use accinst_checker::{Checked, Finding, Severity};
use anyhow::{Result, anyhow};
use tower_lsp::lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, Location, NumberOrString,
};

use crate::document::{Document, Snapshot};
use crate::state::{Outgoing, Shared};

/// A smaller file is checked whole in a few milliseconds.
const LARGE: usize = 20_000;
const PAUSE: Duration = Duration::from_millis(400);

pub(crate) fn work(shared: &Shared) {
    loop {
        let snapshot = shared.next_pending();
        let earlier = shared.lock().open.get(&snapshot.document.uri).and_then(|open| open.checked.clone());
        let in_part = earlier.and_then(|earlier| guarded(|| Ok(check_part(&earlier, &snapshot))).ok()?);
        let is_partial = in_part.is_some();
        let checked = Arc::new(in_part.unwrap_or_else(|| check_whole(shared, &snapshot)));
        publish(shared, &snapshot, &checked, is_partial);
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
            let mut state = shared.lock();
            if let Some(open) = state.open.get_mut(&snapshot.document.uri) {
                open.checked = None;
            }
            drop(state);
            shared.change(&snapshot.document.uri, |_| {});
        }
    }
}

/// A fault of ours in one file must not end the server.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(anyhow!("acclsp failed on it; please report that, with the file")))
}

fn check_part(earlier: &Snapshot, snapshot: &Snapshot) -> Option<Checked> {
    let is_usable = snapshot.bytes.len() > LARGE && Arc::ptr_eq(&earlier.workspace, &snapshot.workspace);
    let check = |text| Some(snapshot.prepare(text).ok()?.checked());
    earlier.checked.get().filter(|_| is_usable)?.updated(&earlier.bytes, &snapshot.bytes, check)
}

pub(crate) fn check_whole(shared: &Shared, snapshot: &Snapshot) -> Checked {
    let path = &snapshot.document.path;
    let is_excluded = snapshot.workspace.excludes(path).unwrap_or_else(|error| {
        shared.warn_once(format!("{error:#}\nThe default settings apply until that is mended."));
        false
    });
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

fn publish(shared: &Shared, snapshot: &Arc<Snapshot>, checked: &Arc<Checked>, is_partial: bool) {
    let document = &snapshot.document;
    let checked = snapshot.checked.get_or_init(|| checked.clone());
    let own = checked.findings.iter().map(|finding| diagnostic(document, finding));
    let diagnostics = own.chain(shared.verified_runs.diagnostics(document)).collect();
    // Under the lock, so that a close or a newer version cannot slip in between.
    let mut state = shared.lock();
    let Some(open) = state.open.get_mut(&document.uri) else { return };
    (open.checked, open.unconfirmed_since) = (Some(snapshot.clone()), is_partial.then(Instant::now));
    if open.is_at(snapshot) {
        shared.send(Outgoing::Diagnostics(document.uri.clone(), diagnostics, Some(document.version)));
    }
}

pub(crate) fn diagnostic(document: &Document, finding: &Finding) -> Diagnostic {
    let related = finding.related.iter().map(|related| DiagnosticRelatedInformation {
        location: Location::new(document.uri.clone(), document.range(&related.span)),
        message: related.message.clone(),
    });
    Diagnostic {
        range: document.range(&finding.span),
        severity: Some(level(finding.severity)),
        code: Some(NumberOrString::String(finding.rule.to_owned())),
        source: Some("accinst".to_owned()),
        message: with_help(&finding.message, finding.help.as_deref()),
        related_information: Some(related.collect()).filter(|all: &Vec<_>| !all.is_empty()),
        tags: (finding.rule == "deprecated").then(|| vec![DiagnosticTag::DEPRECATED]),
        ..Diagnostic::default()
    }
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
