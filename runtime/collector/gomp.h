/* The functions of libgomp that the collector stands in for. libgomp has no OMPT. */
#ifndef ACCINST_GOMP_H
#define ACCINST_GOMP_H

#include "teams.h"

#pragma GCC visibility push(hidden)

#define GOMP_CHUNKED_LOOPS(X)                                                                             \
    X(GOMP_parallel_loop_static) X(GOMP_parallel_loop_dynamic) X(GOMP_parallel_loop_guided)               \
    X(GOMP_parallel_loop_nonmonotonic_dynamic) X(GOMP_parallel_loop_nonmonotonic_guided)
#define GOMP_RUNTIME_LOOPS(X)                                                 \
    X(GOMP_parallel_loop_runtime) X(GOMP_parallel_loop_nonmonotonic_runtime) \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime)
#define GOMP_BARRIERS(X) X(GOMP_barrier) X(GOMP_loop_end) X(GOMP_sections_end)
#define GOMP_CANCELLABLE_BARRIERS(X) X(GOMP_barrier_cancel) X(GOMP_loop_end_cancel) X(GOMP_sections_end_cancel)
#define GOMP_LOCKS(X) X(GOMP_critical_start) X(GOMP_ordered_start)
#define GOMP_NAMED_LOCKS(X) X(GOMP_critical_name_start)
#define LOCK_ROUTINES(X) X(omp_set_lock) X(omp_set_lock_) X(omp_set_nest_lock) X(omp_set_nest_lock_)
#define GOMP_TARGET_DATA(X) X(GOMP_target_update_ext) X(GOMP_target_enter_exit_data)
#define GOMP_FUNCTIONS(X)                                                                                    \
    GOMP_CHUNKED_LOOPS(X) GOMP_RUNTIME_LOOPS(X) GOMP_BARRIERS(X) GOMP_CANCELLABLE_BARRIERS(X) GOMP_LOCKS(X)  \
    GOMP_NAMED_LOCKS(X) GOMP_TARGET_DATA(X) LOCK_ROUTINES(X)                                                 \
    X(GOMP_parallel) X(GOMP_parallel_sections) X(GOMP_parallel_reductions) X(GOMP_single_copy_start)         \
    X(GOMP_single_copy_end) X(GOMP_task) X(GOMP_taskloop) X(GOMP_taskloop_ull) X(GOMP_taskwait)              \
    X(GOMP_taskwait_depend) X(GOMP_taskgroup_start) X(GOMP_taskgroup_end) X(GOMP_target_ext)                 \
    X(GOMP_doacross_wait) X(GOMP_doacross_ull_wait) X(__kmpc_doacross_wait)                                  \
    X(GOMP_target_data_ext) X(GOMP_target_end_data) X(GOACC_data_start) X(GOACC_data_end)                    \
    X(GOMP_offload_register_ver) X(omp_get_thread_num) X(omp_get_num_threads) X(omp_get_num_devices)

/* The library that a call was meant for. */
struct gomp {
#define FIELD(name) void (*name)(void);
    GOMP_FUNCTIONS(FIELD)
#undef FIELD
    /* libomp has these functions too, and tells of them through OMPT. */
    bool is_watched;
    _Atomic bool is_unloaded;
    struct gomp *next;
};

/* The one in the global scope, once it is known. */
extern const struct gomp *_Atomic global_gomp;
/* The one that made the thread's team. */
extern THREAD_LOCAL const struct gomp *team_gomp;
/* `code` is an address in the caller, which may have been loaded privately with a libgomp of its own. `field` is the
 * function's offset in the result. */
const struct gomp *find_gomp(const void *code, const char *function, size_t field);

#pragma GCC visibility pop

#endif
