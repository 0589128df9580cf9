/* The bytes of MPI's messages, collectives and files. The numbers are the positions of arguments in the C interface.
 *
 * A message counts at both ends. A collective counts what the rank puts in, or for a broadcast and a scatter what it
 * ends up with. */
#include "mpi_data.h"

bool recognise_mpi(const void *function, struct mpi *mpi) {
    static const struct mpi open_mpi = {
        .is_open_mpi = true, .no_process = -2, .in_place = 1, .handle_size = sizeof(void *),
        .status_size = 4 * sizeof(int) + sizeof(size_t)};
    static const struct mpi mpich = {
        .no_process = -1, .in_place = -1, .ignored_status = 1, .handle_size = sizeof(int),
        .status_size = 5 * sizeof(int)};
    /* The common interface of MPI 5 has other constants, whoever implements it. */
    if (accinst_find_symbol_in("ompi_mpi_comm_world", function)) *mpi = open_mpi;
    else if (accinst_find_symbol_in("MPIR_Dup_fn", function)) *mpi = mpich;
    else return false;
#define FIND(field, name) (*(void **)&mpi->field = accinst_find_symbol_in(name, function))
    return FIND(type_size, "PMPI_Type_size_x") && FIND(rank, "PMPI_Comm_rank") && FIND(size, "PMPI_Comm_size") &&
           FIND(is_intercommunicator, "PMPI_Comm_test_inter") && FIND(remote_size, "PMPI_Comm_remote_size");
}

int64_t bytes_of(const struct mpi *mpi, int64_t count, argument type) {
    int64_t size = 0;
    if (count > 0) mpi->type_size(type, &size);
    return count * size;
}

int64_t bytes_in_status(const struct mpi *mpi, argument status) {
    const uint32_t *words = (const uint32_t *)status;
    if (mpi->is_open_mpi) return (int64_t)*(const size_t *)(words + 4);
    /* The second word's lowest bit says whether the request was cancelled. */
    return words[1] & 1 ? 0 : (int64_t)words[0] + ((int64_t)(words[1] >> 1) << 32);
}

static void add_bytes(const struct call *call, int64_t bytes) { ADD(call->node->call_site.bytes, bytes); }

/* Of a count, and of the type that comes after it. */
static int64_t buffer_at(const struct call *call, int count) {
    return bytes_of(call->mpi, int_at(call, count), call->arguments[count + 1]);
}

/* Defines a counter whose bytes follow from the arguments alone. */
#define COUNTER(name, bytes)                      \
    int name(struct call *call) {                 \
        int result = pass_on(call);               \
        if (result == 0) add_bytes(call, (bytes)); \
        return result;                            \
    }

static int64_t sent(const struct call *call) {
    return int_at(call, 3) == call->mpi->no_process ? 0 : buffer_at(call, 1);
}

/* A message may be shorter than its buffer, so the status is asked for even if the program ignores it. */
static int receive(struct call *call, int status_position) {
    struct status own = {{0}};
    argument *status = &call->arguments[status_position];
    if (*status == call->mpi->ignored_status) *status = (argument)&own;
    int result = pass_on(call);
    if (result == 0) add_bytes(call, bytes_in_status(call->mpi, *status));
    return result;
}

static int send_and_receive(struct call *call, int status_position) {
    int result = receive(call, status_position);
    if (result == 0) add_bytes(call, sent(call));
    return result;
}

COUNTER(sends, sent(call))
COUNTER(has_buffer_first, buffer_at(call, 1))
int receives(struct call *call) { return receive(call, 6); }
int receives_probed(struct call *call) { return receive(call, 4); }
int exchanges(struct call *call) { return send_and_receive(call, 11); }
int replaces(struct call *call) { return send_and_receive(call, 8); }
int uses_file(struct call *call) { return receive(call, 4); }

int moves_unknown_bytes(struct call *call) {
    ADD(call->node->call_site.unmeasured_calls, 1);
    return pass_on(call);
}

/* An offset takes two positions where an argument has 32 bits. */
int uses_file_at(struct call *call) { return sizeof(argument) == 8 ? receive(call, 5) : moves_unknown_bytes(call); }

static int ask(int (*question)(argument, int *), argument communicator) {
    int answer = 0;
    question(communicator, &answer);
    return answer;
}

/* How many ranks a collective exchanges data with. */
static int partners(const struct call *call, int communicator_position) {
    const struct mpi *mpi = call->mpi;
    argument communicator = call->arguments[communicator_position];
    return ask(ask(mpi->is_intercommunicator, communicator) ? mpi->remote_size : mpi->size, communicator);
}

static bool is_in_place(const struct call *call, int position) {
    return call->arguments[position] == call->mpi->in_place;
}

/* Between two groups, the root's group gives a negative root, and its other arguments may mean nothing. */
static bool takes_part(const struct call *call, int root_position) { return int_at(call, root_position) >= 0; }

/* This rank's element of an array of counts. */
static int64_t own_block(const struct call *call, int counts, int type, int communicator) {
    int rank = ask(call->mpi->rank, call->arguments[communicator]);
    return bytes_of(call->mpi, ((const int *)call->arguments[counts])[rank], call->arguments[type]);
}

static int64_t all_blocks(const struct call *call, int counts, int type, int ranks) {
    int64_t count = 0;
    for (int rank = 0; rank < ranks; rank++) count += ((const int *)call->arguments[counts])[rank];
    return bytes_of(call->mpi, count, call->arguments[type]);
}

static int64_t all_typed_blocks(const struct call *call, int counts, int types, int ranks) {
    int64_t bytes = 0;
    for (int rank = 0; rank < ranks; rank++) {
        argument type = handle_in(call->mpi, call->arguments[types], rank);
        bytes += bytes_of(call->mpi, ((const int *)call->arguments[counts])[rank], type);
    }
    return bytes;
}

COUNTER(broadcasts, sent(call))
COUNTER(reduces, buffer_at(call, 2))
COUNTER(reduces_to_root, takes_part(call, 5) ? buffer_at(call, 2) : 0)
COUNTER(reduces_blocks, buffer_at(call, 2) * ask(call->mpi->size, call->arguments[5]))
COUNTER(reduces_uneven_blocks, all_blocks(call, 2, 3, ask(call->mpi->size, call->arguments[5])))
COUNTER(gathers, !takes_part(call, 6) ? 0 : buffer_at(call, is_in_place(call, 0) ? 4 : 1))
COUNTER(gathers_unevenly,
        !takes_part(call, 7) ? 0 : is_in_place(call, 0) ? own_block(call, 4, 6, 8) : buffer_at(call, 1))
COUNTER(gathers_to_all, buffer_at(call, is_in_place(call, 0) ? 4 : 1))
COUNTER(gathers_unevenly_to_all, is_in_place(call, 0) ? own_block(call, 4, 6, 7) : buffer_at(call, 1))
COUNTER(scatters, !takes_part(call, 6) ? 0 : buffer_at(call, is_in_place(call, 3) ? 1 : 4))
COUNTER(scatters_unevenly,
        !takes_part(call, 7) ? 0 : is_in_place(call, 4) ? own_block(call, 1, 3, 8) : buffer_at(call, 5))
COUNTER(transposes, buffer_at(call, is_in_place(call, 0) ? 4 : 1) * partners(call, 6))
COUNTER(transposes_unevenly, is_in_place(call, 0) ? all_blocks(call, 5, 7, partners(call, 8))
                                                  : all_blocks(call, 1, 3, partners(call, 8)))
COUNTER(transposes_with_types, is_in_place(call, 0) ? all_typed_blocks(call, 5, 7, partners(call, 8))
                                                    : all_typed_blocks(call, 1, 3, partners(call, 8)))
