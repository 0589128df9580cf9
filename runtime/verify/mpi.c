/* The buffers of MPI's commonest calls, from C and from Fortran's `mpif.h` and `use mpi`. No header of MPI's
 * is needed: a handle is a pointer in Open MPI and an int in MPICH, and a `long` passes either on. In Fortran
 * it is an address. */
#include "verify.h"

typedef long argument;
enum binding { C, FORTRAN };

static int integer(enum binding binding, argument value) {
    return binding == C ? (int)value : *(const int *)value;
}

/* A type with gaps gives an empty range. The type is not asked about unless a device knows the buffer, as it
 * may be invalid beside MPI_IN_PLACE. */
static struct range buffer_of(enum binding binding, argument data, argument count, argument type) {
    struct range range = {data, 0};
    if (integer(binding, count) <= 0 || !is_any_tracked(range.start, 1)) return range;
    static int (*size_of[2])(argument, int *, int *), (*extent_of[2])(argument, long *, long *, int *);
    if (!LOAD(extent_of[binding])) {
        STORE(size_of[binding], next_definition(binding == C ? "PMPI_Type_size" : "pmpi_type_size_"));
        STORE(extent_of[binding],
              next_definition(binding == C ? "PMPI_Type_get_extent" : "pmpi_type_get_extent_"));
    }
    int size = 0, error;
    long lower = 0, extent = 0;
    size_of[binding](type, &size, &error);
    extent_of[binding](type, &lower, &extent, &error);
    if (lower == 0 && extent == size) range.size = (size_t)size * integer(binding, count);
    return range;
}

/* An MPI that knows GPUs takes device addresses. Outside `host_data`, we cannot tell one from the host's. */
enum place { ON_HOST = HOST, ON_DEVICE = DEVICE, ON_EITHER };

static enum place place_of(struct range buffer) {
    if (is_in_host_data(buffer.start)) return ON_DEVICE;
    const struct mapping *mapping = mapping_at(buffer.start);
    return !mapping                    ? ON_HOST
           : mapping->is_device_only   ? ON_DEVICE
           : mapping->has_kept_address ? ON_EITHER
                                       : ON_HOST;
}

static void check_against_kernels(struct range buffer, bool is_write, const void *code) {
    struct finding access = {PENDING, HOST, is_write, .code = code, .address = buffer.start};
    locate(&access);
    struct work unordered[MOST_UNORDERED];
    size_t count = access.variable ? find_unordered(SYNCHRONOUS, unordered, MOST_UNORDERED) : 0;
    for (const struct work *work = unordered; work < unordered + count; work++)
        if (work->is_kernel) check_against_kernel(work, buffer, access);
}

static void use_buffer(struct range buffer, enum place place, bool is_write, const void *code) {
    if (place != ON_HOST) finish_writes();
    if (place == ON_EITHER) change_tracked_cells(buffer.start, buffer.size, as_fresh, NULL);
    else if (is_write) write_as((enum side)place, buffer, NULL, code);
    else read_as((enum side)place, buffer, code);
    if (place != ON_HOST) finish_writes();
}

/* A partner below 0 may be MPI_PROC_NULL, whose number differs between MPIs. */
static void use(enum binding binding, argument data, argument count, argument type, int partner,
                bool is_write, const void *code) {
    struct range buffer = buffer_of(binding, data, count, type);
    if (!buffer.size || partner < 0) return;
    WITH_LOCK;
    enum place place = place_of(buffer);
    if (place == ON_DEVICE) check_against_kernels(buffer, is_write, code);
    use_buffer(buffer, place, is_write, code);
}

/* With MPI_IN_PLACE, a collective reads the buffer of its result. */
static void may_read(argument data) {
    WITH_LOCK;
    const struct mapping *mapping = mapping_at(data);
    note_all_read(mapping ? mapping->range : (struct range){data, 1}, HOST);
}

/* A receive is noted when its data has come. The oldest gives way when there are too many. */
static struct receive {
    uintptr_t request;
    struct range buffer;
    enum place place;
    const void *code;
} receives[256];
enum { MOST_RECEIVES = sizeof receives / sizeof *receives };

static void expect(struct range buffer, argument request, const void *code) {
    static size_t posted;
    if (!buffer.size) return;
    WITH_LOCK;
    receives[posted++ % MOST_RECEIVES] = (struct receive){request, buffer, place_of(buffer), code};
}

/* A request takes 4 bytes or more. A receive that is missed here is a write that we did not see. */
static void complete(argument first_request, int count, size_t request_size) {
    WITH_LOCK;
    for (struct receive *receive = receives; receive < receives + MOST_RECEIVES; receive++) {
        if (!holds((struct range){first_request, count * request_size}, receive->request)) continue;
        use_buffer(receive->buffer, receive->place, true, receive->code);
        receive->request = 0;
    }
}

static size_t request_size(enum binding binding) {
    static int is_open_mpi = -1;
    if (LOAD(is_open_mpi) < 0) STORE(is_open_mpi, accinst_find_symbol("ompi_request_null") != NULL);
    return binding == C && LOAD(is_open_mpi) ? sizeof(void *) : sizeof(int);
}

static bool is_root(enum binding binding, argument root, argument communicator) {
    int (*rank_in)(argument, int *, int *) =
        next_definition(binding == C ? "PMPI_Comm_rank" : "pmpi_comm_rank_");
    int rank = -1, error;
    rank_in(communicator, &rank, &error);
    return rank == integer(binding, root);
}

/* Defines a call for both languages. Each takes as many arguments as the longest, and passes them all on. */
#define ARGUMENTS a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12
#define PARAMETERS                                                                                          \
    argument a0, argument a1, argument a2, argument a3, argument a4, argument a5, argument a6, argument a7, \
        argument a8, argument a9, argument a10, argument a11, argument a12
#define DEFINE(name, its_binding, before, after)  \
    EXPORT int name(PARAMETERS) {                 \
        FIND_REAL(name);                          \
        const enum binding binding = its_binding; \
        before;                                   \
        int result = real(ARGUMENTS);             \
        after;                                    \
        return result;                            \
    }
#define CALL(c_name, fortran_name, before, after) \
    DEFINE(c_name, C, before, after)              \
    DEFINE(fortran_name, FORTRAN, before, after)

#define READS(data, count, type, partner) use(binding, data, count, type, partner, false, CALLER)
#define WRITES(data, count, type, partner) use(binding, data, count, type, partner, true, CALLER)
#define SEND(c_name, fortran_name) CALL(c_name, fortran_name, READS(a0, a1, a2, integer(binding, a3)), )

SEND(MPI_Send, mpi_send_)
SEND(MPI_Ssend, mpi_ssend_)
SEND(MPI_Bsend, mpi_bsend_)
SEND(MPI_Isend, mpi_isend_)
SEND(MPI_Issend, mpi_issend_)
CALL(MPI_Recv, mpi_recv_, , WRITES(a0, a1, a2, integer(binding, a3)))
CALL(MPI_Sendrecv, mpi_sendrecv_, READS(a0, a1, a2, integer(binding, a3)),
     WRITES(a5, a6, a7, integer(binding, a8)))
CALL(MPI_Irecv, mpi_irecv_, ,
     if (integer(binding, a3) >= 0) expect(buffer_of(binding, a0, a1, a2), a6, CALLER))
CALL(MPI_Wait, mpi_wait_, , complete(a0, 1, request_size(binding)))
CALL(MPI_Waitall, mpi_waitall_, , complete(a1, integer(binding, a0), request_size(binding)))
CALL(MPI_Bcast, mpi_bcast_, bool sends = is_any_tracked(a0, 1) && is_root(binding, a3, a4);
     if (sends) READS(a0, a1, a2, 0), if (!sends) WRITES(a0, a1, a2, integer(binding, a3)))
CALL(MPI_Allreduce, mpi_allreduce_, READS(a0, a2, a3, 0); may_read(a1), WRITES(a1, a2, a3, 0))
CALL(MPI_Reduce, mpi_reduce_, READS(a0, a2, a3, integer(binding, a5)); may_read(a1), )
CALL(MPI_Gather, mpi_gather_, READS(a0, a1, a2, integer(binding, a6)); may_read(a3), )
CALL(MPI_Allgather, mpi_allgather_, READS(a0, a1, a2, 0); may_read(a3), )
CALL(MPI_Alltoall, mpi_alltoall_, READS(a0, a1, a2, 0); may_read(a3), )
