//! Reports of a profile, with the advice that goes with it.

mod changes;
mod detail;
mod json;
mod json_whole_run;
pub(crate) mod provenance;
mod repeats;
mod resources;
pub(crate) mod roofline;
#[doc(hidden)]
pub mod scaling;
#[doc(hidden)]
pub mod simulated;
mod table;
mod text;
pub(crate) mod vectorisation;
#[doc(hidden)]
pub mod whole_run;

pub use changes::Comparison;
pub use detail::{details, overhead_line, ranks_line, task_tree, tasks_line};
pub use json::json;
#[doc(hidden)]
pub use resources::memory_line;
pub(crate) use text::sections;
pub use text::{headline, notes, summary, text, values};

pub use crate::wording::{bytes, change, count, duration, percent, plural, printable, time_of, title};
