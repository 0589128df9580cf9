/* Finds the library that would have got a call if the collector were not in front of it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "gomp.h"

const struct gomp *_Atomic global_gomp;
THREAD_LOCAL const struct gomp *team_gomp;
static struct gomp *_Atomic known;

/* The handle is never closed, so that the functions stay where they are. */
static void *library_at(const void *address) {
    Dl_info info;
    return address && dladdr(address, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

static const struct gomp *describe(void *library) {
    struct gomp *gomp = known;
    while (gomp && gomp->library != library) gomp = gomp->next;
    if (gomp || !library || !(gomp = calloc(1, sizeof *gomp))) return gomp;
#define FIND(name) *(void **)&gomp->name = dlsym(library, #name);
    GOMP_FUNCTIONS(FIND)
    gomp->is_watched = gomp->GOMP_parallel && !dlsym(library, "__kmpc_fork_call");
    gomp->library = library;
    gomp->next = known;
    while (!atomic_compare_exchange_weak(&known, &gomp->next, gomp)) {}
    return gomp;
}

static const struct gomp *private_gomp(const void *code, const char *function) {
    void *caller = library_at(code), *found = caller ? dlsym(caller, function) : NULL;
    Dl_info theirs, ours;
    bool is_other = found && dladdr(found, &theirs) && dladdr(&known, &ours) && theirs.dli_fbase != ours.dli_fbase;
    return is_other ? describe(library_at(found)) : NULL;
}

const struct gomp *find_gomp(const void *code, const char *function) {
    enum { CACHE_SIZE = 16, PAGE_BITS = 12 };
    static THREAD_LOCAL struct {
        uintptr_t page;
        const struct gomp *gomp;
    } cache[CACHE_SIZE];
    uintptr_t page = (uintptr_t)code >> PAGE_BITS;
    const struct gomp *gomp = cache[page % CACHE_SIZE].gomp;
    if (cache[page % CACHE_SIZE].page != page) {
        int saved_errno = errno;
        gomp = describe(library_at(dlsym(RTLD_NEXT, function)));
        /* A library of stubs may have the locks alone. */
        if (gomp && gomp->GOMP_parallel) global_gomp = gomp;
        if (!gomp) gomp = private_gomp(code, function);
        if (!gomp && !known) describe(dlopen("libgomp.so.1", RTLD_LAZY));
        cache[page % CACHE_SIZE].page = page;
        cache[page % CACHE_SIZE].gomp = gomp;
        dlerror();
        errno = saved_errno;
    }
    /* After a tail call, `code` is not in the caller. */
    if (!gomp) gomp = team_gomp ? team_gomp : known;
    if (gomp) return gomp;
    fprintf(stderr, "accview: the program calls %s, but no OpenMP library is loaded\n", function);
    abort();
}
