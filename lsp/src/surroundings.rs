//! Keeps what open documents know of other files up to date with the disk and with unsaved edits.
//!
//! A new workspace is filled here before it takes the old one's place, so that no key waits for it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use accinst_project::{Store, Unsaved, Workspace};

use crate::diagnostics::{PAUSE, guarded};
use crate::document::{Snapshot, prepare};
use crate::project::Request;
use crate::state::Shared;

/// Takes in the unsaved edits once typing has paused.
pub(crate) fn update(shared: &Shared) {
    update_after(shared, PAUSE);
}

pub(crate) fn update_now(shared: &Shared) {
    update_after(shared, Duration::ZERO);
}

fn update_after(shared: &Shared, pause: Duration) {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let mut state = shared.lock();
    let has_paused = state.edited.take_if(|at| at.elapsed() >= pause).is_some();
    let has_other_sources = std::mem::take(&mut state.has_other_sources);
    let (old, roots) = (state.workspace.clone(), state.roots.clone());
    let documents: Vec<_> = state.open.values().map(|open| open.document.clone()).collect();
    drop(state);

    let texts = documents.iter().map(|it| (it.path.clone(), it.text.to_string().into_bytes()));
    let unsaved = if has_paused { Unsaved::among(texts) } else { old.unsaved().clone() };
    let (is_outdated, has_other_texts) = (old.is_outdated(), unsaved != *old.unsaved());
    let new = Arc::new(match () {
        _ if is_outdated || has_other_sources => Workspace::of_editor(&roots, unsaved, Store::in_memory()),
        _ if has_other_texts => old.with_unsaved(unsaved),
        _ => return,
    });
    let snapshots: Vec<_> = documents.iter().filter_map(|it| shared.lock().snapshot(&it.uri)).collect();
    let is_affected = |it: &&Arc<Snapshot>| bearing(&it.workspace, it) != bearing(&new, it);
    let affected: Vec<_> = snapshots.iter().filter(is_affected).map(|it| &it.document.uri).collect();

    let mut state = shared.lock();
    state.workspace = new;
    if is_outdated {
        state.warned.clear();
    }
    // One that was opened meanwhile has the old workspace too.
    let is_new = |uri: &&_| !documents.iter().any(|it| it.uri == **uri);
    let due: Vec<_> = state.open.keys().filter(is_new).chain(affected).cloned().collect();
    due.iter().for_each(|uri| shared.check_afresh(&mut state, uri));
    if has_other_texts {
        shared.ask_project(Request::Update);
    }
}

/// Stands for all that a workspace adds to a document's findings.
fn bearing(workspace: &Workspace, snapshot: &Snapshot) -> (Result<bool, String>, Option<u128>) {
    let (path, dialect) = (&snapshot.document.path, snapshot.document.dialect());
    let digest = guarded(|| Ok(prepare(workspace, path, snapshot.bytes.clone(), dialect)?.digest()));
    (workspace.excludes(path).map_err(|error| format!("{error:#}")), digest.ok())
}
