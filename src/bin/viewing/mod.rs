//! The commands of `accview`.

pub(crate) mod job;
pub(crate) mod reports;
pub(crate) mod scaling;
pub(crate) mod tuning;
pub(crate) mod verifying;
