/* The application side of TaskStubs. With no tool loaded it prints, writes and allocates nothing. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#include "../abi.h"
#include "../guest/guest.h"

static struct {
#define FIELD(name, parameters, arguments) void(*name) parameters;
    TASKSTUBS_PROCEDURES(FIELD)
    void (*initialize)(void);
    void *(*create)(void *, const char *, uint64_t, const uint64_t *, uint64_t);
} tool;

/* Returns the tool's function that initialises it, or null. */
static void *open_external_tool(void) {
    const char *path = getenv("TASKTIMER_EXTERNAL_TOOL_LIBRARY");
    if (!path) return NULL;
    /* Naming dlopen would make every static link warn. */
    void *(*open_library)(const char *, int);
    *(void **)&open_library = accinst_find_symbol("dlopen");
    if (open_library && !open_library(path, RTLD_NOW)) dlerror();
    return accinst_find_symbol("tasktimer_initialize_impl");
}

static void find_tool(void) {
#define FIND(name, ...) *(void **)&tool.name = accinst_find_symbol("tasktimer_" #name "_impl");
    FIND(initialize, )
    if (!tool.initialize) *(void **)&tool.initialize = open_external_tool();
    if (tool.initialize) {
        FIND(create, )
        TASKSTUBS_PROCEDURES(FIND)
        tool.initialize();
    }
}

void tasktimer_initialize(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_tool);
}

void *tasktimer_create(void *function, const char *name, uint64_t id, const uint64_t *parents, uint64_t count) {
    return tool.create ? tool.create(function, name, id, parents, count) : NULL;
}

#define FORWARD(name, parameters, arguments) \
    void tasktimer_##name parameters {       \
        if (tool.name) tool.name arguments;  \
    }
TASKSTUBS_PROCEDURES(FORWARD)
