//! The C sources of the probes, the stubs and the collector, for compiling on the user's machine.
//! Compiles nothing itself, and knows nothing of the reader of the files that the collector writes.

macro_rules! embed {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!("../", $path)))),*] };
}

/// Each file's path and text. The `.c` files of one folder make one library, with those of `guest`.
pub const FILES: &[(&str, &str)] = embed![
    "abi.h",
    "record.h",
    "include/accinst.h",
    "include/accinst_depend.inc",
    "include/accinst_verify.h",
    "guest/guest.h",
    "guest/memory.c",
    "guest/memory.h",
    "guest/symbols.c",
    "probes/dependences.c",
    "probes/fortran.c",
    "probes/ids.c",
    "probes/probes.h",
    "probes/regions.c",
    "probes/sites.c",
    "probes/tasks.c",
    "stubs/perfstubs.c",
    "stubs/taskstubs.c",
    "collector/clock.c",
    "collector/collector.h",
    "collector/cupti.c",
    "collector/devices.c",
    "collector/devices.h",
    "collector/format.h",
    "collector/gomp.c",
    "collector/gomp.h",
    "collector/gomp_lookup.c",
    "collector/loss.c",
    "collector/milestones.c",
    "collector/names.c",
    "collector/ompt.c",
    "collector/openacc.c",
    "collector/publish.c",
    "collector/queries.c",
    "collector/scheduling.c",
    "collector/span.c",
    "collector/span.h",
    "collector/store.c",
    "collector/tasks.c",
    "collector/teams.c",
    "collector/teams.h",
    "collector/timers.c",
    "collector/trace.c",
    "collector/trace.h",
    "collector/transfers.c",
    "collector/tree.c",
    "collector/tuning.c",
    "collector/values.c",
    "handoff/handoff.c",
];

/// The environment variable that tells the collector which folder to write to.
pub const FOLDER_VARIABLE: &str = "ACCVIEW_PROFILE";
