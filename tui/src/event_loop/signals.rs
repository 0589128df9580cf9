//! The signals that end the dashboard.

use std::sync::atomic::{AtomicBool, Ordering};

use nix::libc;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTTIN, SIGTTOU};
use signal_hook::iterator::Signals;

use super::{Input, Post};

static IS_TOLD_TO_END: AtomicBool = AtomicBool::new(false);

pub(super) fn forward(post: &Post) -> std::io::Result<()> {
    for signal in [SIGHUP, SIGTERM] {
        // SAFETY: the handler only stores to an atomic and calls `signal`, which a handler may call.
        unsafe { signal_hook::low_level::register(signal, prepare_to_end) }?;
    }
    let (mut signals, post) = (Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?, post.clone());
    std::thread::spawn(move || signals.forever().try_for_each(|it| post.send(Input::Signal(it)).ok()));
    Ok(())
}

/// A shell that hangs up takes the terminal back. The kernel would then stop us for restoring it, and nobody
/// would be left to let us go on.
fn prepare_to_end() {
    IS_TOLD_TO_END.store(true, Ordering::Relaxed);
    for signal in [SIGTTOU, SIGTTIN] {
        // SAFETY: no handler is installed, and none that we rely on is replaced.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
}

pub(super) fn is_told_to_end() -> bool {
    IS_TOLD_TO_END.load(Ordering::Relaxed)
}
