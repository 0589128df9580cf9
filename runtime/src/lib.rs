//! The C sources of the probes, the stubs and the collector, for compiling on the user's machine.
//! Compiles nothing itself, and knows nothing of the reader of the files that the collector writes.

macro_rules! embed {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!("../", $path)))),*] };
}

/// Each file's path and text. The `.c` files of one folder make one library, with those of `guest`.
pub const FILES: &[(&str, &str)] = embed![
    "abi.h",
    "launchers.inc",
    "record.h",
    "include/accinst.h",
    "include/accinst_depend.inc",
    "include/accinst_depend_on.inc",
    "include/accinst_verify.h",
    "guest/guest.h",
    "guest/loaded.h",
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
    "probes/work.c",
    "roof/roof.c",
    "stubs/perfstubs.c",
    "stubs/taskstubs.c",
    "collector/binding.c",
    "collector/binding.h",
    "collector/clock.c",
    "collector/collector.h",
    "collector/cupti.c",
    "collector/devices.c",
    "collector/devices.h",
    "collector/events.c",
    "collector/events.h",
    "collector/format.h",
    "collector/gomp.c",
    "collector/gomp.h",
    "collector/gomp_lookup.c",
    "collector/loss.c",
    "collector/milestones.c",
    "collector/mpi_bytes.c",
    "collector/mpi_calls.h",
    "collector/mpi_data.h",
    "collector/mpi_entries.c",
    "collector/mpi_requests.c",
    "collector/mpi_timing.c",
    "collector/names.c",
    "collector/ompt.c",
    "collector/openacc.c",
    "collector/papi.c",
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
    "collector/usage.c",
    "collector/values.c",
    "collector/weak_references.c",
    "collector/work.c",
    "memory/allocations.c",
    "memory/allocations.h",
    "memory/allocator.c",
    "handoff/handoff.c",
    "hooks/hooks.c",
    "verify/accesses.c",
    "verify/atomics.c",
    "verify/checksums.c",
    "verify/clauses.c",
    "verify/declared.c",
    "verify/device_memory.c",
    "verify/gcc.specs",
    "verify/heap.c",
    "verify/launches.c",
    "verify/libraries.c",
    "verify/mappings.c",
    "verify/mpi.c",
    "verify/names.c",
    "verify/openacc.c",
    "verify/openacc_routines.c",
    "verify/openmp.c",
    "verify/openmp.h",
    "verify/openmp_routines.c",
    "verify/process.c",
    "verify/queues.c",
    "verify/races.c",
    "verify/records.c",
    "verify/regions.c",
    "verify/rules.c",
    "verify/shadow.c",
    "verify/shadow.h",
    "verify/states.c",
    "verify/strays.c",
    "verify/teams.c",
    "verify/transfers.c",
    "verify/updates.c",
    "verify/verify.h",
];

/// The environment variable that tells the collector which folder to write to.
pub const FOLDER_VARIABLE: &str = "ACCVIEW_PROFILE";

/// The names of a launcher's variables, which are empty where it has none. `launchers.inc` describes them.
#[doc(hidden)]
pub struct Launcher {
    pub sign: &'static str,
    pub rank: &'static str,
    pub ranks: &'static str,
    pub launch_id: &'static str,
}

/// The launcher that started this process. The collector finds the same one.
#[doc(hidden)]
pub fn launcher_of_this_process() -> Option<Launcher> {
    let mut all = Vec::new();
    let mut launcher = |sign, rank, ranks, launch_id| all.push(Launcher { sign, rank, ranks, launch_id });
    include!("../launchers.inc");
    all.into_iter().find(|it| [it.sign, it.rank].iter().all(|name| std::env::var_os(name).is_some()))
}
