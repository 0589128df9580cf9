//! Checks all the files of the editor's folders in the background, as `accinst check` does.
//!
//! After any change all files are gone over again. Findings are stored under a digest of all that bears on
//! them, so only the files that depend on the change are checked, and nothing has to track which those are.

mod ledger;
mod pass;
mod survey;

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use accinst_project::{Store, Workspace};
pub(crate) use ledger::{Ledger, publish_closed, update_verified};
pub(crate) use pass::Summary;
use pass::{LastPass, Pass, Scope};
use rayon::{ThreadPool, ThreadPoolBuilder};
use survey::Survey;
use tokio::sync::oneshot;

use crate::state::{Outgoing, Shared};

/// The folders are looked over at most this often, and for at most this part of the time.
const SHORTEST_INTERVAL: Duration = Duration::from_secs(1);
const IDLE_PER_BUSY: u32 = 50;

/// An editor often runs on a login node that many share.
const MOST_THREADS: usize = 4;
/// With much more, a parallel build would bring the check to a halt.
const NICENESS: i32 = 5;

pub(crate) enum Request {
    /// The folders or the unsaved texts have changed.
    Update,
    /// The user has asked for a check, and waits for it.
    Report(oneshot::Sender<Summary>),
}

/// They leave a core free, and yield to the threads that answer the editor.
fn modest_threads() -> ThreadPool {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let count = (cores - 1).clamp(1, MOST_THREADS);
    // SAFETY: the call takes no pointer. On Linux it applies to the calling thread alone.
    let step_back = |_| _ = unsafe { nix::libc::nice(NICENESS) };
    ThreadPoolBuilder::new()
        .num_threads(count)
        .start_handler(step_back)
        .build()
        .expect("threads can be started")
}

pub(crate) fn work(shared: &Shared, requests: &Receiver<Request>) {
    let (threads, memory) = (modest_threads(), Store::in_memory());
    let (mut survey, mut workspace, mut waiting) = (Survey::default(), Workspace::default(), Vec::new());
    // Nothing is done until the client is ready, and makes the first request.
    let (mut interval, mut is_first, mut is_due) = (Duration::MAX, true, false);
    let mut last_pass = LastPass::default();
    loop {
        let request = match requests.recv_timeout(if is_due { Duration::ZERO } else { interval }) {
            Err(RecvTimeoutError::Disconnected) => return,
            request => request.ok(),
        };
        for request in request.into_iter().chain(requests.try_iter()) {
            is_due = true;
            if let Request::Report(reply) = request {
                waiting.push(reply);
            }
        }
        let state = shared.lock();
        let (roots, unsaved) = (state.roots.clone(), state.workspace.unsaved().clone());
        let is_wanted = state.options.check_project || !waiting.is_empty();
        let scope = if is_wanted { Scope::All } else { Scope::Flagged };
        drop(state);

        let started = Instant::now();
        let present = if waiting.is_empty() { survey.renewed(&roots) } else { Survey::of(&roots) };
        let earlier = std::mem::replace(&mut survey, present);
        is_due |= survey != earlier || workspace.is_outdated();
        interval = SHORTEST_INTERVAL.max(started.elapsed() * IDLE_PER_BUSY);
        if survey != earlier {
            let mut state = shared.lock();
            state.has_other_sources |= survey.sources != earlier.sources && survey.roots == earlier.roots;
            state.run_places.clone_from(&survey.run_places);
            if let Some(obstacle) =
                survey.obstacle().filter(|_| survey.is_too_large && state.options.check_project)
            {
                shared.send(Outgoing::Warning(obstacle));
            }
        }
        if !is_due {
            continue;
        }
        // What is learnt at the start serves the next start too.
        let store = if is_first { Store::default() } else { memory.clone() };
        workspace = Workspace::of_editor(&roots, unsaved, store);
        if let Some(summary) = Pass::new(shared, &workspace, &threads).run(&survey, scope, &mut last_pass) {
            waiting.drain(..).for_each(|reply| _ = reply.send(summary.clone()));
            (is_due, is_first) = (false, false);
        }
    }
}
