//! Notices changes outside the editor. Neovim offers a server no file watching, and polling works on every
//! file system.

use std::time::Duration;

use nix::errno::Errno;
use nix::sys::signal::kill;
use nix::unistd::Pid;

use crate::diagnostics;
use crate::state::{Outgoing, Shared};

const INTERVAL: Duration = Duration::from_millis(300);

pub(crate) fn is_alive(process: i32) -> bool {
    kill(Pid::from_raw(process), None) != Err(Errno::ESRCH)
}

pub(crate) fn watch(shared: &Shared) {
    loop {
        std::thread::sleep(INTERVAL);
        let state = shared.lock();
        let (workspace, roots, client) = (state.workspace.clone(), state.roots.clone(), state.client_process);
        let paths: Vec<_> = state.open.values().map(|open| open.document.path.clone()).collect();
        drop(state);
        // Another process may have inherited the client's end of stdin.
        if client.is_some_and(|process| !is_alive(process)) {
            std::process::exit(1);
        }
        if workspace.is_outdated() {
            shared.reload();
        }
        diagnostics::confirm(shared);
        if shared.verified_runs.refresh(&paths, &roots, |problem| shared.warn_once(problem)) {
            shared.check_all_again();
        }
        if shared.runs.refresh(&paths, &roots, |problem| shared.warn_once(problem)) {
            shared.send(Outgoing::RefreshHints);
        }
    }
}
