//! The dashboard: builds and runs a job, and shows its regions live.
//! Measures nothing itself. `app` holds the state, `view` draws it, and `event_loop` has the threads, files
//! and processes.

mod app;
mod event_loop;
mod findings;
mod highlight;
mod listing;
mod log;
mod problems;
mod sample;
#[cfg(test)]
mod snapshots;
mod view;

use std::path::Path;

use accinst_driver::run::{Job, Outcome};
use accinst_profile::Profile;
use anyhow::Result;

/// What is left when the user has quit.
#[non_exhaustive]
pub struct Session {
    pub outcome: Outcome,
    /// The last lines that the build and the program wrote.
    pub output: Vec<String>,
}

/// Takes over the terminal until the user quits, which stops the job if it is still going.
pub fn run(job: &Job, reruns_on_save: bool) -> Result<Session> {
    event_loop::run(job, reruns_on_save)
}

/// The same as [`run`], with no reruns until the user asks for them.
pub fn watch(job: &Job) -> Result<Session> {
    run(job, false)
}

/// Shows the run in a folder until the user quits, and follows it if it is being recorded.
pub fn open(folder: &Path) -> Result<()> {
    Profile::read(folder)?;
    event_loop::open(folder)
}
