/* Finds the tools, and maps tags to timers. The key is the tag's value and not its address, because a
 * Fortran compiler may copy a constant and dlclose may reuse an address. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "../record.h"
#include "probes.h"

int accinst_is_off;
_Atomic enum tools accinst_tools;
_Atomic(struct site *) accinst_sites[1 << SITE_BUCKET_BITS];
bool accinst_has_libgomp;
const struct collector_calls *accinst_collector;
static bool cancellation_is_on;

void accinst_report_loss(int error) {
    AS_GUEST;
    const char *folder = getenv(FOLDER_VARIABLE);
    struct rlimit file_size;
    /* Under a limit of 0, writing would end the program with SIGXFSZ. */
    if (!folder || getrlimit(RLIMIT_FSIZE, &file_size) != 0 || file_size.rlim_cur == 0) return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/loss", folder);
    int file = open(path, O_WRONLY | O_CLOEXEC);
    if (file < 0) return;
    if (write(file, &(unsigned char){(unsigned char)error}, 1) < 0) {}
    close(file);
}

static void find_tools(void) {
    AS_GUEST;
    ps_initialize_();
    enum tools found = perfstubs_initialized == PERFSTUBS_TOOL_FOUND ? TOOLS_TIMERS : TOOLS_NONE;
    /* TaskStubs has no flag that says whether it found a tool. */
    void *task_tool = accinst_find_symbol("tasktimer_create_impl");
    if (task_tool || getenv("TASKTIMER_EXTERNAL_TOOL_LIBRARY")) {
        tasktimer_initialize();
        found = TOOLS_TASKS;
    }
    accinst_collector = task_tool ? accinst_find_symbol_in(COLLECTOR_CALLS, task_tool) : NULL;
    *(void **)&accinst_note_work = task_tool ? accinst_find_symbol_in(COLLECTOR_WORK, task_tool) : NULL;
    /* The collector stands in for many of libgomp's functions, but not for this one. */
    accinst_has_libgomp = accinst_find_symbol("GOMP_taskyield") && !accinst_find_symbol("__kmpc_fork_call");
    const char *cancellation = getenv("OMP_CANCELLATION");
    cancellation_is_on = cancellation && *cancellation && !strcasestr(cancellation, "false");
    if (found == TOOLS_NONE) accinst_report_loss(ELIBACC);
    atomic_store(&accinst_tools, found);
    __atomic_store_n(&accinst_is_off, found == TOOLS_NONE, __ATOMIC_RELAXED);
}

enum tools accinst_find_tools(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (accinst_tools == TOOLS_UNKNOWN) pthread_once(&once, find_tools);
    return accinst_tools;
}

static bool take_prefix(const char **name, const char *prefix) {
    bool found = strncmp(*name, prefix, strlen(prefix)) == 0;
    if (found) *name += strlen(prefix);
    return found;
}

/* Before any hazard, the compiler wrapper puts `(text DIGEST) `. This returns 0 for a name that lacks it. */
static uint64_t take_digest(const char **name) {
    if (!take_prefix(name, "(text ")) return 0;
    char *rest;
    uint64_t digest = strtoull(*name, &rest, 16);
    *name = rest;
    take_prefix(name, ") ");
    return digest;
}

/* Tools read a task's name on every thread, so it too has cache lines of its own. */
static char *with_mark(const char *name, const char *mark) {
    size_t before = record_of_timer(name).label_length;
    char *marked = allocate(NULL, strlen(name) + strlen(mark) + 1);
    if (marked) strcpy(stpcpy(mempcpy(marked, name, before), mark), name + before);
    return marked;
}

static struct site *new_site(uint64_t tag, const char *name) {
    struct site *site = allocate(NULL, sizeof *site);
    if (!site) return NULL;
    *site = (struct site){.tag = tag};
    uint64_t digest = take_digest(&name);
    /* The instrumentor starts a name with the hazards that the region is exposed to. */
    site->is_count_only = take_prefix(&name, "(untied) ") && !accinst_has_libgomp;
    site->is_count_only |= take_prefix(&name, "(cancellable) ") && cancellation_is_on;
    site->name = with_mark(name, site->is_count_only ? COUNT_ONLY_MARK : "");
    site->launch_name = with_mark(name, LAUNCH_MARK);
    if (!site->name || !site->launch_name) return NULL;
    if (digest && accinst_collector) accinst_collector->note_text(site->name, digest);
    return site;
}

struct site *accinst_add_site(uint64_t tag, const char *text, size_t length) {
    if (accinst_find_tools() == TOOLS_NONE) return NULL;
    length = length == SIZE_MAX ? strlen(text) : strnlen(text, length);
    char *name = accinst_allocate_zeroed(NULL, length + 1);
    struct site *site = name ? new_site(tag, memcpy(name, text, length)) : NULL;
    release(NULL, name, length + 1);
    if (!site) {
        accinst_report_loss(ENOMEM);
        return NULL;
    }
    /* Threads that race here each add a site. That is harmless, since tools tell timers apart by name. */
    site->next = atomic_load(&accinst_sites[bucket_of(tag)]);
    while (!atomic_compare_exchange_weak(&accinst_sites[bucket_of(tag)], &site->next, site)) {}
    return site;
}

void *accinst_site_timer(struct site *site) {
    if (!site->timer) {
        AS_GUEST;
        site->timer = ps_timer_create_(site->name);
    }
    return site->timer;
}

int accinst_c_knob(int number) {
    char name[32];
    snprintf(name, sizeof name, "ACCVIEW_KNOB_%d", number);
    const char *value = getenv(name);
    return value ? atoi(value) : 32;
}
