/* The subroutines that instrumented Fortran calls, with implicit interfaces.
 *
 * Compiled with ACCINST_ABSENT, this file gives weak subroutines that do nothing. The compiler wrapper merges
 * them into each object, which then links with or without the library. */
#include "probes.h"

/* Compilers append no, one or two underscores, depending on their flags. A string's length comes after all
 * other arguments. It is read as an int, which is right for both widths that compilers use. */
#ifdef ACCINST_ABSENT
static void nothing(void) {}
#define SPELLING(name, suffix, parameters) \
    EXPORT void accinst_##name##suffix(void) __attribute__((weak, alias("nothing")));
#define DEFINE(name, parameters, body)
#else
#define SPELLING(name, suffix, parameters) \
    EXPORT void accinst_##name##suffix parameters __attribute__((alias("do_" #name)));
#define DEFINE(name, parameters, body) \
    static void do_##name parameters { if (LIKELY(is_off())) return; body; }

/* Flang 19 does not make the handle firstprivate, so the task would read a variable that is gone. Only gfortran is
 * trusted with it. Elsewhere the task is created when it starts, and so has no parents. */
static void *create(const char *tag, const char *name, int length) {
    if (accinst_find_tools() == TOOLS_NONE) return NULL;
    if (accinst_has_libgomp) return accinst_create_task(tag, name, (size_t)length);
    if (!find_site(tag_value(tag))) accinst_add_site(tag_value(tag), name, (size_t)length);
    accinst_thread.pending.count = 0;
    return NULL;
}

static void run(void *const *task, const char *tag) {
    if (accinst_has_libgomp) accinst_c_run(*task);
    else if (find_site(tag_value(tag))) accinst_c_run(accinst_create_task(tag, "", 0));
}

/* Every compiler's descriptor of a CLASS(*) argument starts with the address of the data. */
static void depend(const char *order, void *const *item, int length) {
    enum accinst_order kind = order[0] == 'o'   ? ACCINST_ORDER_OUT
                              : order[0] == 'm' ? ACCINST_ORDER_MUTEXINOUTSET
                              : length == 2     ? ACCINST_ORDER_IN
                                                : ACCINST_ORDER_INOUTSET;
    accinst_c_order(kind, item ? (uintptr_t)*item : 0);
}
#endif

#define SUBROUTINE(name, parameters, body) \
    DEFINE(name, parameters, body)            \
    SPELLING(name, , parameters) SPELLING(name, _, parameters) SPELLING(name, __, parameters)
#define DEPEND(rank) \
    SUBROUTINE(depend##rank, (const char *order, void *const *item, int length), depend(order, item, length))
#define UNUSED __attribute__((unused))

SUBROUTINE(start, (const char *tag, const char *name, UNUSED int tag_length, int length),
           start_region(tag, name, (size_t)length))
SUBROUTINE(stop, (const char *tag), stop_region(tag))
SUBROUTINE(wait, (const char *tag), accinst_c_wait(tag))
SUBROUTINE(launch, (const char *tag), accinst_c_launch(tag))
SUBROUTINE(create, (void **task, const char *tag, const char *name, UNUSED int tag_length, int length),
           *task = create(tag, name, length))
SUBROUTINE(run, (void *const *task, const char *tag), run(task, tag))
SUBROUTINE(create_and_run, (const char *tag, const char *name, UNUSED int tag_length, int length),
           accinst_c_run(accinst_create_task(tag, name, (size_t)length)))
SUBROUTINE(work, (const char *tag, const int64_t *bits, const int64_t *both_ways, const int64_t *operations,
                  const int64_t *flags),
           accinst_c_work(tag, *bits, *both_ways, *operations, *flags))
SUBROUTINE(knob, (const int *number, int *value), *value = accinst_c_knob(*number))
SUBROUTINE(pause, (void **task), *task = accinst_c_pause())
SUBROUTINE(resume, (void *const *task), accinst_c_resume(*task))
SUBROUTINE(on_queue, (const int *queue), accinst_c_order(ACCINST_ORDER_ON_QUEUE, (uintptr_t)*queue))
SUBROUTINE(after_queue, (const int *queue), accinst_c_order(ACCINST_ORDER_AFTER_QUEUE, (uintptr_t)*queue))
SUBROUTINE(after_queues, (void), accinst_c_order(ACCINST_ORDER_AFTER_QUEUES, 0))
DEPEND(0) DEPEND(1) DEPEND(2) DEPEND(3) DEPEND(4) DEPEND(5) DEPEND(6) DEPEND(7)
