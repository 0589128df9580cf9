/* The mapping that holds the records, and the file behind it. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "collector.h"

enum { GROWTH = 64 << 10, DEFAULT_LIMIT_KB = 256 << 10 };

pthread_mutex_t store_lock = PTHREAD_MUTEX_INITIALIZER;
struct header *header;
char trace_path[PATH_MAX + 160];
static char run_folder[PATH_MAX], folder[PATH_MAX], path[PATH_MAX + 160], host[sizeof header->host];
static size_t size, limit;
static uint64_t rank;
static bool has_failed, is_remote;

/* The program may change its environment before its first region. */
static __attribute__((constructor)) void read_settings(void) {
    const char *named = getenv("ACCVIEW_PROFILE"), *kilobytes = getenv("ACCVIEW_LIMIT_KB");
    const char *home = getenv("ACCVIEW_HOST"), *local = getenv("ACCVIEW_MAPPINGS");
    if (limit) return;
    gethostname(host, sizeof host - 1);
    is_remote = home && strcmp(home, host) != 0;
    snprintf(run_folder, sizeof run_folder, "%s", named ? named : ".");
    if (local && *local && !is_remote) named = local;
    snprintf(folder, sizeof folder, "%s", named ? named : ".");
    limit = (size_t)(kilobytes && atol(kilobytes) > 0 ? atol(kilobytes) : DEFAULT_LIMIT_KB) << 10;
    static const char *const launchers[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"};
    for (size_t at = 0; !rank && at < sizeof launchers / sizeof *launchers; at++) {
        const char *value = getenv(launchers[at]);
        if (value) rank = strtoull(value, NULL, 10) + 1;
    }
}

void report_loss(int error) {
    if (has_failed) return;
    has_failed = true;
    char text[sizeof path + 200];
    if (header) {
        header->loss = (uint64_t)error;
    } else {
        /* accview made this file beforehand, so writing to it needs no new space. */
        snprintf(text, sizeof text, "%s/loss", folder);
        int file = open(text, O_WRONLY | O_CLOEXEC);
        unsigned char code = (unsigned char)error;
        if (file >= 0 && write(file, &code, 1) < 0) {}
        if (file >= 0) close(file);
    }
    const char *cause = error == ENOBUFS ? "it has reached its size limit; raise ACCVIEW_LIMIT_KB" : strerror(error);
    int length =
        snprintf(text, sizeof text,
                 "accview: cannot write the profile in %s (%s); the program goes on, and figures will be missing\n",
                 folder, cause);
    if (write(STDERR_FILENO, text, (size_t)length) < 0) {}
}

/* Blocks are allocated before they are touched, because a full disk would otherwise kill the program with SIGBUS. */
int allocate_blocks(int file, size_t offset, size_t length) {
    struct rlimit file_limit;
    if (getrlimit(RLIMIT_FSIZE, &file_limit) == 0 && offset + length > file_limit.rlim_cur) return EFBIG;
    return file < 0 ? 0 : posix_fallocate(file, (off_t)offset, (off_t)length);
}

/* The file is opened anew each time, because the program may close or reuse any descriptor. */
static int extend(size_t needed) {
    size_t wanted = (needed + GROWTH - 1) / GROWTH * GROWTH;
    if (needed > limit) return ENOBUFS;
    int file = is_remote ? -1 : open(path, O_RDWR | O_CLOEXEC);
    if (file < 0 && !is_remote) return errno;
    int error = allocate_blocks(file, size, wanted - size);
    if (file >= 0) close(file);
    if (!error) size = wanted < limit ? wanted : limit;
    return error;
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
    int error = extend(sizeof *header);
    /* A mapped file is not coherent between hosts, so a remote process keeps its records in memory. */
    int sharing = is_remote ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;
    void *mapping = error ? MAP_FAILED : mmap(NULL, limit, PROT_READ | PROT_WRITE, sharing, is_remote ? -1 : file, 0);
    if (mapping == MAP_FAILED && !error) error = errno;
    close(file);
    if (error) return unlink(path), error;
    header = mapping;
    header->version = PROFILE_VERSION;
    header->pid = (uint64_t)getpid();
    header->clock = uses_cycle_counter ? CLOCK_CYCLES : CLOCK_NANOSECONDS;
    header->ticks_per_second = ticks_per_second();
    header->started = ticks();
    header->started_on_calendar = calendar_time(header->started);
    header->records = sizeof *header / sizeof(struct record);
    header->rank = rank;
    header->until = window_end;
    header->flags = is_remote ? FLAG_SNAPSHOT : 0;
    header->clock_cost = clock_cost();
    if (is_remote) strcpy(snapshot_path, path);
    memcpy(header->host, host, sizeof host);
    header->magic = PROFILE_MAGIC;
    return 0;
}

static __attribute__((destructor)) void finish(void) {
    /* A child of vfork, or of a raw clone, must not finish its parent's profile. */
    if (!header || header->pid != (uint64_t)getpid()) return;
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
    if (header && mmap(header, limit, PROT_READ | PROT_WRITE, flags, -1, 0) == MAP_FAILED) munmap(header, limit);
    header = NULL;
    size = 0;
    forget_name_records();
    forget_publisher();
}

struct record *take_records(size_t count) {
    if (has_failed) return NULL;
    int error = header ? 0 : create();
    size_t needed = error ? 0 : (header->records + count) * sizeof(struct record);
    if (needed > size) error = extend(needed);
    if (error) return report_loss(error), NULL;
    return record_at((uint32_t)atomic_fetch_add(&header->records, count));
}

struct record *record_at(uint32_t index) { return (struct record *)header + index; }

uint32_t record_index(const struct record *record) { return (uint32_t)(record - record_at(0)); }
