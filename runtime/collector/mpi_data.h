/* Finds how many bytes a call of MPI's C interface moves. No header of MPI's is needed: every argument is an integer
 * or a pointer, and what differs between the two families of MPI is in `struct mpi`. */
#ifndef ACCINST_MPI_DATA_H
#define ACCINST_MPI_DATA_H

#include "collector.h"

#pragma GCC visibility push(hidden)

typedef intptr_t argument;

/* Every function is called with as many arguments as the longest has in Fortran. The surplus comes from the caller's
 * registers and stack, and is never looked at. */
enum { MOST_ARGUMENTS = 13 };
#define EACH_ARGUMENT(X) X(0), X(1), X(2), X(3), X(4), X(5), X(6), X(7), X(8), X(9), X(10), X(11), X(12)
#define AS_PARAMETER(number) argument argument_##number
typedef int mpi_function(EACH_ARGUMENT(AS_PARAMETER));

/* The binary interface of Open MPI, or that of MPICH, which Intel's, Cray's and MVAPICH share. */
struct mpi {
    bool is_open_mpi;
    int no_process;
    argument in_place, ignored_status;
    size_t handle_size, status_size;
    int (*type_size)(argument, int64_t *);
    int (*rank)(argument, int *), (*size)(argument, int *);
    int (*is_intercommunicator)(argument, int *), (*remote_size)(argument, int *);
};

/* Room for a status of either. */
struct status {
    uint64_t words[3];
};

struct call {
    argument arguments[MOST_ARGUMENTS];
    mpi_function *real;
    const struct mpi *mpi;
    /* Takes the bytes. */
    struct record *node;
    /* Its own address while it is being timed. */
    const struct call *itself;
};

#define AS_ELEMENT(number) call->arguments[number]
static inline int pass_on(const struct call *call) { return call->real(EACH_ARGUMENT(AS_ELEMENT)); }

static inline int int_at(const struct call *call, int position) { return (int)call->arguments[position]; }

/* One of an array of handles. */
static inline argument handle_in(const struct mpi *mpi, argument array, int index) {
    return mpi->is_open_mpi ? ((const argument *)array)[index] : ((const int *)array)[index];
}

/* mpi_bytes.c. This returns false unless `function` is in the library of one of the two families. */
bool recognise_mpi(const void *function, struct mpi *mpi);
/* Ask only about the arguments of a call that has succeeded, since a wrong type would end the program. */
int64_t bytes_of(const struct mpi *mpi, int64_t count, argument type);
int64_t bytes_in_status(const struct mpi *mpi, argument status);

/* Each of these passes a call on, adds its bytes to its node, and returns its result. */
typedef int byte_counter(struct call *call);
#define NO_DATA NULL
byte_counter sends, receives, receives_probed, exchanges, replaces, uses_file, uses_file_at;
byte_counter broadcasts, reduces, reduces_to_root, reduces_blocks, reduces_uneven_blocks;
byte_counter gathers, gathers_unevenly, gathers_to_all, gathers_unevenly_to_all, scatters, scatters_unevenly;
byte_counter transposes, transposes_unevenly, transposes_with_types, has_buffer_first, moves_unknown_bytes;
/* mpi_requests.c */
byte_counter posts_receive, posts_probed, prepares_send, prepares_receive, starts, starts_all, frees_request;
byte_counter waits, waits_all, waits_any, tests, tests_all, tests_any, completes_some;
/* Such a call has no bytes of its own. */
bool only_completes(byte_counter *counter);

/* mpi_timing.c */
struct timed_function {
    const char *name;
    byte_counter *count_bytes;
};

/* One of a function's names. */
struct entry {
    const char *symbol;
    const struct timed_function *function;
};

/* Times a call and passes it on. It needs only the call's arguments. */
int time_mpi(struct call *call, const struct entry *entry, const void *caller);

#pragma GCC visibility pop

#endif
