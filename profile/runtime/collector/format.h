/* The profile of one process: a header, then records of 64 bytes. src/process.rs reads it, while it is written
 * too, and docs/formats.md describes it.
 *
 * A time that is running is stored minus the tick at which it started, which makes it negative. A reader adds the
 * present tick to a negative time. So each change is one store, and the file is whole at every instant. */
#ifndef ACCINST_FORMAT_H
#define ACCINST_FORMAT_H

#include <stdatomic.h>
#include <stdint.h>

/* "ACCVIEW" and a NUL, as a little-endian number. */
#define PROFILE_MAGIC 0x0057454956434341u
enum { PROFILE_VERSION = 1 };
/* A time at or below this is running. Two cores' counters can differ enough to make a short one just negative. */
enum { RUNNING = -1000000 };
enum clock { CLOCK_NANOSECONDS, CLOCK_CYCLES };

struct header {
    /* Written last. */
    _Atomic uint64_t magic;
    uint64_t version;
    uint64_t pid;
    uint64_t clock;
    _Atomic double ticks_per_second;
    int64_t started;
    /* The tick at which the process called exit(), or 0. */
    _Atomic int64_t finished;
    /* The last tick at which accview saw the process alive. Only accview writes it. */
    int64_t seen;
    /* How many records, the header's four included, are handed out. */
    _Atomic uint64_t records;
    /* The errno that made the collector lose data, or 0. */
    _Atomic uint64_t loss;
    /* The rank that an MPI launcher gave it, plus one, or 0. */
    uint64_t rank;
    uint64_t reserved[5];
    char host[128];
};

enum kind { KIND_UNUSED, KIND_NAME, KIND_NODE, KIND_TALLY };

/* `kind` is written last, so that a reader never sees a record that is still being filled. A record's index is
 * its id. */
struct record {
    _Atomic uint32_t kind;
    uint32_t thread;
    /* The name record of the region. A thread's root node has none. */
    uint32_t name;
    /* For a node, its parent. For a name, the length of the text, which fills the records after it. */
    uint32_t link;
    union {
        /* One call path on one thread. */
        struct {
            volatile int64_t calls, exclusive, last_event;
        };
        /* One region on one thread, over all its call paths. */
        struct {
            volatile int64_t inclusive, shortest, longest, opened, tasks_created, task_work;
        };
    };
};

_Static_assert(sizeof(struct record) == 64 && sizeof(struct header) == 4 * 64, "the reader assumes these sizes");

#endif
