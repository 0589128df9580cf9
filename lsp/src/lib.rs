//! The language server. It speaks only about directives, and never runs a project's build or program.
//!
//! `server` changes state in the order that messages arrive. Everything slow works on a `Snapshot`, which is
//! one version of one document: `diagnostics` on a thread of its own, and each request on a blocking task.

mod actions;
mod completion;
mod diagnostics;
mod document;
mod hover;
mod navigation;
mod nearby;
mod outline;
mod server;
mod state;
mod timings;
mod tokens;
mod transport;
mod verified;
mod watch;

pub use transport::serve;
