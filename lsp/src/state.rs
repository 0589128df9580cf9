//! The open documents, and the one ordered line to the client.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use accinst_project::Workspace;
use serde::Deserialize;
use tokio::sync::mpsc::UnboundedSender;
use tower_lsp::lsp_types::{ClientCapabilities, Diagnostic, ProgressToken, Url, WorkDoneProgress};

use crate::document::{Document, Encoding, Snapshot, real_path};
use crate::nearby::Catalogue;
use crate::project::{Ledger, Request, publish_closed};
use crate::timings::Runs;
use crate::verified::VerifiedRuns;

pub(crate) enum Outgoing {
    Diagnostics(Url, Vec<Diagnostic>, Option<i32>),
    Warning(String),
    Progress(ProgressToken, WorkDoneProgress),
    RunsChanged,
}

/// The client's `initializationOptions`.
#[derive(Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Options {
    /// Whether files that are not open are checked without being asked for.
    pub(crate) check_project: bool,
    /// Whether it wants `accinst/runsChanged`.
    pub(crate) lists_hot_spots: bool,
    /// The client's own command that opens its list of completions.
    pub(crate) suggest_command: Option<String>,
}

impl Default for Options {
    fn default() -> Options {
        Options { check_project: true, lists_hot_spots: false, suggest_command: None }
    }
}

pub(crate) struct Shared {
    state: Mutex<State>,
    has_work: Condvar,
    pub(crate) runs: Runs,
    pub(crate) verified_runs: VerifiedRuns,
    catalogue: Mutex<Catalogue>,
    project: Sender<Request>,
    outbox: UnboundedSender<Outgoing>,
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) capabilities: ClientCapabilities,
    pub(crate) options: Options,
    pub(crate) encoding: Encoding,
    pub(crate) roots: Vec<PathBuf>,
    pub(crate) client_process: Option<i32>,
    pub(crate) workspace: Arc<Workspace>,
    pub(crate) open: HashMap<Url, Open>,
    /// The documents whose diagnostics are out of date. A burst of edits leaves one entry.
    pending: VecDeque<Url>,
    /// What the user has been told since the settings last changed.
    pub(crate) warned: HashSet<String>,
    pub(crate) ledger: Ledger,
    /// The folders of the project that are runs, or have runs.
    pub(crate) run_places: Vec<PathBuf>,
    /// When a document last changed, until the workspace has taken that in.
    pub(crate) edited: Option<Instant>,
    /// Whether source files have come, gone or changed since the workspace was made.
    pub(crate) has_other_sources: bool,
}

pub(crate) struct Open {
    pub(crate) document: Document,
    snapshot: Option<Arc<Snapshot>>,
    /// The last version that has been checked.
    pub(crate) checked: Option<Arc<Snapshot>>,
    /// When that was done in part only, until it has been done whole.
    pub(crate) unconfirmed_since: Option<Instant>,
}

impl Shared {
    pub(crate) fn new(outbox: UnboundedSender<Outgoing>, project: Sender<Request>) -> Shared {
        Shared {
            state: Mutex::default(),
            has_work: Condvar::new(),
            runs: Runs::default(),
            verified_runs: VerifiedRuns::default(),
            catalogue: Mutex::default(),
            project,
            outbox,
        }
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn send(&self, message: Outgoing) {
        // It fails only while the server is ending.
        let _ = self.outbox.send(message);
    }

    pub(crate) fn warn_once(&self, message: String) {
        if self.lock().warned.insert(message.clone()) {
            self.send(Outgoing::Warning(message));
        }
    }

    /// Whoever holds it is the one who reads runs.
    pub(crate) fn catalogue(&self) -> MutexGuard<'_, Catalogue> {
        self.catalogue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn ask_project(&self, request: Request) {
        // It fails only if that thread has met a fault of ours.
        let _ = self.project.send(request);
    }

    pub(crate) fn open(&self, document: Document) {
        let (mut state, uri) = (self.lock(), document.uri.clone());
        state
            .open
            .insert(uri.clone(), Open { document, snapshot: None, checked: None, unconfirmed_since: None });
        state.ledger.note_opened(&uri);
        state.edited = Some(Instant::now());
        publish_closed(self, &mut state);
        self.publish_again(&mut state, &uri);
    }

    pub(crate) fn change(&self, uri: &Url, change: impl FnOnce(&mut Document)) {
        let mut state = self.lock();
        let Some(open) = state.open.get_mut(uri) else { return };
        change(&mut open.document);
        open.snapshot = None;
        state.edited = Some(Instant::now());
        self.publish_again(&mut state, uri);
    }

    /// The project's findings for the file take the place of the document's.
    pub(crate) fn close(&self, uri: Url) {
        let mut state = self.lock();
        state.open.remove(&uri);
        state.edited = Some(Instant::now());
        self.send(Outgoing::Diagnostics(uri, Vec::new(), None));
        publish_closed(self, &mut state);
    }

    /// Checks a document whole, with the present workspace.
    pub(crate) fn check_afresh(&self, state: &mut State, uri: &Url) {
        if let Some(open) = state.open.get_mut(uri) {
            (open.snapshot, open.checked) = (None, None);
            self.publish_again(state, uri);
        }
    }

    /// The document is checked only if this version of it has not been.
    pub(crate) fn publish_again(&self, state: &mut State, uri: &Url) {
        if !state.pending.contains(uri) {
            state.pending.push_back(uri.clone());
        }
        self.has_work.notify_one();
    }

    /// A file as the editor would show it: from its document if it is open, and otherwise from the disk.
    pub(crate) fn present_text(&self, path: &Path) -> Option<(Url, Vec<u8>)> {
        let real = real_path(path);
        let open = self.lock().document_of(&real).cloned();
        let of_document = open.map(|it| (it.uri, it.text.to_string().into_bytes()));
        of_document.or_else(|| {
            let uri = Url::from_file_path(self.as_the_editor_names(path)).ok()?;
            Some((uri, accinst_project::files::read(path).ok()?))
        })
    }

    /// If a link leads to the editor's folder, the real path of a file would open a second tab for it.
    pub(crate) fn as_the_editor_names(&self, path: &Path) -> PathBuf {
        let real = real_path(path);
        let state = self.lock();
        let (open, roots) = (state.document_of(&real).map(|it| it.path.clone()), state.roots.clone());
        drop(state);
        let under = |root: &PathBuf| Some(root.join(real.strip_prefix(real_path(root)).ok()?));
        open.or_else(|| roots.iter().find_map(under)).unwrap_or(real)
    }

    pub(crate) fn next_pending(&self) -> Arc<Snapshot> {
        let mut state = self.lock();
        loop {
            state = self
                .has_work
                .wait_while(state, |state| state.pending.is_empty())
                .unwrap_or_else(PoisonError::into_inner);
            if let Some(snapshot) = state.pending.pop_front().and_then(|uri| state.snapshot(&uri)) {
                return snapshot;
            }
        }
    }
}

impl State {
    fn document_of(&self, real_path: &Path) -> Option<&Document> {
        self.open.values().map(|open| &open.document).find(|document| document.real_path == real_path)
    }

    pub(crate) fn snapshot(&mut self, uri: &Url) -> Option<Arc<Snapshot>> {
        let Open { document, snapshot, .. } = self.open.get_mut(uri)?;
        Some(
            snapshot
                .get_or_insert_with(|| Arc::new(Snapshot::new(document.clone(), self.workspace.clone())))
                .clone(),
        )
    }
}

impl Open {
    pub(crate) fn is_at(&self, snapshot: &Arc<Snapshot>) -> bool {
        self.snapshot.as_ref().is_some_and(|own| Arc::ptr_eq(own, snapshot))
    }
}
