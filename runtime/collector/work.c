/* The bytes and the floating-point operations of loops, as their source and their trip counts give them. */
#include "../include/accinst.h"
#include "collector.h"

static int no_thread_number(void) { return -1; }

/* If the OpenMP runtime is linked statically no thread can tell, and such a loop is never counted. */
static bool is_first_of_team(void) {
    static int (*_Atomic thread_number)(void);
    int (*known)(void) = atomic_load_explicit(&thread_number, memory_order_relaxed);
    if (!LIKELY(known)) {
        AS_GUEST;
        *(void **)&known = accinst_find_symbol("omp_get_thread_num");
        thread_number = known = known ? known : no_thread_number;
    }
    return known() == 0;
}

EXPORT note_work accinst_collector_work_1;

void accinst_collector_work_1(void *region, int64_t bytes, int64_t both_ways, int64_t operations, int64_t flags) {
    struct thread *thread = current_thread;
    if (!thread || thread->top->region != region || !is_measuring()) return;
    if (flags & ACCINST_IS_SHARED_OUT && !is_first_of_team()) return;
    struct record *record = record_for(thread, region, KIND_WORK, (uint32_t)flags);
    ADD(record->work.calls, 1);
    ADD(record->work.bytes, (double)(bytes + both_ways));
    ADD(record->work.operations, (double)operations);
    ADD(record->work.weighted_data, (double)bytes * (double)(bytes + both_ways));
}
