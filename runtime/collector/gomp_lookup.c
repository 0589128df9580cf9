/* Finds the OpenMP runtime that a call was meant for. It holds on to none, so that dlclose unloads what it would
 * have. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#include "binding.h"
#include "gomp.h"

const struct gomp *_Atomic global_gomp;
THREAD_LOCAL const struct gomp *team_gomp;
static struct gomp *_Atomic known;
/* Counts the changes to what is loaded that can make a remembered answer wrong. */
static _Atomic uint64_t generation = 1;

/* The next definition, unless it comes from a library that may be private, or be unloaded again. */
static void *lasting_definition(const char *name) {
    void *found = next_definition(name);
    return accinst_surely_was_loaded_at_start(found) ? found : NULL;
}

/* The functions of the library that holds `runtime`, or of the global scope. Returns null when memory is short. */
static const struct gomp *describe(const void *runtime, bool is_global) {
    struct gomp found = {0};
#define FIND(name) \
    *(void **)&found.name = is_global ? lasting_definition(#name) : accinst_find_symbol_in(#name, runtime);
    GOMP_FUNCTIONS(FIND)
    /* gomp.c calls these three itself, and a library that imitates libgomp may lack them. */
    bool can_be_asked = found.omp_get_thread_num && found.omp_get_num_threads && found.omp_get_num_devices;
    bool is_libomp = accinst_find_symbol_in("__kmpc_fork_call", runtime);
    found.is_watched = found.GOMP_parallel && can_be_asked && !is_libomp;
    for (struct gomp *gomp = known; gomp; gomp = gomp->next)
        if (!gomp->is_unloaded && memcmp(gomp, &found, offsetof(struct gomp, is_watched)) == 0) return gomp;
    struct gomp *gomp = allocate(NULL, sizeof *gomp);
    if (!gomp) return NULL;
    *gomp = found;
    gomp->next = known;
    while (!atomic_compare_exchange_weak(&known, &gomp->next, gomp)) {}
    return gomp;
}

static const struct gomp *look_up(const void *code, const char *function) {
    static _Atomic bool has_several_runtimes;
    AS_GUEST;
    /* A test by dlsym, or a weak reference that weak_references.c does not reach, finds our function. */
    if (!next_definition(function) && !dlopen("libgomp.so.1", RTLD_LAZY)) dlerror();
    void *first = next_definition(function), *fork = lasting_definition("GOMP_parallel");
    if (!first) return NULL;
    if (accinst_surely_was_loaded_at_start(first)) {
        /* A library of stubs may have the locks alone. */
        if (!fork) return describe(first, false);
        return global_gomp = describe(fork, true);
    }
    if (!accinst_find_symbol_after(function, first)) return describe(first, false);
    if (!atomic_exchange(&has_several_runtimes, true)) generation++;
    void *bound = ask_loader(code, function);
    return bound ? describe(bound, false) : NULL;
}

static bool has_function(const struct gomp *gomp, size_t field) {
    return gomp && *(void (*const *)(void))((const char *)gomp + field);
}

/* Each thread remembers the answers for the last libraries that it has called from. */
static const struct gomp *recall(const void *code, const char *function, size_t field) {
    enum { CACHE_SIZE = 16 };
    static THREAD_LOCAL struct answer {
        struct addresses callers;
        uint64_t generation;
        const struct gomp *gomp;
    } cache[CACHE_SIZE];
    static THREAD_LOCAL unsigned misses;
    uint64_t present = generation;
    for (const struct answer *answer = cache; answer < cache + CACHE_SIZE; answer++) {
        bool applies = (uintptr_t)code - answer->callers.start < answer->callers.size && answer->generation == present;
        if (applies && (!answer->gomp || has_function(answer->gomp, field))) return answer->gomp;
    }
    const struct gomp *gomp = look_up(code, function);
    cache[misses++ % CACHE_SIZE] = (struct answer){accinst_segment_of(code), present, gomp};
    return gomp;
}

const struct gomp *find_gomp(const void *code, const char *function, size_t field) {
    enum { LOADER_FAILURE = 127 };
    const struct gomp *bound = recall(code, function, field);
    if (bound) return bound;
    /* After a tail call, `code` is not in the caller. */
    if (has_function(team_gomp, field) && !team_gomp->is_unloaded) return team_gomp;
    void *first = next_definition(function);
    const struct gomp *gomp = first ? describe(first, false) : NULL;
    if (gomp) return gomp;
    /* Without the collector, the loader would have ended the program here in the same way. */
    fprintf(stderr, "accview: the program calls %s, which none of its libraries has\n", function);
    _exit(LOADER_FAILURE);
}

EXPORT int dlclose(void *library) {
    int status = ((__typeof__(dlclose) *)next_definition("dlclose"))(library);
    for (struct gomp *gomp = known; gomp; gomp = gomp->next) {
        void *fork = (void *)gomp->GOMP_parallel;
        if (accinst_find_symbol_in("GOMP_parallel", fork) != fork) gomp->is_unloaded = true;
    }
    generation++;
    return status;
}
