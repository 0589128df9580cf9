/* Finds conflicts between a loop's iterations, and between a kernel and pending work. A watched launch runs
 * on one thread, and each word that it touches gets a history: the moments of its last read and its last
 * write. A moment is a number that grows with each iteration, so the earlier iterations of a loop are a range
 * of moments. */
#include <string.h>

#include "../include/accinst_verify.h"
#include "verify.h"

/* A construct is watched until it has made this many accesses and launches, and then in one launch of so
 * many. */
enum { ACCESS_BUDGET = 1 << 20, FIRST_LAUNCHES = 2, LATER_LAUNCHES = 64 };
/* Histories take this much memory, or a quarter of what is mapped. Data that a launch touches later has none.
 */
enum { LEAST_HISTORY_BYTES = 12 << 20, MOST_BLOCKS = 1 << 20, DEEPEST_NEST = 16 };

struct access {
    uint32_t moment;
    uint16_t code, bytes;
};

struct history {
    uintptr_t block;
    struct {
        struct access read, write;
    } words[CELLS_IN_BLOCK];
};

struct loop {
    int line;
    /* Of its first iteration, and of the one that is running. */
    uint32_t first_moment, iteration_moment;
};

/* Only the thread that has set `is_busy` uses these. */
static bool is_busy;
static struct history *histories;
static size_t history_count, most_histories, depth, unordered_count;
static uint32_t moment, first_moment_of_launch;
static uint64_t accesses, accesses_with_room;
static struct loop loops[DEEPEST_NEST];
static struct work unordered[MOST_UNORDERED];

/* A write that conflicts only if it changes the value, as setting a flag again does not. */
static struct {
    struct finding finding;
    size_t size;
    uint64_t old_value[2];
} suspect;

static bool is_due(const struct site *site) {
    uint64_t launches = site->counts->launches;
    return launches < FIRST_LAUNCHES || site->watched_accesses < ACCESS_BUDGET ||
           launches % LATER_LAUNCHES == 0;
}

bool begin_watching(const struct directive *directive) {
    WITH_LOCK;
    if (is_busy || !is_due(directive->site)) return false;
    is_busy = true;
    if (!histories) histories = reserve(MOST_BLOCKS * sizeof *histories);
    if (!is_any_kernel_pending()) history_count = 0, moment = 0;
    most_histories =
        smaller(larger(LEAST_HISTORY_BYTES, bytes_mapped() / 4) / sizeof *histories, MOST_BLOCKS);
    unordered_count = find_unordered(directive->queue, unordered, MOST_UNORDERED);
    first_moment_of_launch = ++moment;
    depth = accesses = accesses_with_room = 0;
    forget_pointers();
    return true;
}

/* On the host, GCC may run a reduction on the variable itself. */
static bool is_reduced(uintptr_t address) {
    const struct names *names = self.launch->names;
    for (const struct name *name = names->all; name < names->all + names->count; name++)
        if (name->sign == REDUCED && holds((struct range){name->start, name->shape.whole_size}, address))
            return true;
    return false;
}

static void report(struct finding finding) {
    if (finding.fault == RACE && is_reduced(finding.address)) return;
    if (count_again(finding.fault, finding.code, 0)) return;
    WITH_LOCK;
    /* By the specification, each gang has its own. */
    const struct mapping *mapping = mapping_at(finding.address);
    if (mapping && mapping->is_implied_scalar) return;
    locate(&finding);
    record(&finding, 0);
}

static void judge_suspect(void) {
    size_t size = suspect.size;
    suspect.size = 0;
    if (size && memcmp((const void *)suspect.finding.address, suspect.old_value, size) != 0)
        report(suspect.finding);
}

void end_watching(const struct directive *directive) {
    judge_suspect();
    WITH_LOCK;
    directive->site->watched_accesses += accesses;
    struct range moments = {first_moment_of_launch, moment - first_moment_of_launch + 1};
    if (directive->queue != SYNCHRONOUS)
        add_pending((struct work){directive->queue, directive->site, .is_kernel = true, .range = moments});
    is_busy = false;
}

/* The place of a loop among those that are running, or `depth`. */
static size_t level_of(int line) {
    size_t level = depth;
    while (level > 0 && loops[level - 1].line != line) level--;
    return level ? level - 1 : depth;
}

void begin_iteration(int line) {
    judge_suspect();
    size_t level = level_of(line);
    if (level == DEEPEST_NEST || moment == UINT32_MAX) return;
    moment++;
    if (level == depth) loops[level] = (struct loop){line, moment, moment};
    loops[level].iteration_moment = moment;
    depth = level + 1;
}

EXPORT void accinst_verify_loop_end(int line) {
    if (self.is_watching) depth = level_of(line);
}

EXPORT void accinst_verify_floop_end_(const int32_t *line) { accinst_verify_loop_end(*line); }

OTHER_SPELLINGS(EXPORT, accinst_verify_floop_end)

static struct history *history_of(uintptr_t address, bool may_make) {
    struct block *block = block_of(chunk_of(address), address);
    uint32_t number = block->history_number;
    if (LIKELY(number < history_count && histories[number].block == address / BLOCK))
        return &histories[number];
    if (!may_make || history_count >= most_histories) return NULL;
    struct history *history = &histories[block->history_number = history_count++];
    *history = (struct history){.block = address / BLOCK};
    return history;
}

/* The loop in an earlier iteration of which the access was made, if there is one. */
static const struct loop *loop_apart(struct access earlier) {
    for (const struct loop *loop = loops; loop < loops + depth; loop++)
        if (earlier.moment >= loop->first_moment && earlier.moment < loop->iteration_moment) return loop;
    return NULL;
}

static const struct work *pending_kernel_of(struct access earlier) {
    for (const struct work *work = unordered; work < unordered + unordered_count; work++)
        if (work->is_kernel && holds(work->range, earlier.moment)) return work;
    return NULL;
}

static void conflict(struct finding finding, size_t size) {
    judge_suspect();
    if (!finding.is_write || size > sizeof suspect.old_value) return report(finding);
    suspect.finding = finding, suspect.size = size;
    memcpy(suspect.old_value, (const void *)finding.address, size);
}

struct current {
    uintptr_t address;
    size_t size;
    bool is_write;
    const void *code;
};

static bool conflicts(const struct current *now, struct access earlier, bool earlier_is_write) {
    const struct loop *loop = self.launch->takes_locks ? NULL : loop_apart(earlier);
    const struct work *kernel =
        loop || earlier.moment >= first_moment_of_launch ? NULL : pending_kernel_of(earlier);
    if (LIKELY(!loop && !kernel) || (kernel && uses_older_copy(kernel, now->address))) return false;
    struct finding finding = {loop ? RACE : PENDING,  DEVICE,    now->is_write,
                              earlier_is_write,       now->code, code_numbered(earlier.code),
                              .address = now->address};
    finding.loop_line = loop ? loop->line : 0;
    finding.other_site = kernel ? kernel->site : NULL;
    conflict(finding, now->size);
    return true;
}

static void check_pending_transfers(const struct current *now) {
    for (const struct work *work = unordered; work < unordered + unordered_count; work++) {
        if (work->is_kernel || !holds(work->range, now->address) || (is_task(work) && !work->site->is_update))
            continue;
        if ((!now->is_write && work->destination == HOST) || uses_older_copy(work, now->address)) continue;
        struct finding finding = {
            PENDING, DEVICE, now->is_write, work->destination == DEVICE, now->code, .address = now->address};
        finding.other_site = work->site;
        return report(finding);
    }
}

void watch(uintptr_t address, size_t size, bool is_write, const void *code) {
    accesses++;
    if (history_count < most_histories) accesses_with_room = accesses;
    /* Most loops move on to other data, so little is found long after the histories have run out. */
    if (accesses > 2 * accesses_with_room + ACCESS_BUDGET) {
        self.is_watching = false;
        return choose_paths();
    }
    if (!is_on_device(&states[cell_at(address)])) return;
    /* On the host, a kernel begins by fetching its firstprivate values from the variables themselves. */
    if (!is_write && !depth && is_passed_by_value(address)) return;
    const struct current now = {address, size, is_write, code};
    check_pointers(address, size, is_write, code);
    if (unordered_count) check_pending_transfers(&now);
    bool has_conflict = false;
    uint16_t code_number = 0;
    for (uintptr_t word = address / WORD * WORD; word < address + size && chunk_of(word); word += WORD) {
        struct history *history = history_of(word, true);
        if (!history) return;
        size_t first = larger(word, address) - word, end = smaller(word + WORD, address + size) - word;
        if (!code_number) code_number = number_of_code(code);
        struct access access = {moment, code_number, (1 << end) - (1 << first)};
        struct access *read = &history->words[word % BLOCK / WORD].read,
                      *write = &history->words[word % BLOCK / WORD].write;
        if (!has_conflict && write->bytes & access.bytes) has_conflict = conflicts(&now, *write, true);
        if (!has_conflict && is_write && read->bytes & access.bytes)
            has_conflict = conflicts(&now, *read, false);
        /* A read by an earlier iteration is kept, because this iteration may go on to write. */
        if (is_write) *write = access;
        else if (!loop_apart(*read)) *read = access;
    }
}

bool check_against_kernel(const struct work *kernel, struct range range, struct finding access) {
    if (is_busy || uses_older_copy(kernel, range.start)) return false;
    for (uintptr_t address = range.start; address < end_of(range); address = (address / WORD + 1) * WORD) {
        const struct history *history = history_of(address, false);
        if (!history) {
            address = (address / BLOCK + 1) * BLOCK - 1;
            continue;
        }
        struct access read = history->words[address % BLOCK / WORD].read,
                      write = history->words[address % BLOCK / WORD].write;
        bool was_written = write.bytes >> address % WORD & 1 && holds(kernel->range, write.moment);
        bool was_read = read.bytes >> address % WORD & 1 && holds(kernel->range, read.moment);
        if (!was_written && !(was_read && access.is_write)) continue;
        access.other_is_write = was_written;
        access.other_code = code_numbered(was_written ? write.code : read.code);
        access.other_site = kernel->site;
        access.address = address;
        record(&access, access.variable->number);
        return true;
    }
    return false;
}
