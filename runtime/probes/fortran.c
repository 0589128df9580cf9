/* The subroutines that instrumented Fortran calls, with implicit interfaces.
 *
 * Compiled with ACCINST_ABSENT, this file gives weak subroutines that do nothing. The compiler wrapper merges
 * them into each object, which then links with or without the library. */
#include "probes.h"

/* A call means the same however its compiler spells names and passes strings.
 *
 * Each subroutine is defined in lower and in upper case, with no, one and two underscores after it. A call
 * has at most one string, as its last argument, so the string's length is in the same place whether a
 * compiler puts it after the string or after all arguments. The length is read as an int, which is right for
 * both widths that compilers use.
 *
 * Interfaces with BIND(C) would need a BLOCK around each call, which Fortran 95 and NVHPC's OpenMP lack. */
#ifdef ACCINST_ABSENT
static void nothing(void) {}
#define SPELLING(symbol, name, number, parameters) \
    EXPORT void name##_spelling_##number(void) __asm__(symbol) __attribute__((weak, alias("nothing")));
#define DEFINE(name, parameters, body)
#else
#define SPELLING(symbol, name, number, parameters) \
    EXPORT void name##_spelling_##number parameters __asm__(symbol) __attribute__((alias("do_" #name)));
#define DEFINE(name, parameters, body) \
    static void do_##name parameters { if (LIKELY(is_off())) return; body; }

/* A label is a timer's tag, a blank and the timer's name. */
enum { NAME_OFFSET = 9 };
static inline const char *name_in(const char *label) { return label + NAME_OFFSET; }
static inline size_t name_length(int label_length) { return (size_t)label_length - NAME_OFFSET; }

/* Flang 19 does not make the handle firstprivate, so the task would read a variable that is gone. Only
 * gfortran is trusted with it. Elsewhere the task is created when it starts, and so has no parents. */
static void *create(const char *tag, const char *name, size_t length) {
    if (accinst_find_tools() == TOOLS_NONE) return NULL;
    if (accinst_has_libgomp) return accinst_create_task(tag, name, length);
    if (!find_site(tag_value(tag))) accinst_add_site(tag_value(tag), name, length);
    accinst_thread.pending.count = 0;
    return NULL;
}

static void run(void *const *task, const char *tag) {
    if (accinst_has_libgomp) accinst_c_run(*task);
    else if (find_site(tag_value(tag))) accinst_c_run(accinst_create_task(tag, "", 0));
}

/* The descriptors that GCC, Flang and Intel pass for CLASS(*) start with the address of the data. */
static void depend(const char *order, void *const *item, int length) {
    enum accinst_order kind = order[0] == 'o'   ? ACCINST_ORDER_OUT
                              : order[0] == 'm' ? ACCINST_ORDER_MUTEXINOUTSET
                              : length == 2     ? ACCINST_ORDER_IN
                                                : ACCINST_ORDER_INOUTSET;
    accinst_c_order(kind, item ? (uintptr_t)*item : 0);
}
#endif

/* The symbols are strings, because accinst.h has macros of some of their names. */
#define SUBROUTINE(name, NAME, parameters, body)         \
    DEFINE(name, parameters, body)                       \
    SPELLING("accinst_" #name, name, 1, parameters)      \
    SPELLING("accinst_" #name "_", name, 2, parameters)  \
    SPELLING("accinst_" #name "__", name, 3, parameters) \
    SPELLING("ACCINST_" #NAME, name, 4, parameters)      \
    SPELLING("ACCINST_" #NAME "_", name, 5, parameters)  \
    SPELLING("ACCINST_" #NAME "__", name, 6, parameters)

SUBROUTINE(start_timer, START_TIMER, (const char *label, int length),
           start_region(label, name_in(label), name_length(length)))
SUBROUTINE(stop, STOP, (const char *tag), stop_region(tag))
SUBROUTINE(wait, WAIT, (const char *tag), accinst_c_wait(tag))
SUBROUTINE(launch, LAUNCH, (const char *tag), accinst_c_launch(tag))
SUBROUTINE(new_task, NEW_TASK, (void **task, const char *label, int length),
           *task = create(label, name_in(label), name_length(length)))
SUBROUTINE(run, RUN, (void *const *task, const char *tag), run(task, tag))
SUBROUTINE(run_new_task, RUN_NEW_TASK, (const char *label, int length),
           accinst_c_run(accinst_create_task(label, name_in(label), name_length(length))))
SUBROUTINE(work, WORK,
           (const int64_t *bits, const int64_t *both_ways, const int64_t *operations, const int64_t *flags,
            const char *tag),
           accinst_c_work(tag, *bits, *both_ways, *operations, *flags))
SUBROUTINE(knob, KNOB, (const int *number, int *value), *value = accinst_c_knob(*number))
SUBROUTINE(pause, PAUSE, (void **task), *task = accinst_c_pause())
SUBROUTINE(resume, RESUME, (void *const *task), accinst_c_resume(*task))
SUBROUTINE(on_queue, ON_QUEUE, (const int *queue), accinst_c_order(ACCINST_ORDER_ON_QUEUE, (uintptr_t)*queue))
SUBROUTINE(after_queue, AFTER_QUEUE, (const int *queue),
           accinst_c_order(ACCINST_ORDER_AFTER_QUEUE, (uintptr_t)*queue))
SUBROUTINE(after_queues, AFTER_QUEUES, (void), accinst_c_order(ACCINST_ORDER_AFTER_QUEUES, 0))
#define DEPEND_ON(rank)                                                                            \
    SUBROUTINE(depend_on##rank, DEPEND_ON##rank, (void *const *item, const char *order, int length), \
               depend(order, item, length))
DEPEND_ON(0) DEPEND_ON(1) DEPEND_ON(2) DEPEND_ON(3) DEPEND_ON(4) DEPEND_ON(5) DEPEND_ON(6) DEPEND_ON(7)

/* Sources and objects of format 1 call these, and need the lengths of strings to come after all arguments. */
#define UNUSED __attribute__((unused))
SUBROUTINE(start, START, (const char *tag, const char *name, UNUSED int tag_length, int length),
           start_region(tag, name, (size_t)length))
SUBROUTINE(create, CREATE,
           (void **task, const char *tag, const char *name, UNUSED int tag_length, int length),
           *task = create(tag, name, (size_t)length))
SUBROUTINE(create_and_run, CREATE_AND_RUN,
           (const char *tag, const char *name, UNUSED int tag_length, int length),
           accinst_c_run(accinst_create_task(tag, name, (size_t)length)))
#define DEPEND(rank)                                                                           \
    SUBROUTINE(depend##rank, DEPEND##rank, (const char *order, void *const *item, int length), \
               depend(order, item, length))
DEPEND(0) DEPEND(1) DEPEND(2) DEPEND(3) DEPEND(4) DEPEND(5) DEPEND(6) DEPEND(7)
