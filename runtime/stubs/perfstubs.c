/* The application side of PerfStubs. With no tool loaded it prints, writes and allocates nothing. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>

#include "../abi.h"
#include "../guest/guest.h"

int perfstubs_initialized = PERFSTUBS_NOT_TRIED;

static struct {
#define FIELD(name, parameters, arguments) void(*name) parameters;
    PERFSTUBS_PROCEDURES(FIELD)
    void (*initialize)(void);
    void (*register_thread)(void);
    void *(*timer_create)(const char *);
    void (*timer_start)(void *);
    void (*timer_stop)(void *);
    void (*start_string)(const char *);
    void *(*create_counter)(const char *);
    void (*sample_counter)(void *, double);
    void (*set_metadata)(const char *, const char *);
} tool;

static _Thread_local int thread_is_registered;

static void ignore(void *timer) { (void)timer; }

static void register_and_start(void *timer) {
    ps_register_thread_();
    tool.timer_start(timer);
}

/* These two are on the hot path, so every choice is made beforehand. */
static void (*start_timer)(void *) = ignore, (*stop_timer)(void *) = ignore;

static void find_tool(void) {
#define FIND(name, ...) *(void **)&tool.name = accinst_find_symbol("ps_tool_" #name);
    FIND(initialize, )
    if (tool.initialize) {
        PERFSTUBS_PROCEDURES(FIND)
        FIND(register_thread, ) FIND(timer_create, ) FIND(timer_start, ) FIND(timer_stop, )
        FIND(start_string, ) FIND(create_counter, ) FIND(sample_counter, ) FIND(set_metadata, )
        if (tool.timer_start) start_timer = tool.register_thread ? register_and_start : tool.timer_start;
        if (tool.timer_stop) stop_timer = tool.timer_stop;
        /* A tool registers the thread that initialises it. */
        thread_is_registered = 1;
        tool.initialize();
    }
    perfstubs_initialized = tool.initialize ? PERFSTUBS_TOOL_FOUND : PERFSTUBS_NO_TOOL;
}

void ps_initialize_(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_tool);
}

#define FORWARD(name, parameters, arguments) \
    EXPORT void ps_##name##_ parameters {    \
        if (tool.name) tool.name arguments;  \
    }
PERFSTUBS_PROCEDURES(FORWARD)

EXPORT void ps_register_thread_(void) {
    if (tool.register_thread && !thread_is_registered) {
        thread_is_registered = 1;
        tool.register_thread();
    }
}

void *ps_timer_create_(const char *name) {
    ps_register_thread_();
    return tool.timer_create ? tool.timer_create(name) : NULL;
}

void ps_timer_start_(void *timer) {
    if (timer) start_timer(timer);
}

void ps_timer_stop_(void *timer) {
    if (timer) stop_timer(timer);
}

EXPORT void ps_start_string_(const char *name) {
    ps_register_thread_();
    if (tool.start_string) tool.start_string(name);
}

EXPORT void *ps_create_counter_(const char *name) {
    ps_register_thread_();
    return tool.create_counter ? tool.create_counter(name) : NULL;
}

EXPORT void ps_sample_counter_(void *counter, double value) {
    if (counter && tool.sample_counter) tool.sample_counter(counter, value);
}

EXPORT void ps_set_metadata_(const char *key, const char *value) {
    ps_register_thread_();
    if (tool.set_metadata) tool.set_metadata(key, value);
}

EXPORT char *ps_make_timer_name_(const char *file, const char *function, int line) {
    char *name;
    return asprintf(&name, "%s [{%s} {%d}]", function, file, line) < 0 ? NULL : name;
}

EXPORT void ps_timer_create_fortran_(void **timer, const char *name) { *timer = ps_timer_create_(name); }
EXPORT void ps_timer_start_fortran_(void **timer) { ps_timer_start_(*timer); }
EXPORT void ps_timer_stop_fortran_(void **timer) { ps_timer_stop_(*timer); }
EXPORT void ps_create_counter_fortran_(void **counter, const char *name) { *counter = ps_create_counter_(name); }
EXPORT void ps_sample_counter_fortran_(void **counter, double value) { ps_sample_counter_(*counter, value); }
