/* For `accview tune`: sets the schedule and the number of threads while a region's timer runs. The region has
 * schedule(runtime) and no num_threads, so it takes both from its thread.
 *
 * ACCVIEW_TUNE_0 and those after it are `KIND CHUNK THREADS PLACE`, where 0 leaves a value alone, and PLACE ends the
 * timer's name. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "collector.h"

struct tuning {
    int kind, chunk, threads;
};

static void (*set_schedule)(int, int), (*get_schedule)(int *, int *), (*set_threads)(int);
static int (*get_threads)(void);

/* What the thread had before each tuned region that it is in. Deeper ones inherit from those. */
enum { DEEPEST = 8 };
static THREAD_LOCAL struct tuning before[DEEPEST];
static THREAD_LOCAL int depth;

bool is_tuning(void) { return getenv("ACCVIEW_TUNE_0") != NULL; }

struct tuning *find_tuning(const char *name) {
    for (int number = 0;; number++) {
        char variable[32];
        snprintf(variable, sizeof variable, "ACCVIEW_TUNE_%d", number);
        const char *text = getenv(variable);
        struct tuning wanted, *kept;
        int place = 0;
        if (!text || sscanf(text, "%d %d %d %n", &wanted.kind, &wanted.chunk, &wanted.threads, &place) < 3) return NULL;
        size_t length = strlen(text + place);
        if (length > strlen(name) || strcmp(name + strlen(name) - length, text + place) != 0) continue;
        *(void **)&set_schedule = dlsym(RTLD_DEFAULT, "omp_set_schedule");
        *(void **)&get_schedule = dlsym(RTLD_DEFAULT, "omp_get_schedule");
        *(void **)&set_threads = dlsym(RTLD_DEFAULT, "omp_set_num_threads");
        *(void **)&get_threads = dlsym(RTLD_DEFAULT, "omp_get_max_threads");
        dlerror();
        kept = set_schedule && get_schedule && set_threads && get_threads ? malloc(sizeof *kept) : NULL;
        if (kept) *kept = wanted;
        return kept;
    }
}

static void apply(const struct tuning *wanted, const struct tuning *values) {
    if (wanted->kind) set_schedule(values->kind, values->chunk);
    if (wanted->threads) set_threads(values->threads);
}

void begin_tuning(const struct tuning *tuning) {
    if (depth++ >= DEEPEST) return;
    get_schedule(&before[depth - 1].kind, &before[depth - 1].chunk);
    before[depth - 1].threads = get_threads();
    apply(tuning, tuning);
}

void end_tuning(const struct tuning *tuning) {
    if (depth > 0 && --depth < DEEPEST) apply(tuning, &before[depth]);
}
