/* The mappings that hold the records, and the file behind them. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "events.h"

enum { GROWTH_UNIT = 64 << 10, DEFAULT_LIMIT_KB = 256 << 10, MOST_SEGMENTS = 80 };

pthread_mutex_t store_lock = PTHREAD_MUTEX_INITIALIZER;
struct header *_Atomic header;
char trace_path[PATH_MAX + 160];
static char run_folder[PATH_MAX], folder[PATH_MAX], path[PATH_MAX + 160], host[sizeof header->host];
static size_t size, limit;
static uint64_t rank;
static bool is_remote;

/* Records never move, so each growth of the file is mapped apart. Mapping the limit at once would count against the
 * program's `ulimit -v`, and valgrind would search all of it for pointers. */
static struct segment {
    struct record *records;
    size_t first_index, count;
} segments[MOST_SEGMENTS];
static _Atomic size_t segment_count;

/* A row of launchers.inc. */
static void launcher(const char *sign, const char *rank_name, const char *ranks_name, const char *launch_id) {
    (void)ranks_name, (void)launch_id;
    if (!rank && getenv(sign) && getenv(rank_name)) rank = strtoull(getenv(rank_name), NULL, 10) + 1;
}

/* The program may change its environment before its first region. */
static __attribute__((constructor)) void read_settings(void) {
    const char *named = getenv(FOLDER_VARIABLE), *kilobytes = getenv("ACCVIEW_LIMIT_KB");
    const char *home = getenv("ACCVIEW_HOST"), *local = getenv("ACCVIEW_MAPPINGS");
    if (limit) return;
    AS_GUEST;
    gethostname(host, sizeof host - 1);
    is_remote = home && strcmp(home, host) != 0;
    snprintf(run_folder, sizeof run_folder, "%s", named ? named : ".");
    if (local && *local && !is_remote) named = local;
    snprintf(folder, sizeof folder, "%s", named ? named : ".");
    prepare_for_loss(folder);
    limit = (size_t)(kilobytes && atol(kilobytes) > 0 ? atol(kilobytes) : DEFAULT_LIMIT_KB) << 10;
#include "../launchers.inc"
}

/* Blocks are allocated before they are touched, because a full disk would otherwise kill the program with SIGBUS. */
int allocate_blocks(int file, size_t offset, size_t length) {
    struct rlimit file_limit;
    if (getrlimit(RLIMIT_FSIZE, &file_limit) == 0 && offset + length > file_limit.rlim_cur) return EFBIG;
    return file < 0 ? 0 : posix_fallocate(file, (off_t)offset, (off_t)length);
}

/* Maps a segment with room for `needed` bytes after the last. Returns an errno, or 0. */
static int add_segment(int file, size_t needed) {
    size_t wanted = needed > size / 4 ? needed : size / 4;
    wanted = (wanted + GROWTH_UNIT - 1) / GROWTH_UNIT * GROWTH_UNIT;
    if (size + needed > limit || segment_count == MOST_SEGMENTS) return ENOBUFS;
    if (size + wanted > limit) wanted = limit - size;
    int error = allocate_blocks(file, size, wanted);
    if (error) return error;
    /* A mapped file is not coherent between hosts, so a remote process keeps its records in memory. */
    void *mapping = is_remote ? mmap(NULL, wanted, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                              : mmap(NULL, wanted, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)size);
    if (mapping == MAP_FAILED) return errno;
    segments[GET(segment_count)] =
        (struct segment){mapping, size / sizeof(struct record), wanted / sizeof(struct record)};
    segment_count++;
    size += wanted;
    return 0;
}

/* The file is opened anew each time, because the program may close or reuse any descriptor. */
static int extend(size_t needed) {
    int file = is_remote ? -1 : open(path, O_RDWR | O_CLOEXEC);
    if (file < 0 && !is_remote) return errno;
    size_t old_size = size;
    int error = add_segment(file, needed);
    if (file >= 0) close(file);
    /* What is left of the last segment stays unused. */
    if (!error) header->records = old_size / sizeof(struct record);
    return error;
}

static void write_header(struct header *new) {
    new->version = PROFILE_VERSION;
    new->pid = (uint64_t)getpid();
    new->clock = uses_cycle_counter ? CLOCK_CYCLES : CLOCK_NANOSECONDS;
    new->ticks_per_second = ticks_per_second();
    new->started = start_of_process();
    new->started_on_calendar = calendar_time(new->started);
    new->records = sizeof *new / sizeof(struct record);
    new->rank = rank;
    new->until = window_end;
    new->flags = is_remote ? FLAG_SNAPSHOT : 0;
    new->clock_cost = clock_cost();
    memcpy(new->host, host, sizeof host);
    new->magic = PROFILE_MAGIC;
}

static int create(void) {
    read_settings();
    int file = -1;
    /* A process that calls exec keeps its id. */
    for (int serial = 0; file < 0; serial++) {
        snprintf(path, sizeof path, "%s/%.100s-%ld-%d.profile", folder, host, (long)getpid(), serial);
        snprintf(trace_path, sizeof trace_path, "%s/%.100s-%ld-%d.trace", run_folder, host, (long)getpid(), serial);
        file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file < 0 && errno != EEXIST) return errno;
    }
    /* The mapping keeps this lock until the process ends in any way, which tells a reader that it is alive. */
    if (!is_remote) flock(file, LOCK_EX);
    int error = add_segment(is_remote ? -1 : file, sizeof *header);
    close(file);
    if (error) return unlink(path), error;
    write_header((struct header *)segments[0].records);
    if (is_remote) strcpy(snapshot_path, path);
    header = (struct header *)segments[0].records;
    return 0;
}

static __attribute__((destructor)) void finish(void) {
    /* A child of vfork, or of a raw clone, must not finish its parent's profile. */
    if (!header || header->pid != (uint64_t)getpid()) return;
    charge_events(current_thread);
    note_usage();
    header->ticks_per_second = ticks_per_second();
    header->finished = ticks();
    int error = is_remote ? publish() : 0;
    if (error) report_loss(error);
}

void set_flag(enum flag flag) {
    if (header && !(header->flags & flag)) header->flags |= flag;
}

void forget_store(void) {
    /* The child may still hold pointers to records, so plain memory takes the file's place. */
    int flags = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    for (const struct segment *segment = segments; segment < segments + segment_count; segment++)
        mmap(segment->records, segment->count * sizeof(struct record), PROT_READ | PROT_WRITE, flags, -1, 0);
    header = NULL;
    size = segment_count = 0;
    forget_name_records();
    forget_publisher();
}

struct record *take_records(size_t count) {
    if (has_lost) return NULL;
    AS_GUEST;
    int error = header ? 0 : create();
    size_t needed = count * sizeof(struct record);
    if (!error && header->records * sizeof(struct record) + needed > size) error = extend(needed);
    if (error) return report_loss(error), NULL;
    return record_at((uint32_t)atomic_fetch_add(&header->records, count));
}

struct record *record_at(uint32_t index) {
    const struct segment *segment = segments;
    while (index >= segment->first_index + segment->count) segment++;
    return segment->records + (index - segment->first_index);
}

uint32_t record_index(const struct record *record) {
    for (const struct segment *segment = segments; segment < segments + segment_count; segment++) {
        size_t offset = ((uintptr_t)record - (uintptr_t)segment->records) / sizeof *record;
        if (offset < segment->count) return (uint32_t)(segment->first_index + offset);
    }
    return 0;
}
