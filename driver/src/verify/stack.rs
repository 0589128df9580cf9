//! A verifying build needs more stack than a plain one: its frames are larger, and it has no tail calls.

use accinst_profile::Ending;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::Signal;

/// Eight times what Linux gives by default.
const LEAST_BYTES: u64 = 64 << 20;

/// Raises this process's limit, which the program inherits. The run goes on if that is refused.
pub(super) fn enlarge() {
    if let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_STACK) {
        let _ = setrlimit(Resource::RLIMIT_STACK, soft.max(LEAST_BYTES).min(hard), hard);
    }
}

/// A shell or a launcher turns the signal into a status.
pub(super) fn hint(ending: Option<Ending>) -> Option<String> {
    const SEGV: i32 = Signal::SIGSEGV as i32;
    [Some(Ending::Signal(SEGV)), Some(Ending::Exit(128 + SEGV))].contains(&ending).then(|| {
        "the program seems to have crashed, so the rest of it was not checked. If a plain build runs, the \
         stack may have overflowed, as verifying needs more of it; try `ulimit -s unlimited` and \
         OMP_STACKSIZE=1G"
            .to_owned()
    })
}
