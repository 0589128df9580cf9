//! Profiles: the reader of the files that the runtime writes, advice, reports and exports.
//! Knows nothing of syntax, compilers or terminals.

#[doc(hidden)]
pub mod account;
pub mod advice;
mod calls;
mod clock;
#[doc(hidden)]
pub mod copies;
pub mod diff;
mod directives;
#[doc(hidden)]
pub mod events;
mod exact;
pub mod export;
#[doc(hidden)]
pub mod flame;
mod folder;
#[doc(hidden)]
pub mod gaps;
mod interval;
mod kinship;
#[doc(hidden)]
pub mod limits;
#[doc(hidden)]
pub mod marks;
pub mod matching;
#[doc(hidden)]
pub mod memory;
mod merge;
mod model;
#[doc(hidden)]
pub mod mpi;
mod process;
#[doc(hidden)]
pub mod provenance;
mod publisher;
#[doc(hidden)]
pub mod record;
mod recording;
#[doc(hidden)]
pub mod repeated_diff;
#[doc(hidden)]
pub mod repeats;
mod replacing;
pub mod report;
#[doc(hidden)]
pub mod roofline;
mod run;
pub mod runtime;
#[doc(hidden)]
pub mod sampled;
#[doc(hidden)]
pub mod samples;
#[doc(hidden)]
pub mod scaling;
mod simulated;
mod sources;
mod trace;
#[doc(hidden)]
pub mod verification;
mod wording;

use std::path::PathBuf;

pub use calls::Call;
#[doc(hidden)]
pub use directives::Remark;
pub use directives::{Directive, Finding, Tuned};
#[doc(hidden)]
pub use kinship::Sketch;
pub use model::{
    Cores, Counter, CounterKind, Device, Edge, Phases, Profile, Rank, Region, Span, Spread, State, TaskGraph,
    Tasks, ThreadTimes, Times, Transfers, Waits,
};
pub use recording::Recording;
pub use run::{Control, Ending, Launch, RunInfo, Untimed};
#[doc(hidden)]
pub use sources::digest_of;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{0} holds no run; record one with `accview run -o {0} -- PROGRAM`")]
    NoRun(PathBuf),
    #[error("cannot use {path}: {cause}")]
    Io { path: PathBuf, cause: std::io::Error },
    #[error("{path} is damaged ({detail}); run the program again, or move that file away to see the rest")]
    Damaged { path: PathBuf, detail: String },
    #[error("{path} has format {version}, which a newer accview wrote; open it with that one")]
    NewerFormat { path: PathBuf, version: u64 },
    #[error("another run is being recorded in {0}; wait for it, or choose another folder with -o")]
    InUse(PathBuf),
    #[error("{0} is not from accview and will not be overwritten; choose another folder with -o")]
    Foreign(PathBuf),
    #[error("{0} has no trace; record one with `accview run --trace -- PROGRAM`")]
    NoTrace(PathBuf),
    #[error("{0}")]
    Otf2(String),
    #[doc(hidden)]
    #[error(
        "{0} is a run of `accview verify`, whose times say nothing of the program's speed; use one that \
         `accview run` has recorded"
    )]
    Simulated(PathBuf),
    #[doc(hidden)]
    #[error("{0} timed nothing, so there is nothing to export; `accview report` says why")]
    NothingTimed(PathBuf),
}

fn io_error(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Error {
    move |cause| Error::Io { path: path.into(), cause }
}

fn this_host() -> String {
    nix::unistd::gethostname().unwrap_or_default().to_string_lossy().into_owned()
}

/// A reader sees the old file or the new one, and never a part.
#[doc(hidden)]
pub fn replace_file(path: &std::path::Path, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    let draft = path.with_file_name(format!(".{}.new", path.file_name().unwrap_or_default().display()));
    std::fs::write(&draft, bytes).and_then(|()| std::fs::rename(&draft, path)).map_err(io_error(path))
}
