/* A PerfStubs tool that measures nothing, and hands each timer on as an NVTX range or as a Score-P user region.
 * ACCVIEW_HANDOFF is `nvtx` or `scorep`. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../abi.h"
#include "../record.h"

struct timer {
    char *name;
    void *scorep_region;
};

static int (*push_range)(const char *), (*pop_range)(void);
static void (*define_region)(void **, const char **, void *, const char *, uint32_t, const char *, uint32_t);
static void (*enter_region)(void *), (*end_region)(void *);

enum { DEEPEST = 1024 };
static _Thread_local struct timer *stack[DEEPEST];
static _Thread_local size_t depth;

EXPORT void ps_tool_initialize(void) {
    const char *wanted = getenv("ACCVIEW_HANDOFF");
    if (wanted && strcmp(wanted, "scorep") == 0) {
        *(void **)&define_region = dlsym(RTLD_DEFAULT, "SCOREP_User_RegionInit");
        *(void **)&enter_region = dlsym(RTLD_DEFAULT, "SCOREP_User_RegionEnter");
        *(void **)&end_region = dlsym(RTLD_DEFAULT, "SCOREP_User_RegionEnd");
        if (define_region && enter_region && end_region) return;
    } else {
        const char *path = getenv("ACCVIEW_NVTX");
        void *library = path ? dlopen(path, RTLD_NOW) : NULL;
        *(void **)&push_range = library ? dlsym(library, "nvtxRangePushA") : NULL;
        *(void **)&pop_range = library ? dlsym(library, "nvtxRangePop") : NULL;
        if (push_range && pop_range) return;
    }
    define_region = NULL, push_range = NULL;
    fprintf(stderr, "accview: this process lacks the library for %s, so its regions are not handed on\n",
            wanted ? wanted : "nvtx");
}

/* Score-P takes the place apart, and tells regions by their names alone. */
static void define(struct timer *timer) {
    struct region_record record = record_of_timer(timer->name);
    char *file = record.file ? strndup(record.file, record.file_length) : NULL;
    define_region(&timer->scorep_region, NULL, NULL, timer->name, 0, file ? file : "unknown", record.line);
    free(file);
}

static int compare(const void *a, const void *b) {
    return strcmp(((const struct timer *)a)->name, ((const struct timer *)b)->name);
}

EXPORT void *ps_tool_timer_create(const char *name) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static void *timers;
    if (!name || (!define_region && !push_range)) return NULL;
    pthread_mutex_lock(&lock);
    struct timer **found = tfind(&(struct timer){(char *)name, NULL}, &timers, compare);
    struct timer *timer = found ? NULL : calloc(1, sizeof *timer);
    if (timer && (timer->name = strdup(name))) {
        if (define_region) define(timer);
        found = tsearch(timer, &timers, compare);
    }
    timer = found ? *found : NULL;
    pthread_mutex_unlock(&lock);
    return timer;
}

EXPORT void ps_tool_timer_start(struct timer *timer) {
    if (!timer || depth++ >= DEEPEST) return;
    stack[depth - 1] = timer;
    if (define_region) enter_region(timer->scorep_region);
    else push_range(timer->name);
}

EXPORT void ps_tool_stop_current(void) {
    if (!depth || --depth >= DEEPEST) return;
    if (define_region) end_region(stack[depth]->scorep_region);
    else pop_range();
}

/* Both need strict nesting, so a timer that is not running is ignored, and those inside one end with it. */
EXPORT void ps_tool_timer_stop(struct timer *timer) {
    size_t at = depth;
    while (at && at <= DEEPEST && stack[at - 1] != timer) at--;
    while (at && depth >= at) ps_tool_stop_current();
}

EXPORT void ps_tool_start_string(const char *name) { ps_tool_timer_start(ps_tool_timer_create(name)); }
EXPORT void ps_tool_stop_string(const char *name) { ps_tool_timer_stop(ps_tool_timer_create(name)); }
