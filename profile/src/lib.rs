//! Profiles: the C runtime that writes them, their reader, and reports.
//! Knows nothing of syntax, compilers or terminals.

mod clock;
mod model;
mod names;
mod process;
pub mod report;
mod run;
pub mod runtime;
mod sources;

use std::path::PathBuf;

pub use model::{Profile, Region, State, Tasks, Times};
pub use run::{Ending, Recording, RunInfo, Untimed};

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
}

fn io_error(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Error {
    move |cause| Error::Io { path: path.into(), cause }
}
