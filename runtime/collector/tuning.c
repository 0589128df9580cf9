/* For `accview tune`: sets the schedule and the number of threads while a region's timer runs. The region has
 * schedule(runtime) and no num_threads, so it takes both from its thread.
 *
 * ACCVIEW_TUNE_0 and those after it are `KIND CHUNK THREADS PLACE`, where 0 leaves a value alone, and PLACE is that of
 * the region's record. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "collector.h"

struct tuning {
    struct setting {
        int kind, chunk, threads;
    } wanted;
    void (*set_schedule)(int, int), (*get_schedule)(int *, int *), (*set_threads)(int);
    int (*get_threads)(void);
};

/* What the thread had before each tuned region that it is in. Deeper ones inherit from those. */
enum { DEEPEST = 8 };
static THREAD_LOCAL struct setting before[DEEPEST];
static THREAD_LOCAL int depth;

bool is_tuning(void) { return getenv("ACCVIEW_TUNE_0") != NULL; }

static const struct tuning *new_tuning(struct setting wanted) {
    struct tuning *tuning = allocate(NULL, sizeof *tuning);
    if (!tuning) return NULL;
    tuning->wanted = wanted;
#define FIND(function, name) (*(void **)&tuning->function = accinst_find_symbol(name))
    bool has_runtime = FIND(set_schedule, "omp_set_schedule") && FIND(get_schedule, "omp_get_schedule") &&
                       FIND(set_threads, "omp_set_num_threads") && FIND(get_threads, "omp_get_max_threads");
    return has_runtime ? tuning : NULL;
}

const struct tuning *find_tuning(const char *place) {
    AS_GUEST;
    for (int number = 0;; number++) {
        char variable[32];
        snprintf(variable, sizeof variable, "ACCVIEW_TUNE_%d", number);
        const char *text = getenv(variable);
        struct setting wanted;
        int length = 0;
        if (!text || sscanf(text, "%d %d %d %n", &wanted.kind, &wanted.chunk, &wanted.threads, &length) < 3)
            return NULL;
        if (strcmp(text + length, place) == 0) return new_tuning(wanted);
    }
}

static void apply(const struct tuning *tuning, struct setting values) {
    if (tuning->wanted.kind) tuning->set_schedule(values.kind, values.chunk);
    if (tuning->wanted.threads) tuning->set_threads(values.threads);
}

void begin_tuning(const struct tuning *tuning) {
    if (depth++ >= DEEPEST) return;
    tuning->get_schedule(&before[depth - 1].kind, &before[depth - 1].chunk);
    before[depth - 1].threads = tuning->get_threads();
    apply(tuning, tuning->wanted);
}

void end_tuning(const struct tuning *tuning) {
    if (depth > 0 && --depth < DEEPEST) apply(tuning, before[depth]);
}
