//! Tells whether a program calls code that may read its arrays without the simulated device's knowing. No
//! transfer to the host can be called unread then.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::{Object, ObjectSymbol};

use super::build::mapped;

/// The libraries whose functions `is_unseen_reader` can judge.
const KNOWN_LIBRARIES: [&str; 14] = [
    "libaccinst",
    "libc.",
    "libm.",
    "libmvec.",
    "libgcc_s.",
    "libgomp.",
    "libgfortran.",
    "libquadmath.",
    "libstdc++.",
    "libpthread.",
    "libdl.",
    "librt.",
    "libmpi",
    "ld-",
];

/// How the functions of gfortran's library start that read no array, or that runtime/verify stands in for.
const KNOWN_FORTRAN_CALLS: &str = "st_ transfer_ runtime_ os_error stop_ error_stop exit_ abort set_ string_ \
    concat_ compare_ adjust system_clock cpu_time date_and_time random_ arandom_ get_ iargc getarg flush ieee_";

/// How the calls of MPI start that have no buffer.
const MPI_WITHOUT_BUFFERS: &str =
    "init final comm_ type_ cart_ dims_ info_ wtime wait test barrier abort get_count get_processor";

/// The calls that runtime/verify/mpi.c stands in for, and those that only write.
const KNOWN_MPI_CALLS: &str =
    "send ssend bsend isend issend recv irecv sendrecv bcast allreduce reduce gather allgather alltoall";

pub(super) fn may_read_unseen(binary: &Path, rebuilt: &[&PathBuf]) -> bool {
    let file_name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let stem = |name: &str| name.split(".so").next().map(str::to_owned);
    let is_known = |library: &[u8]| {
        let name = file_name(OsStr::from_bytes(library).as_ref());
        KNOWN_LIBRARIES.iter().any(|known| name.starts_with(known))
            || rebuilt.iter().any(|it| stem(&file_name(it)) == stem(&name))
    };
    let is_all_seen = || {
        let bytes = mapped(binary)?;
        let file = object::File::parse(&*bytes).ok()?;
        let mut libraries = file.import_libraries().ok()?;
        let mut calls = file.dynamic_symbols().filter(|it| it.is_undefined()).flat_map(|it| it.name());
        Some(libraries.all(|it| it.is_ok_and(|it| is_known(it.name()))) && !calls.any(is_unseen_reader))
    };
    is_all_seen() != Some(true)
}

fn is_unseen_reader(function: &str) -> bool {
    let function = function.to_ascii_lowercase();
    let starts_with_any = |name: &str, starts: &str| starts.split_whitespace().any(|it| name.starts_with(it));
    if let Some(name) = function.strip_prefix("_gfortran_") {
        !starts_with_any(name, KNOWN_FORTRAN_CALLS)
    } else if let Some(name) = function.strip_prefix("mpi_") {
        let is_followed = KNOWN_MPI_CALLS.split_whitespace().any(|it| it == name.trim_end_matches('_'));
        !is_followed && !starts_with_any(name, MPI_WITHOUT_BUFFERS)
    } else {
        ["qsort", "memcmp"].contains(&function.as_str())
    }
}
