/* The mapped file, and the names of the regions. */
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

enum { GROWTH = 64 << 10, DEFAULT_LIMIT_KB = 256 << 10, NAME_BUCKETS = 4096 };

pthread_mutex_t store_lock = PTHREAD_MUTEX_INITIALIZER;
static struct region *regions[NAME_BUCKETS];
static char folder[PATH_MAX], path[PATH_MAX + 160];
static struct header *header;
static size_t size, limit;
static uint64_t rank;
static bool has_failed;

/* The program may change its environment before its first region. */
static __attribute__((constructor)) void read_settings(void) {
    const char *named = getenv("ACCVIEW_PROFILE"), *kilobytes = getenv("ACCVIEW_LIMIT_KB");
    if (limit) return;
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

/* Blocks are allocated before they are touched, because a full disk would otherwise kill the program with
 * SIGBUS. The file is opened anew each time, because the program may close or reuse any descriptor. */
static int extend(size_t needed) {
    size_t wanted = (needed + GROWTH - 1) / GROWTH * GROWTH;
    struct rlimit file_limit;
    if (needed > limit) return ENOBUFS;
    if (getrlimit(RLIMIT_FSIZE, &file_limit) == 0 && wanted > file_limit.rlim_cur) return EFBIG;
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0) return errno;
    int error = posix_fallocate(file, (off_t)size, (off_t)(wanted - size));
    close(file);
    if (!error) size = wanted < limit ? wanted : limit;
    return error;
}

static int create(void) {
    char host[sizeof header->host] = "";
    read_settings();
    gethostname(host, sizeof host - 1);
    int file = -1;
    /* A process that calls exec keeps its id. */
    for (int serial = 0; file < 0; serial++) {
        snprintf(path, sizeof path, "%s/%.100s-%ld-%d.profile", folder, host, (long)getpid(), serial);
        file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file < 0 && errno != EEXIST) return errno;
    }
    /* The mapping keeps this lock until the process ends in any way, which tells a reader that it is alive. */
    flock(file, LOCK_EX);
    int error = extend(sizeof *header);
    void *mapping = error ? MAP_FAILED : mmap(NULL, limit, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapping == MAP_FAILED && !error) error = errno;
    close(file);
    if (error) return unlink(path), error;
    header = mapping;
    header->version = PROFILE_VERSION;
    header->pid = (uint64_t)getpid();
    header->clock = uses_cycle_counter ? CLOCK_CYCLES : CLOCK_NANOSECONDS;
    header->ticks_per_second = ticks_per_second();
    header->started = ticks();
    header->records = sizeof *header / sizeof(struct record);
    header->rank = rank;
    memcpy(header->host, host, sizeof host);
    header->magic = PROFILE_MAGIC;
    return 0;
}

static __attribute__((destructor)) void finish(void) {
    /* A child of vfork, or of a raw clone, must not finish its parent's profile. */
    if (!header || header->pid != (uint64_t)getpid()) return;
    header->ticks_per_second = ticks_per_second();
    header->finished = ticks();
}

void forget_store(void) {
    if (header) munmap(header, limit);
    header = NULL;
    size = 0;
    for (size_t bucket = 0; bucket < NAME_BUCKETS; bucket++)
        for (struct region *region = regions[bucket]; region; region = region->next) region->record = 0;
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

uint32_t name_record(struct region *region) {
    size_t length = strlen(region->name);
    struct record *record = region->record ? NULL : take_records(1 + (length + sizeof *record - 1) / sizeof *record);
    if (record) {
        /* The length goes first, so that a reader never takes text for records. */
        record->link = (uint32_t)length;
        atomic_thread_fence(memory_order_release);
        memcpy((char *)(record + 1), region->name, length);
        record->kind = KIND_NAME;
        region->record = record_index(record);
    }
    return region->record;
}

struct region *find_region(const char *name) {
    int saved_errno = errno;
    size_t length = 0, hash = 0;
    while (name[length]) hash = hash * 33 + (unsigned char)name[length++];
    pthread_mutex_lock(&store_lock);
    struct region **bucket = &regions[hash % NAME_BUCKETS], *region = *bucket;
    while (region && strcmp(region->name, name) != 0) region = region->next;
    if (!region && (region = aligned_alloc(64, (sizeof *region + length + 64) / 64 * 64))) {
        *region = (struct region){.hash = (size_t)(hash * 0x9e3779b97f4a7c15u >> 32) * sizeof(struct edge)};
        memcpy(region->name, name, length + 1);
        region->is_launch = strstr(name, LAUNCH_MARK " [{") != NULL;
        region->next = *bucket;
        *bucket = region;
    }
    if (!region) report_loss(ENOMEM);
    pthread_mutex_unlock(&store_lock);
    errno = saved_errno;
    return region;
}
