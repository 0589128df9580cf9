//! Decides which regions get timers, and writes the calls into their source text.
//! Opens no files and starts no compilers.
//!
//! [`plan`] looks at a set of files together, because a header can hide a directive or declare device code.
//! [`rewrite`] applies one file's plan, and [`strip`] undoes that.

mod clauses;
mod concurrent;
mod context;
mod costs;
mod decline;
mod device;
mod filter;
mod insertions;
mod marks;
mod names;
mod plan;
mod probes;
mod project;
mod strip;
mod write;

pub use accinst_grammars::{Dialect, Form, Include, Language, Model, Refusal, Source};
pub use filter::{Filter, Kind, Patterns};
#[doc(hidden)]
pub use marks::plan_marks;
pub use plan::{Entry, Plan, Status};
#[doc(hidden)]
pub use project::headers_of;
pub use project::{File, Options, plan};
#[doc(hidden)]
pub use strip::stray_timer;
pub use strip::{StripError, is_instrumented, strip};
pub use write::{Target, rewrite};
