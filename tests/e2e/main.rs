//! End-to-end tests: the built commands, with real compilers, build tools and a real terminal.

mod advice;
mod builds;
mod by_hand;
mod cases;
mod checking;
mod collector;
mod control;
mod dashboard;
mod devices;
mod editors;
mod exports;
mod formats;
mod generated;
mod history;
mod lsp_client;
mod oracles;
mod other_tools;
mod protocol;
mod ranks;
mod runs;
mod support;
mod tasks;
mod threads;
mod toolchains;
mod tracing;
mod trees;
