//! Everything that touches files and processes: configuration, source trees, compilers, builds and runs.
//! Knows no syntax, and draws nothing.

mod arguments;
mod cache;
pub mod check;
mod config;
pub mod doctor;
mod notes;
mod project;
pub mod run;
mod temporary;
mod texts;
mod toolchain;
pub mod tree;
pub mod tune;
mod walk;
mod wrapper;

pub use cache::{compile_flags, link_flags};
pub use config::Settings;
#[doc(hidden)]
pub use temporary::remove_temporary_files_on_signals;
pub use wrapper::wrap_compiler;
