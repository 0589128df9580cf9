//! The C sources of the probes, the stubs and the collector, for compiling on the user's machine.

/// Each file's path and text. The `.c` files of one folder make one library, with those of `guest`.
pub const FILES: &[(&str, &str)] = accinst_runtime::FILES;

/// The environment variable that tells the collector which folder to write to.
pub const FOLDER_VARIABLE: &str = accinst_runtime::FOLDER_VARIABLE;
