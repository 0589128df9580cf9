//! The language server. It speaks only about directives, and never runs a project's build or program.
//!
//! `server` changes state in the order that messages arrive. Everything slow works on a `Snapshot`, which is
//! one version of one document: `diagnostics` on a thread of its own, and each request on a blocking task.
//! `project` checks all the other files, on threads that yield to those.

mod actions;
mod commands;
mod completion;
mod declarations;
mod delivery;
mod diagnostics;
mod document;
mod drift;
mod hover;
mod navigation;
mod nearby;
mod outline;
mod progress;
mod project;
mod server;
mod state;
mod surroundings;
mod symbols;
mod timings;
mod tokens;
mod transport;
mod verified;
mod watch;

pub use transport::serve;
