/* Counts events through the system's PAPI, which ACCVIEW_PAPI names with its version. accview has checked both. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>

#include "events.h"

enum { OK = 0 };

static struct {
    int (*create)(int *), (*add)(int, const char *), (*start)(int), (*read)(int, long long *);
    int (*stop)(int, long long *), (*clear)(int), (*destroy)(int *), (*forget_thread)(void);
    bool is_ready;
} papi;

static void load(void) {
    int (*initialize)(int), (*allow_threads)(pthread_t (*)(void));
    char *setting = getenv("ACCVIEW_PAPI"), *path = NULL;
    int version = setting ? (int)strtol(setting, &path, 10) : 0;
    void *library = path && *path == ':' ? dlopen(path + 1, RTLD_NOW) : NULL;
#define FIND(pointer, name) (*(void **)&pointer = dlsym(library, name))
    papi.is_ready = library && FIND(initialize, "PAPI_library_init") && FIND(allow_threads, "PAPI_thread_init") &&
                    FIND(papi.create, "PAPI_create_eventset") && FIND(papi.add, "PAPI_add_named_event") &&
                    FIND(papi.start, "PAPI_start") && FIND(papi.read, "PAPI_read") && FIND(papi.stop, "PAPI_stop") &&
                    FIND(papi.clear, "PAPI_cleanup_eventset") && FIND(papi.destroy, "PAPI_destroy_eventset") &&
                    FIND(papi.forget_thread, "PAPI_unregister_thread") && initialize(version) == version &&
                    allow_threads(pthread_self) == OK;
    if (!papi.is_ready) dlerror();
}

int start_papi(const char *const *names, int count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    int set = NO_SET;
    bool is_good = papi.is_ready && papi.create(&set) == OK;
    for (int at = 0; is_good && at < count; at++) is_good = papi.add(set, names[at]) == OK;
    return is_good && papi.start(set) == OK ? set : NO_SET;
}

bool read_papi(int set, long long *values) { return papi.read(set, values) == OK; }

void stop_papi(int set) {
    long long unused[MOST_EVENTS];
    papi.stop(set, unused);
    papi.clear(set);
    papi.destroy(&set);
    papi.forget_thread();
}
