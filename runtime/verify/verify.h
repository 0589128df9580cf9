/* The simulated device of `accview verify`. The program is built with ThreadSanitizer's hooks, which this
 * library defines, as it does libgomp's entry points for devices. docs/verifying.md has the rules that it
 * follows. */
#ifndef ACCINST_VERIFY_RUNTIME_H
#define ACCINST_VERIFY_RUNTIME_H

#include "shadow.h"

#define EXPORT __attribute__((visibility("default")))
#define CALLER __builtin_return_address(0)

/* Gives a Fortran subroutine, whose name ends in one underscore, the names that other flags of gfortran's
 * use. */
#define OTHER_SPELLINGS(visibility, name)                                         \
    visibility extern __typeof__(name##_) name __attribute__((alias(#name "_"))); \
    visibility extern __typeof__(name##_) name##__ __attribute__((alias(#name "_")));

/* Declares `real` as the definition that the calling function stands in front of. */
#define FIND_REAL(function)                                                                       \
    static __typeof__(function) *remembered;                                                      \
    if (!LOAD(remembered)) STORE(remembered, (__typeof__(function) *)next_definition(#function)); \
    __typeof__(function) *real = LOAD(remembered)

/* The same for a function that has no declaration here. */
#define FIND_NEXT(result, function, ...)                                                          \
    static result (*remembered)(__VA_ARGS__);                                                     \
    if (!LOAD(remembered)) STORE(remembered, (result(*)(__VA_ARGS__))next_definition(#function)); \
    result (*real)(__VA_ARGS__) = LOAD(remembered)

#pragma GCC visibility push(hidden)

static inline uintptr_t smaller(uintptr_t a, uintptr_t b) { return a < b ? a : b; }
static inline uintptr_t larger(uintptr_t a, uintptr_t b) { return a > b ? a : b; }

struct range {
    uintptr_t start;
    size_t size;
};
static inline uintptr_t end_of(struct range range) { return range.start + range.size; }
static inline bool holds(struct range range, uintptr_t address) { return address - range.start < range.size; }
static inline bool overlap(struct range a, struct range b) {
    return a.start < end_of(b) && b.start < end_of(a);
}
static inline bool encloses(struct range a, struct range b) {
    return a.start <= b.start && end_of(b) <= end_of(a);
}

/* process.c. One lock, which a thread may take again, guards all tables. */
int take_lock(void);
void drop_lock(const int *unused);
#define WITH_LOCK const int has_lock __attribute__((cleanup(drop_lock), unused)) = take_lock()
void *next_definition(const char *name);
/* Zeroed memory that is not the program's. */
void *take_memory(size_t size);
void *doubled(void *array, size_t *capacity, size_t element_size);
uint64_t hash_of(const void *bytes, size_t size, uint64_t seed);

/* names.c: what the marks in the source say of a directive's variables. */
enum { MOST_DIMENSIONS = 7, LONGEST_NAME = 95 };
struct shape {
    uintptr_t origin;
    /* It is 0 where it is not known. */
    size_t whole_size;
    size_t rank, strides[MOST_DIMENSIONS];
    int64_t lower_bounds[MOST_DIMENSIONS];
    bool is_fortran;
};
/* include/accinst_verify.h explains these. */
enum sign {
    LISTED = '=',
    REDUCED = '+',
    SENT = '>',
    FETCHED = '<',
    FIRSTPRIVATE_COPY = '!',
    ONLY_USED = '~'
};
struct name {
    const char *text;
    size_t length;
    enum sign sign;
    bool is_set_by_call;
    uintptr_t start;
    struct shape shape;
    /* Of a Fortran section in an `update`. */
    bool has_subscripts;
    struct subscript {
        int64_t first, step, count;
    } subscripts[MOST_DIMENSIONS];
};
struct names {
    struct name *all;
    size_t count, capacity;
    /* The next `enter data` only describes the last name. */
    bool awaits_description;
    size_t described_elements;
    /* The next compute construct has a `depend` clause, which gfortran may have dropped. */
    bool has_dependences;
};
static inline bool is_updated(const struct name *name) { return name->sign == SENT || name->sign == FETCHED; }
const struct name *name_for(struct range range);
/* The variable of the running kernel's that holds an address. */
const struct name *name_around(uintptr_t address);
void describe_last_name(struct range range);
/* Writes `[3][4]` or `(4,5)`, or nothing if the shape does not tell. */
void write_subscripts(const struct shape *shape, uintptr_t address, char *text, size_t capacity);

/* records.c: what the driver reads. Counters are in a file, so that they outlast a crash. */
enum action { LAUNCH, DATA, HOST_DATA, ENTER, EXIT, UPDATE, WAIT, DECLARE, ROUTINE };
struct site {
    const void *code;
    size_t number;
    struct site_counts {
        uint64_t calls, launches, watched_launches;
    } *counts;
    uint64_t watched_accesses;
    bool is_update;
};
/* One variable at one site. */
struct use {
    struct site *site;
    uint16_t number;
    char name[LONGEST_NAME + 1];
    struct shape shape;
    struct range range;
    /* By the side that the data goes to. */
    struct traffic {
        uint64_t transfers, bytes, unchanged_transfers, unchanged_bytes, unread_transfers, unread_bytes;
    } *traffic;
    struct latest_transfer {
        struct range range;
        bool is_unread;
        /* If an `update` left an outdated value right beside its section: in which mapping, and whose write.
         */
        uint64_t mapping_serial;
        uint16_t writer_left_out;
    } latest[2];
};
bool start_recording(void);
const char *record_folder(void);
/* `routine` is null for a directive. It counts a call. */
struct site *reach(const void *code, enum action action, const char *routine);
struct site *declared_site(size_t declared_number);
struct use *use_at(struct site *site, const char *name, size_t length);
/* Returns null for 0. */
struct use *use_numbered(uint16_t number);
void note_peak(size_t bytes);
void note_unseen_launch(void);

enum fault {
    READS_STALE,
    READS_UNSET,
    READS_OVERWRITTEN,
    READS_GARBAGE,
    READS_DROPPED,
    NOT_PRESENT,
    PARTLY_PRESENT,
    SECTION_TOO_LONG,
    PAST_SECTION,
    UNMAPPED,
    UNDECLARED,
    UNATTACHED,
    FREED_WHILE_MAPPED,
    LEFT_MAPPED,
    PENDING,
    RACE,
    REMOVED_WHILE_PENDING,
};
struct finding {
    enum fault fault;
    enum side side;
    bool is_write, other_is_write;
    /* Any of these may be null. `other_code` is the earlier access. */
    const void *code, *other_code;
    const struct site *launch, *other_site;
    const struct use *variable, *culprit;
    const struct shape *shape;
    uintptr_t address;
    int loop_line;
    /* If it is null, the name is the variable's. */
    const char *name;
};
/* If a fault at this code with this detail was recorded before, it counts one more. */
bool count_again(enum fault fault, const void *code, uintptr_t detail);
void record(const struct finding *finding, uintptr_t detail);

/* mappings.c: the present table. */
struct mapping {
    struct range range;
    struct use *use;
    /* If a runtime routine made it, these two come from the first directive that names it. */
    const char *name;
    struct shape shape;
    uint64_t serial, structured_count, dynamic_count, last_directive;
    /* No `exit data` ends it. */
    bool is_permanent;
    bool is_device_only, is_lone_pointer, is_implied_scalar;
    /* It lies in device memory that the program allocated itself, and takes none of its own. */
    bool is_alias;
    /* An allocatable in a `declare`, which ALLOCATE has put there and no directive has filled. */
    bool is_implied, awaits_first_copy;
    /* The program has its device address, which is the same number as the host's. */
    bool has_escaped;
    /* It may use that outside any `host_data`. */
    bool has_kept_address;
};
/* The lowest one that overlaps the range. */
struct mapping *find_mapping(struct range range);
struct mapping *mapping_at(uintptr_t address);
/* The caller gives the cells their states. */
struct mapping *add_mapping(struct range range, struct use *use);
struct mapping *add_alias(struct range range, struct use *use);
void learn_shape(struct mapping *mapping, const struct name *name);
void remove_mapping(struct mapping *mapping);
void forget_memory(struct range range, const void *code);
void report_left_mappings(void);
size_t bytes_mapped(void);
uint64_t next_serial(void);

/* queues.c. Work is done at once, and stays pending until the program has waited for it. */
enum { MOST_UNORDERED = 32 };
enum { SYNCHRONOUS = -2, DEFAULT_QUEUE = -1, DEPENDENT_TASKS = -100, INDEPENDENT_TASKS = -101 };
struct work {
    int queue;
    const struct site *site;
    /* A transfer's variable. */
    const struct use *use;
    bool is_kernel;
    /* A kernel's moments, or a transfer's addresses. */
    struct range range;
    enum side destination;
    size_t queue_number;
    uint64_t sequence;
    /* The mappings with a lower serial were made before it. */
    uint64_t next_serial;
};
static inline bool is_task(const struct work *work) {
    return work->queue == INDEPENDENT_TASKS || work->queue == DEPENDENT_TASKS;
}
void add_pending(struct work work);
/* `waiter` is the queue that waits, or SYNCHRONOUS for the host. */
void wait_for(int queue, int waiter);
void wait_for_all(int waiter);
void finish_tasks(void);
/* Copies what is pending and not ordered before new work on `queue`, and returns how many there are. */
size_t find_unordered(int queue, struct work *found, size_t capacity);
bool is_any_kernel_pending(void);
/* Whether the work was queued before the address got its present copy on the device. */
bool uses_older_copy(const struct work *work, uintptr_t address);
/* Returns whether a transfer is still in flight in the address's block. */
bool check_host_access(uintptr_t address, bool is_write, const void *code);

/* transfers.c */
/* Rows of equal size, which lie `steps` bytes apart. Most transfers have one row, and a rank of 0. */
struct section {
    struct range first_row;
    size_t rank, counts[MOST_DIMENSIONS];
    ptrdiff_t steps[MOST_DIMENSIONS];
};
enum occasion { ORDINARY, PASSES_SCALAR };
/* Returns whether it has reported a conflict with a pending kernel. */
bool transfer(struct use *use, const struct section *section, enum side destination, int queue,
              enum occasion occasion);
void mark_created(struct range range);
void mark_removed(struct range range, const struct use *use);
void mark_attached(struct range range);
void note_read(uint16_t use_number, enum side side);
/* Code that we do not see may read it. */
void note_all_read(struct range range, enum side side);
void count_unread_transfers(void);
/* An `update` that came after the writer's writes to the mapping, and was too short to take this address. */
const struct site *update_that_missed(const struct mapping *mapping, uintptr_t address, enum side side,
                                      uint16_t writer);
/* Reports a pending kernel that uses a mapping which the directive ends, and returns whether there is one. */
bool check_removal(const struct mapping *mapping, const struct use *use, int queue);

/* clauses.c reads GCC's description of a directive, and rules.c follows the specifications' data rules. */
/* The largest of gfortran's descriptors has 15 dimensions. */
enum { LARGEST_DESCRIPTOR = 512 };
enum role { MAPS, DESCRIBES, POINTS, COPIES_VALUE, GIVES_ADDRESS, IS_IGNORED };
struct clause {
    enum role role;
    struct range range;
    bool copies[2], is_always, must_be_present, is_optional, is_implicit, is_final;
    /* A scalar that a compute construct maps although no data clause names it. */
    bool is_implied_scalar;
    /* It starts with a pointer that the directive attaches or detaches, so it may be a descriptor. */
    bool holds_pointer;
    /* What entering has found out, for leaving. */
    struct use *use;
    uint64_t mapping_serial;
    bool is_borrowed;
};
struct directive {
    struct site *site;
    int queue;
    bool is_openmp, is_compute;
    size_t count;
    struct clause *clauses;
};
enum lifetime { STRUCTURED, DYNAMIC };
/* `kinds` are GCC's. `clauses` has room for `count`. */
void read_clauses(struct directive *directive, void **addresses, const size_t *sizes,
                  const unsigned short *kinds);
bool ends_mapping(unsigned short kind);
void enter_data(struct directive *directive, enum lifetime lifetime);
void exit_data(struct directive *directive, enum lifetime lifetime);
void update_data(struct directive *directive);
/* A runtime routine, as a directive with one clause. */
void do_routine(struct site *site, enum action action, struct clause clause, int queue);

/* updates.c. The clauses that it has dealt with are ignored afterwards. */
void update_named_data(struct directive *directive);
size_t row_count(const struct section *section);
struct range row_of(const struct section *section, size_t number);

/* regions.c: the data regions that are open on a thread. */
void begin_region(const struct directive *directive);
void end_region(void);
bool is_in_host_data(uintptr_t address);
/* Returns whether the directive was only the description of a Fortran name. */
bool take_description(const struct directive *directive);

/* declared.c */
void map_declared_variables(void);
void follow_allocatables(void);
/* The memory of the variable with this name, in any letter case, or an empty range. */
struct range declared_range(const char *name, size_t length);

/* libraries.c. This is how gfortran describes an array. */
struct descriptor {
    void *data;
    size_t offset, element_size;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t span;
    struct {
        ptrdiff_t stride, lower, upper;
    } dimensions[];
};
/* It is empty if the array is, or if it has gaps. */
struct range range_of_array(const struct descriptor *array);

/* heap.c */
/* The size of the heap's block that starts here, or 0 if that is not known. */
size_t size_of_block(uintptr_t start);

/* device_memory.c: what the runtime routines do with device addresses. */
void *allocate_on_device(size_t size, const void *code, const char *routine);
void copy_between(void *to, enum side to_side, const void *from, enum side from_side, size_t size,
                  struct site *site);
void *device_address_of(const void *address);
void map_onto_device_memory(struct range range, const void *device_address, struct site *site);
void unmap_from_device_memory(uintptr_t address);
bool is_present(struct range range);

/* launches.c */
struct launch {
    const struct directive *directive;
    const struct names *names;
    bool was_seen, is_watched, takes_locks;
};
/* A part of a stack that belongs to the kernel, above the code that is running. */
struct stack {
    struct range range;
    const struct stack *outer;
};
typedef void kernel(void *context);
void launch(struct directive *directive, kernel *run, void *context);
/* These return whether the address is in a firstprivate value of the running kernel, or also in a descriptor.
 */
bool is_passed_by_value(uintptr_t address);
bool lend_if_given(uintptr_t address);

struct thread {
    /* A read needs no more work if these bits of its cells are as wanted. */
    uint32_t read_mask, read_wanted;
    /* The key of its side, or one that fits no write. */
    uintptr_t writer_key;
    uint8_t side;
    /* Every access takes the slow path. */
    bool is_careful;
    bool is_watching, is_in_output;
    uintptr_t stack_top;
    struct launch *launch;
    const struct stack *outer_stack;
    struct region *regions;
    size_t host_data_depth;
    struct names names;
    /* A write is seen before it happens. If it turns out to store the old value, the other copy is still
     * fresh. */
    struct {
        uintptr_t address;
        size_t size;
        uint64_t old_value[2];
    } last_write;
};
extern _Thread_local struct thread self FOR_HOOKS(self) __attribute__((tls_model("initial-exec")));
/* Call it after a change to the thread's launch, watching or host_data_depth. */
void choose_paths(void);

/* accesses.c */
void read_slowly(uintptr_t address, size_t size, const void *code) FOR_HOOKS(read_slowly);
void write_slowly(uintptr_t address, size_t size, const void *code) FOR_HOOKS(write_slowly);
/* A write to one word or two that makes this side's copy fresh, or the other's stale. Its block has been
 * begun. */
void write_first(uintptr_t address, size_t size, cell *cells, cell value) FOR_HOOKS(write_first);
void access_atomically(uintptr_t address, size_t size, bool reads, bool writes, const void *code);
/* For memory that a library reads or writes on the program's behalf. `values` may be null. */
void read_range(struct range range, const void *code);
void write_range(struct range range, const unsigned char *values, size_t values_step, const void *code);
void read_as(enum side side, struct range range, const void *code);
void write_as(enum side side, struct range range, const unsigned char *values, const void *code);
void settle_last_write(void);
/* Fills in the variable that lies at the finding's address, and the running kernel. */
void locate(struct finding *finding);

/* strays.c: a kernel touches memory that is not mapped. */
void check_stray(uintptr_t address, size_t size, bool is_write, const void *code);
/* A task may use a variable near the top of the stack of another thread of its team. */
enum { SHARED_PART_OF_STACK = 256 << 10 };
void note_worker_stack(uintptr_t top);
void check_pointers(uintptr_t address, size_t size, bool is_write, const void *code);
void forget_pointers(void);

/* races.c */
/* Returns whether this launch is one in which every access is compared with earlier ones. */
bool begin_watching(const struct directive *directive);
void end_watching(const struct directive *directive);
void begin_iteration(int line) FOR_HOOKS(begin_iteration);
void watch(uintptr_t address, size_t size, bool is_write, const void *code);
/* Reports a transfer or a library's access that conflicts with a pending kernel. `access` describes it.
 * Returns whether there is a conflict. */
bool check_against_kernel(const struct work *kernel, struct range range, struct finding access);

#pragma GCC visibility pop

#endif
