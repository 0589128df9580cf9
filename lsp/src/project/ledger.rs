//! What the check of the project has found in each file, and what the editor has been told of that.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use accinst_checker::Finding;
use tower_lsp::lsp_types::{Diagnostic, Url};

use crate::document::Snapshot;
use crate::drift::LineMap;
use crate::nearby::Interests;
use crate::state::{Outgoing, Shared, State};

/// Files are known by their real paths, since the editor may open one by another.
#[derive(Default)]
pub(crate) struct Ledger {
    /// What each file shows alone. An open document has a check of its own for that.
    own: HashMap<PathBuf, Listed>,
    wider: HashMap<PathBuf, Arc<Wider>>,
    /// What `accview verify` has found in the files as they are saved.
    verified: HashMap<PathBuf, (Url, Vec<Diagnostic>)>,
    /// What was last sent for the files that are not open.
    published: BTreeMap<Url, Vec<Diagnostic>>,
    is_filled: bool,
}

#[derive(PartialEq)]
pub(super) struct Listed {
    pub(super) uri: Url,
    /// The one that the diagnostics have their places in.
    pub(super) text: Arc<[u8]>,
    pub(super) diagnostics: Vec<Diagnostic>,
}

/// What takes more than a file to find: the findings of whole programs, and of a template's output.
#[derive(PartialEq)]
pub(crate) struct Wider {
    pub(super) listed: Listed,
    pub(super) findings: Vec<Finding>,
}

impl Ledger {
    pub(super) fn is_blank(&self) -> bool {
        !self.is_filled
    }

    pub(super) fn has_wider(&self) -> bool {
        !self.wider.is_empty()
    }

    pub(crate) fn wider(&self, real_path: &Path) -> Option<Arc<Wider>> {
        self.wider.get(real_path).cloned()
    }

    /// The document's own diagnostics take the place of those that were sent.
    pub(crate) fn note_opened(&mut self, uri: &Url) {
        self.published.remove(uri);
    }

    fn of_closed_files(&self, open: &HashSet<&Path>) -> BTreeMap<Url, Vec<Diagnostic>> {
        let listed = self.own.iter().chain(self.wider.iter().map(|(path, wider)| (path, &wider.listed)));
        let found = listed.map(|(path, it)| (path, &it.uri, &it.diagnostics));
        let verified = self.verified.iter().map(|(path, (uri, diagnostics))| {
            (path, self.own.get(path).map_or(uri, |it| &it.uri), diagnostics)
        });
        let mut all: BTreeMap<Url, Vec<Diagnostic>> = BTreeMap::new();
        for (path, uri, diagnostics) in found.chain(verified) {
            if !diagnostics.is_empty() && !open.contains(path.as_path()) {
                all.entry(uri.clone()).or_default().extend_from_slice(diagnostics);
            }
        }
        all
    }
}

impl Wider {
    /// Until the next check has ended, each stays with its line, and goes if that changes.
    pub(crate) fn diagnostics(&self, snapshot: &Snapshot) -> Vec<Diagnostic> {
        let Listed { uri, text, diagnostics } = &self.listed;
        let (lines, mut diagnostics) = (LineMap::between(text, &snapshot.bytes), diagnostics.clone());
        diagnostics.retain_mut(|diagnostic| lines.shift(diagnostic, uri));
        diagnostics
    }

    /// There are none if the text has changed, since a fix needs its exact place.
    pub(crate) fn findings(&self, snapshot: &Snapshot) -> &[Finding] {
        if *self.listed.text == *snapshot.bytes { &self.findings } else { &[] }
    }
}

/// Takes what some files show alone.
pub(super) fn update_files(shared: &Shared, files: Vec<(PathBuf, Option<Listed>)>) {
    let mut state = shared.lock();
    let mut has_changed = false;
    for (path, listed) in files {
        has_changed |= state.ledger.own.remove(&path) != listed;
        state.ledger.own.extend(listed.map(|it| (path, it)));
    }
    if has_changed {
        publish_closed(shared, &mut state);
    }
}

/// Takes the result of a whole check.
pub(super) fn replace(shared: &Shared, own: HashMap<PathBuf, Listed>, wider: HashMap<PathBuf, Wider>) {
    let mut state = shared.lock();
    let wider = wider.into_iter().map(|(path, it)| (path, Arc::new(it))).collect();
    let earlier = std::mem::replace(&mut state.ledger.wider, wider);
    (state.ledger.own, state.ledger.is_filled) = (own, true);
    let has_changed = |path: &Path| earlier.get(path) != state.ledger.wider.get(path);
    let changed = state.open.iter().filter(|(_, open)| has_changed(&open.document.real_path));
    let changed: Vec<Url> = changed.map(|(uri, _)| uri.clone()).collect();
    changed.iter().for_each(|uri| shared.publish_again(&mut state, uri));
    drop(state);
    update_verified(shared);
}

/// Call it when a run or a file may have changed.
pub(crate) fn update_verified(shared: &Shared) {
    let (encoding, roots) = {
        let state = shared.lock();
        (state.encoding, state.roots.clone())
    };
    let uri_of = |path: &Path| Url::from_file_path(shared.as_the_editor_names(path)).ok();
    let verified = shared.verified_runs.of_saved_files(&Interests::new(&[], &roots), encoding, uri_of);
    let mut state = shared.lock();
    if state.ledger.is_filled {
        state.ledger.verified = verified;
        publish_closed(shared, &mut state);
    }
}

/// Sends what has changed for the files that are not open.
pub(crate) fn publish_closed(shared: &Shared, state: &mut State) {
    let open = state.open.values().map(|open| open.document.real_path.as_path()).collect();
    let due = state.ledger.of_closed_files(&open);
    let earlier = std::mem::replace(&mut state.ledger.published, due);
    for uri in earlier.keys().filter(|uri| !state.ledger.published.contains_key(uri)) {
        shared.send(Outgoing::Diagnostics(uri.clone(), Vec::new(), None));
    }
    for (uri, diagnostics) in state.ledger.published.iter().filter(|(uri, it)| earlier.get(uri) != Some(it)) {
        shared.send(Outgoing::Diagnostics(uri.clone(), diagnostics.clone(), None));
    }
}
