//! End-to-end tests: the built commands, with real compilers, build tools and a real terminal.

mod builds;
mod cases;
mod checking;
mod collector;
mod dashboard;
mod editors;
mod formats;
mod generated;
mod lsp_client;
mod oracles;
mod protocol;
mod runs;
mod support;
mod tasks;
mod trees;
