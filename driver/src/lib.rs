//! Everything that writes files or starts processes: source trees, compilers, builds and runs.
//! Knows no syntax, and draws nothing.

mod cache;
pub mod check;
pub mod doctor;
mod notes;
mod provenance;
mod remarks;
pub mod run;
mod settings;
mod temporary;
mod texts;
mod toolchain;
pub mod tree;
pub mod tune;
mod vectorisation;
#[doc(hidden)]
pub mod verify;
mod walk;
mod winners;
mod wrapper;

pub use cache::{compile_flags, link_flags};
pub use settings::Settings;
#[doc(hidden)]
pub use temporary::remove_temporary_files_on_signals;
pub use wrapper::wrap_compiler;
