/* Finds the tools, and maps tags to timers. The key is the tag's value and not its address, because a
 * Fortran compiler may copy a constant and dlclose may reuse an address. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "probes.h"

int accinst_is_off;
_Atomic enum tools accinst_tools;
_Atomic(struct site *) accinst_sites[1 << SITE_BUCKET_BITS];
bool accinst_has_libgomp;
static bool cancellation_is_on;

static void find_tools(void) {
    int saved_errno = errno;
    ps_initialize_();
    enum tools found = perfstubs_initialized == PERFSTUBS_TOOL_FOUND ? TOOLS_TIMERS : TOOLS_NONE;
    /* TaskStubs has no flag that says whether it found a tool. */
    if (dlsym(RTLD_DEFAULT, "tasktimer_create_impl") || getenv("TASKTIMER_EXTERNAL_TOOL_LIBRARY")) {
        tasktimer_initialize();
        found = TOOLS_TASKS;
    }
    /* The collector stands in for many of libgomp's functions, but not for this one. */
    accinst_has_libgomp = dlsym(RTLD_DEFAULT, "GOMP_taskyield") && !dlsym(RTLD_DEFAULT, "__kmpc_fork_call");
    const char *cancellation = getenv("OMP_CANCELLATION");
    cancellation_is_on = cancellation && *cancellation && !strcasestr(cancellation, "false");
    dlerror();
    atomic_store(&accinst_tools, found);
    __atomic_store_n(&accinst_is_off, found == TOOLS_NONE, __ATOMIC_RELAXED);
    errno = saved_errno;
}

enum tools accinst_find_tools(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (accinst_tools == TOOLS_UNKNOWN) pthread_once(&once, find_tools);
    return accinst_tools;
}

/* The instrumentor starts a name with a hazard that the region is exposed to. */
static bool take_hazard(const char **name, const char *hazard) {
    bool found = strncmp(*name, hazard, strlen(hazard)) == 0;
    if (found) *name += strlen(hazard);
    return found;
}

static char *with_mark(const char *name, const char *mark) {
    const char *place = strstr(name, " [{");
    int before = (int)(place ? (size_t)(place - name) : strlen(name));
    /* Tools read a task's name on every thread, so it too has cache lines of its own. */
    size_t size = (strlen(name) + strlen(mark) + 64) / 64 * 64;
    char *marked = aligned_alloc(64, size);
    if (marked) snprintf(marked, size, "%.*s%s%s", before, name, mark, name + before);
    return marked;
}

struct site *accinst_add_site(uint64_t tag, const char *text, size_t length) {
    if (accinst_find_tools() == TOOLS_NONE) return NULL;
    int saved_errno = errno;
    struct site *site = aligned_alloc(_Alignof(struct site), sizeof *site);
    char *copy = strndup(text, length);
    if (site && copy) {
        const char *name = copy;
        *site = (struct site){.tag = tag};
        site->is_count_only = take_hazard(&name, "(untied) ") && !accinst_has_libgomp;
        site->is_count_only |= take_hazard(&name, "(cancellable) ") && cancellation_is_on;
        site->name = with_mark(name, site->is_count_only ? COUNT_ONLY_MARK : "");
        site->launch_name = with_mark(name, LAUNCH_MARK);
    }
    bool is_whole = site && copy && site->name && site->launch_name;
    free(copy);
    errno = saved_errno;
    if (!is_whole) return NULL;
    /* Threads that race here each add a site. That is harmless, since tools tell timers apart by name. */
    site->next = atomic_load(&accinst_sites[bucket_of(tag)]);
    while (!atomic_compare_exchange_weak(&accinst_sites[bucket_of(tag)], &site->next, site)) {}
    return site;
}

void *accinst_site_timer(struct site *site) {
    if (!site->timer) {
        int saved_errno = errno;
        site->timer = ps_timer_create_(site->name);
        errno = saved_errno;
    }
    return site->timer;
}

int accinst_c_knob(int number) {
    char name[32];
    snprintf(name, sizeof name, "ACCVIEW_KNOB_%d", number);
    const char *value = getenv(name);
    return value ? atoi(value) : 32;
}
