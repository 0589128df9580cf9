//! End-to-end tests: the built commands, with real compilers, build tools and a real terminal.

mod builds;
mod cases;
mod checking;
mod collector;
mod dashboard;
mod formats;
mod generated;
mod oracles;
mod runs;
mod support;
mod tasks;
mod trees;
