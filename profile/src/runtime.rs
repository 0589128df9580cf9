//! The C sources of the probes, the stubs and the collector, for compiling on the user's machine.

macro_rules! embed {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!("../runtime/", $path)))),*] };
}

/// Each file's path and text. The `.c` files of one folder make one library.
pub const FILES: &[(&str, &str)] = embed![
    "abi.h",
    "include/accinst.h",
    "include/accinst_depend.inc",
    "probes/probes.h",
    "probes/dependences.c",
    "probes/fortran.c",
    "probes/regions.c",
    "probes/sites.c",
    "probes/tasks.c",
    "stubs/perfstubs.c",
    "stubs/taskstubs.c",
    "collector/collector.h",
    "collector/format.h",
    "collector/clock.c",
    "collector/store.c",
    "collector/tasks.c",
    "collector/timers.c",
    "collector/tree.c",
];

/// The environment variable that tells the collector which folder to write to.
pub const FOLDER_VARIABLE: &str = "ACCVIEW_PROFILE";
