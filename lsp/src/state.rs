//! The open documents, and the one ordered line to the client.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use accinst_project::Workspace;
use tokio::sync::mpsc::UnboundedSender;
use tower_lsp::lsp_types::{ClientCapabilities, Diagnostic, Url};

use crate::document::{Document, Encoding, Snapshot};
use crate::timings::Runs;
use crate::verified::VerifiedRuns;

pub(crate) enum Outgoing {
    Diagnostics(Url, Vec<Diagnostic>, Option<i32>),
    Warning(String),
    RefreshHints,
}

pub(crate) struct Shared {
    state: Mutex<State>,
    has_work: Condvar,
    pub(crate) runs: Runs,
    pub(crate) verified_runs: VerifiedRuns,
    outbox: UnboundedSender<Outgoing>,
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) capabilities: ClientCapabilities,
    pub(crate) encoding: Encoding,
    pub(crate) roots: Vec<PathBuf>,
    pub(crate) client_process: Option<i32>,
    pub(crate) workspace: Arc<Workspace>,
    pub(crate) open: HashMap<Url, Open>,
    /// The documents whose diagnostics are out of date. A burst of edits leaves one entry.
    pending: VecDeque<Url>,
    /// What the user has been told since the settings last changed.
    warned: HashSet<String>,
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
    pub(crate) fn new(outbox: UnboundedSender<Outgoing>) -> Shared {
        Shared {
            state: Mutex::default(),
            has_work: Condvar::new(),
            runs: Runs::default(),
            verified_runs: VerifiedRuns::default(),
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

    pub(crate) fn open(&self, document: Document) {
        let uri = document.uri.clone();
        self.lock()
            .open
            .insert(uri.clone(), Open { document, snapshot: None, checked: None, unconfirmed_since: None });
        self.change(&uri, |_| {});
    }

    pub(crate) fn change(&self, uri: &Url, change: impl FnOnce(&mut Document)) {
        let mut state = self.lock();
        let Some(open) = state.open.get_mut(uri) else { return };
        change(&mut open.document);
        open.snapshot = None;
        if !state.pending.contains(uri) {
            state.pending.push_back(uri.clone());
        }
        self.has_work.notify_one();
    }

    /// Reads settings and headers afresh, and checks every document again.
    pub(crate) fn reload(&self) {
        let mut state = self.lock();
        (state.workspace, state.warned) = Default::default();
        state.workspace.add_roots(&state.roots);
        drop(state);
        self.check_all_again();
    }

    pub(crate) fn check_all_again(&self) {
        let uris: Vec<Url> = self.lock().open.keys().cloned().collect();
        uris.iter().for_each(|uri| self.change(uri, |_| {}));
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
