/* Stands in front of MPI, for C and for each binding of Fortran. A PMPI tool of the user's may come before the
 * collector or after it, so the name that such a tool calls is defined too. */
#include "mpi_calls.h"
#include "mpi_data.h"

#define AS_VALUE(number) argument_##number

/* With these kept beside the arguments, each entry is a few instructions and a jump, and is quick to compile. */
static THREAD_LOCAL struct {
    const struct entry *entry;
    const void *caller;
} entered;

#define READS_SURPLUS __attribute__((no_sanitize("address", "thread")))

static READS_SURPLUS __attribute__((noinline)) int enter(EACH_ARGUMENT(AS_PARAMETER)) {
    struct call call = {.arguments = {EACH_ARGUMENT(AS_VALUE)}};
    return time_mpi(&call, entered.entry, entered.caller);
}

#define ENTRY(symbol, function)                                    \
    EXPORT READS_SURPLUS int symbol(EACH_ARGUMENT(AS_PARAMETER)) { \
        static const struct entry own = {#symbol, &function};      \
        entered.entry = &own;                                      \
        entered.caller = __builtin_return_address(0);              \
        return enter(EACH_ARGUMENT(AS_VALUE));                     \
    }

/* `mpif.h` and `use mpi` share a name. `use mpi_f08` has two, of which the second takes arrays by their descriptors. */
#define ENTRIES(Name, name, count_bytes)                                       \
    static const struct timed_function timed_##name = {"MPI_" #Name, count_bytes}; \
    ENTRY(MPI_##Name, timed_##name)                                            \
    ENTRY(PMPI_##Name, timed_##name)                                           \
    ENTRY(mpi_##name##_, timed_##name)                                         \
    ENTRY(mpi_##name##_f08_, timed_##name)                                     \
    ENTRY(mpi_##name##_f08ts_, timed_##name)

#define LARGE_COUNT_ENTRIES(Name)                                                                   \
    static const struct timed_function timed_##Name##_c = {"MPI_" #Name "_c", moves_unknown_bytes}; \
    ENTRY(MPI_##Name##_c, timed_##Name##_c)                                                         \
    ENTRY(PMPI_##Name##_c, timed_##Name##_c)

LARGE_COUNT_CALLS(LARGE_COUNT_ENTRIES)
POINT_TO_POINT_CALLS(ENTRIES)
COLLECTIVE_CALLS(ENTRIES)
SETUP_CALLS(ENTRIES)
ONE_SIDED_CALLS(ENTRIES)
FILE_CALLS(ENTRIES)
