/* Tells ThreadSanitizer of the order that libgomp gives threads and tasks, which it cannot see for itself. Link it before
 * libgomp, and do not compile it with the sanitizer. It knows the constructs of tests/tools/busy_team.c. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sanitizer/tsan_interface.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

typedef void body(void *);

static char all_tasks, barrier, critical;

struct team {
    body *function;
    void *data;
    char start, end;
};

static void run_share(void *pointer) {
    struct team *team = pointer;
    __tsan_acquire(&team->start);
    team->function(team->data);
    __tsan_release(&team->end);
}

void GOMP_parallel(body *function, void *data, unsigned threads, unsigned flags) {
    struct team team = {function, data, 0, 0};
    __tsan_release(&team.start);
    REAL(GOMP_parallel)(run_share, &team, threads, flags);
    __tsan_acquire(&team.end);
    __tsan_acquire(&all_tasks);
}

void GOMP_barrier(void) {
    __tsan_release(&barrier);
    REAL(GOMP_barrier)();
    __tsan_acquire(&barrier);
    __tsan_acquire(&all_tasks);
}

void GOMP_taskwait(void) {
    REAL(GOMP_taskwait)();
    __tsan_acquire(&all_tasks);
}

void GOMP_taskgroup_end(void) {
    REAL(GOMP_taskgroup_end)();
    __tsan_acquire(&all_tasks);
}

void GOMP_critical_start(void) {
    REAL(GOMP_critical_start)();
    __tsan_acquire(&critical);
}

void GOMP_critical_end(void) {
    __tsan_release(&critical);
    REAL(GOMP_critical_end)();
}

struct task {
    body *function;
    /* What its creator has released, and the one address that it depends on, if any. */
    void *creation, *dependence;
    _Alignas(16) char data[128];
};

static void run_task(void *pointer) {
    struct task *task = pointer;
    __tsan_acquire(task->creation);
    if (task->dependence) __tsan_acquire(task->dependence);
    task->function(task->data);
    if (task->dependence) __tsan_release(task->dependence);
    __tsan_release(&all_tasks);
}

void GOMP_task(body *function, void *data, void *copy, long size, long alignment, bool may_defer, unsigned flags,
               void **depend, int priority, void *detach) {
    static uint64_t creations[1 << 16];
    static atomic_size_t count;
    struct task task = {function, &creations[count++ % (1 << 16)], depend ? depend[2] : NULL, {0}};
    if (copy || alignment > 16 || size > (long)sizeof task.data || (depend && (uintptr_t)depend[0] != 1)) abort();
    memcpy(task.data, data, (size_t)size);
    __tsan_release(task.creation);
    REAL(GOMP_task)(run_task, &task, NULL, sizeof task, 16, may_defer, flags, depend, priority, detach);
}
