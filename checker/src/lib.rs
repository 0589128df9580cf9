//! Turns source text into findings and fixes. Opens no files and starts no compilers.
//!
//! `analysis` works out what all rules share: what lies in what, who reads and writes what, how each variable
//! is shared, and where data is fresh. Each file in `rules` then names one fault, and explains it.

mod analysis;
mod describe;
mod edits;
mod finding;
mod fixes;
mod freedom;
mod layout;
mod observed;
mod options;
mod program;
mod recheck;
mod rules;
mod run;
mod suppression;

#[doc(hidden)]
pub use analysis::{Behaviour, loop_costs};
pub use describe::describe_variable;
pub use edits::apply;
pub use finding::{Edit, Finding, Fix, Related, Severity};
pub use freedom::{Freedom, TunableClauses, freedom, set_clause};
pub use options::{Compiler, Options};
#[doc(hidden)]
pub use program::{add_program_findings, check_program};
pub use recheck::Checked;
pub use rules::{RULES, Rule, manual, reduction_operators, rule};
pub use run::check;
pub use suppression::suppress;
