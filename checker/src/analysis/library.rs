//! What is known of library functions. Each is known by its exact name: a part of a name says nothing.

use super::behaviour::Effect;

/// Functions that only read their arguments, and never reach a directive or the runtime's state.
const HARMLESS: &str = "abs acos aimag aint all amax1 amin1 any asin assert atan atan2 atof atoi btest \
    calloc cbrt ceil ceiling cmplx conjg cos cosh count dabs dble dcmplx dexp dimag dlog dmax1 dmin1 \
    dot_product dsqrt erf erfc exp fabs fflush float floor fma fmax fmin fmod fprintf iabs iand ieor int \
    ior ishft len_trim log log10 log2 malloc matmul max max0 maxloc maxval merge min min0 minloc minval \
    mod modulo new nint not omp_get_max_threads omp_get_num_teams omp_get_num_threads omp_get_team_num \
    omp_get_thread_num omp_get_wtime pow printf product puts real reshape round sign sin sinh sngl sqrt \
    sum tan tanh transpose trim";

/// Fortran's functions that look at an argument's shape or type, and not at its values.
const INQUIRIES: &str = "allocated associated c_sizeof epsilon huge kind lbound len present shape size \
    sizeof storage_size tiny ubound";

const THREAD_INQUIRIES: &str =
    "omp_get_max_threads omp_get_num_teams omp_get_num_threads omp_get_team_num omp_get_thread_num";

const LOCKS: &str = "flockfile ftrylockfile mtx_lock mtx_timedlock mtx_trylock omp_set_lock \
    omp_set_nest_lock omp_test_lock omp_test_nest_lock pthread_mutex_lock pthread_mutex_timedlock \
    pthread_mutex_trylock pthread_rwlock_rdlock pthread_rwlock_tryrdlock pthread_rwlock_trywrlock \
    pthread_rwlock_wrlock pthread_spin_lock pthread_spin_trylock sem_timedwait sem_trywait sem_wait";

/// Functions that may write their arguments or have state, but order nothing between threads.
const UNSYNCHRONISED: &str = "abort acosh asinh atanh atol clock clock_gettime copysign cpu_time \
    date_and_time dcos drand48 dsin exit exp2 expm1 fabsl fmaxl fminl fputs fread fwrite gettimeofday hypot \
    labs llabs log1p lrand48 memcmp memcpy memmove memset omp_destroy_lock omp_destroy_nest_lock \
    omp_get_active_level omp_get_level omp_get_num_procs omp_in_parallel omp_init_lock omp_init_nest_lock \
    omp_get_num_places omp_get_place_num omp_get_place_num_procs omp_get_team_size omp_get_wtick \
    omp_is_initial_device omp_set_dynamic omp_set_num_threads perror putchar rand rand_r random \
    random_number realloc sleep snprintf sprintf srand strcat strcmp strcpy strlen strncmp strncpy swap \
    system_clock time trunc usleep";

/// Routines of the device's runtime that move data or wait, and leave each mapping as it is.
const KEEPING_MAPPINGS: &str = "acc_async_wait acc_async_wait_all acc_update_device acc_update_device_async \
    acc_update_device_device acc_update_device_device_async acc_update_self acc_update_self_async \
    acc_update_self_device acc_update_self_device_async acc_wait acc_wait_all acc_wait_all_async \
    acc_wait_all_device acc_wait_all_device_async acc_wait_any acc_wait_any_device acc_wait_async \
    acc_wait_device acc_wait_device_async";

/// Generators of random numbers that keep one state for the whole process.
const DRAWING: &str = "drand48 lrand48 mrand48 rand random";

/// Functions that give their arguments other names, or other storage.
const TAKING_ADDRESSES: &str = "c_f_pointer c_loc loc move_alloc posix_memalign realloc swap";

/// Routines after which another device is in use, or the same one has lost its data.
const CHANGING_DEVICE: &str = "acc_set_device acc_set_device_num acc_set_device_type acc_shutdown \
    acc_shutdown_device omp_pause_resource omp_pause_resource_all omp_set_default_device";

/// The vendors' routines that wait for a device's work, in lower case.
const WAITING: &str = "cuctxsynchronize cudadevicesynchronize cudaeventsynchronize cudamemcpy \
    cudastreamsynchronize cudathreadsynchronize custreamsynchronize hipdevicesynchronize hipeventsynchronize \
    hipmemcpy hipstreamsynchronize";

/// MPI's routines that read the buffer that comes first, and those that write it.
const MPI_SENDING: &str = "allgather allgatherv allreduce alltoall alltoallv bsend gather gatherv iallreduce \
    isend issend reduce rsend scan scatter scatterv send sendrecv ssend";
const MPI_RECEIVING: &str = "irecv recv";

/// Whether a name is one of some that have blanks between them.
pub(crate) fn is_among(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|known| known == name)
}

/// C's functions for `float`, such as `sqrtf`, count as those for `double` do.
pub(super) fn is_harmless(name: &str) -> bool {
    is_among(HARMLESS, name) || name.strip_suffix('f').is_some_and(|stem| is_among(HARMLESS, stem))
}

pub(super) fn is_inquiry(name: &str) -> bool {
    is_among(INQUIRIES, name)
}

pub(super) fn asks_about_threads(name: &str) -> bool {
    is_among(THREAD_INQUIRIES, name)
}

pub(super) fn takes_lock(name: &str) -> bool {
    is_among(LOCKS, name)
}

pub(super) fn never_synchronises(name: &str) -> bool {
    is_among(UNSYNCHRONISED, name)
}

/// The specifications reserve these prefixes, and vendors add routines of their own under them.
pub(super) fn is_device_routine(name: &str) -> bool {
    name.starts_with("acc_") || name.starts_with("omp_target") || name == "omp_set_default_device"
}

pub(super) fn waits_for_device(name: &str) -> bool {
    is_among(WAITING, &name.to_ascii_lowercase())
}

pub(super) fn draws_from_one_state(name: &str) -> bool {
    is_among(DRAWING, name)
}

pub(super) fn takes_address(name: &str) -> bool {
    is_among(TAKING_ADDRESSES, name)
}

pub(super) fn changes_device(name: &str) -> bool {
    is_among(CHANGING_DEVICE, name)
}

/// The standard reserves the prefix.
pub(super) fn is_mpi(name: &str) -> bool {
    name.get(.."mpi_".len()).is_some_and(|prefix| prefix.eq_ignore_ascii_case("mpi_"))
}

/// Whether it is surely a library's, and so no procedure of the project that is missing.
pub(super) fn is_known(name: &str) -> bool {
    never_synchronises(name)
        || is_device_routine(name)
        || is_mpi(name)
        || takes_address(name)
        || takes_lock(name)
}

/// What a function does to the memory that it is handed at a position.
pub(super) fn buffer_effect(name: &str, position: usize) -> Option<Effect> {
    let routine = if is_mpi(name) { name["mpi_".len()..].to_ascii_lowercase() } else { String::new() };
    match (name, routine.as_str(), position) {
        ("memset" | "memcpy" | "memmove" | "fread" | "random_number", _, 0) => Some(Effect::Write),
        ("memcpy" | "memmove" | "memcmp", _, 1) | ("fwrite" | "memcmp", _, 0) => Some(Effect::Read),
        (_, "sendrecv", 5) => Some(Effect::Write),
        (_, routine, 0) if is_among(MPI_SENDING, routine) => Some(Effect::Read),
        (_, routine, 0) if is_among(MPI_RECEIVING, routine) => Some(Effect::Write),
        _ => None,
    }
}

pub(super) fn keeps_mappings(name: &str) -> bool {
    is_among(KEEPING_MAPPINGS, name)
}

/// The reduction that does what `x = name(x, y)` does.
pub(super) fn reduction_operator(name: &str) -> Option<&'static str> {
    match name.trim_start_matches("std::") {
        "max" | "MAX" | "fmax" | "fmaxf" | "fmaxl" | "max0" | "amax1" | "dmax1" => Some("max"),
        "min" | "MIN" | "fmin" | "fminf" | "fminl" | "min0" | "amin1" | "dmin1" => Some("min"),
        "iand" => Some("iand"),
        "ior" => Some("ior"),
        "ieor" => Some("ieor"),
        _ => None,
    }
}
