/* The application side of TaskStubs. With no tool loaded it prints, writes and allocates nothing. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#include "../abi.h"

static struct {
#define FIELD(name, parameters, arguments) void(*name) parameters;
    TASKSTUBS_PROCEDURES(FIELD)
    void (*initialize)(void);
    void *(*create)(void *, const char *, uint64_t, const uint64_t *, uint64_t);
} tool;

static void find_tool(void) {
    void *library = RTLD_DEFAULT;
    const char *external = getenv("TASKTIMER_EXTERNAL_TOOL_LIBRARY");
    if (external && !dlsym(library, "tasktimer_initialize_impl")) {
        /* Naming dlopen would make every static link warn. */
        void *(*open_library)(const char *, int);
        *(void **)&open_library = dlsym(RTLD_DEFAULT, "dlopen");
        if (open_library) library = open_library(external, RTLD_NOW);
    }
#define FIND(name, ...) *(void **)&tool.name = dlsym(library, "tasktimer_" #name "_impl");
    FIND(initialize, )
    if (tool.initialize) {
        FIND(create, )
        TASKSTUBS_PROCEDURES(FIND)
        tool.initialize();
    }
    /* The program's next dlerror() must not tell of our look-ups. */
    dlerror();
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
