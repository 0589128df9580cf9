//! The pages that people send to each other: that of a profile, that of `accview verify`, and the parts that
//! the page of a scaling study shares with them.
//!
//! A page is one file that loads nothing. All its content is in its markup, and `page.js` only adds ways to
//! sort, filter and zoom. Users' text goes through maud, which escapes it, and never into the script.

mod advice;
pub(super) mod document;
mod flame;
mod listing;
pub(super) mod plot;
mod profile;
mod profile_source;
mod region_tables;
mod resource_tables;
mod roofline;
mod run_tables;
mod sources;
pub(super) mod summary;
pub(super) mod table;
pub(super) mod text;
mod verification;

pub(super) use profile::page as profile_page;
pub(super) use verification::page as verification_page;
