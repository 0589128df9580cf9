//! What is known of a project beyond one file's text: its configuration, its compile database, its headers,
//! its modules and its calls. Reads files, and never starts a process, so that an editor can trust it with
//! any folder.
//!
//! Only accinst's own crates use it, and its interface may change in any release.
#![doc(hidden)]

pub mod arguments;
pub mod cache;
mod calls;
mod check_settings;
pub mod compiled_modules;
pub mod compilers;
pub mod config;
mod costs;
mod database;
pub mod declared;
pub mod files;
mod flagged;
pub mod generated;
pub mod history;
mod modules;
pub mod options;
mod prepared;
mod programs;
mod store;
mod summaries;
pub mod units;
mod unsaved;
mod workspace;

pub use calls::Calls;
pub use flagged::{Findings, Flagged};
pub use prepared::{Prepared, original};
pub use store::Store;
pub use unsaved::Unsaved;
pub use workspace::Workspace;
