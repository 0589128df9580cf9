//! What keeps a fix from doing harm. None may drop a transfer, an ordering or a variable, or break a build.

mod clauses;
mod guesses;
mod locality;
mod order;
mod sharing;
mod trial;

pub(crate) use clauses::{counterpart, is_dispensable};
pub(crate) use guesses::is_sure_guess;
pub(crate) use locality::{add_local_init, add_reduce, add_shared};
pub(crate) use order::may_depend_on_order;
pub(crate) use sharing::{add_private, add_reduction, used_by_contained};
pub(crate) use trial::withhold_harmful;
