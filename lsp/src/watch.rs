//! Notices changes outside the editor. Neovim offers a server no file watching, and polling works on every
//! file system.

use std::path::PathBuf;
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::signal::kill;
use nix::unistd::Pid;

use crate::nearby::Interests;
use crate::state::{Outgoing, Shared};
use crate::{diagnostics, project, surroundings};

const INTERVAL: Duration = Duration::from_millis(300);

pub(crate) fn is_alive(process: i32) -> bool {
    kill(Pid::from_raw(process), None) != Err(Errno::ESRCH)
}

pub(crate) fn watch_sources(shared: &Shared) {
    loop {
        std::thread::sleep(INTERVAL);
        // Another process may have inherited the client's end of stdin.
        if shared.lock().client_process.is_some_and(|process| !is_alive(process)) {
            std::process::exit(1);
        }
        surroundings::update(shared);
        diagnostics::confirm(shared);
    }
}

pub(crate) fn watch_runs(shared: &Shared) {
    loop {
        std::thread::sleep(INTERVAL);
        read_runs(shared);
    }
}

/// Reads what is new in the runs, and tells the editor.
pub(crate) fn read_runs(shared: &Shared) {
    let mut catalogue = shared.catalogue();
    let state = shared.lock();
    let paths: Vec<PathBuf> = state.open.values().map(|open| open.document.path.clone()).collect();
    let (roots, places) = (state.roots.clone(), state.run_places.clone());
    drop(state);
    let interests = Interests::new(&paths, &roots);
    let warn = |problem| shared.warn_once(problem);
    let runs = catalogue.newest_first(&interests, &places, warn);
    if shared.verified_runs.refresh(&runs, &interests, warn) {
        let mut state = shared.lock();
        let uris: Vec<_> = state.open.keys().cloned().collect();
        uris.iter().for_each(|uri| shared.publish_again(&mut state, uri));
        drop(state);
        project::update_verified(shared);
    }
    if shared.runs.refresh(&runs, &interests, warn) {
        shared.send(Outgoing::RunsChanged);
    }
}
