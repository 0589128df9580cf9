/* The life of a task, in TaskStubs calls. At most one task runs on a thread: the one below it yields.
 * A tool that knows only PerfStubs gets an ordinary timer around the task's body. */
#include <errno.h>
#include <stdlib.h>

#include "probes.h"

struct task {
    struct site *site;
    /* The tool's handle, which is null for a tool that knows no tasks. */
    void *handle;
    uint64_t id;
    /* How many frames it is waiting for. */
    unsigned waits;
    bool is_launch;
    struct dependences *children;
};

static struct execution_space host = {.type = SPACE_CPU};

static uint64_t new_id(struct thread *thread) {
    enum { BATCH = 1024 };
    static _Atomic uint64_t issued;
    if (thread->next_id % BATCH == 0) {
        /* APEX numbers its own timers from 1. The address parts the copies of this code that libraries may hide. */
        uint64_t copy = (((uintptr_t)&issued * 0x9e3779b97f4a7c15u) >> 50) | 1u << 14;
        thread->next_id = copy << 48 | atomic_fetch_add(&issued, BATCH);
    }
    return thread->next_id++;
}

static struct task *new_task(struct thread *thread, struct site *site, bool is_launch) {
    int saved_errno = errno;
    struct task *task = thread->spare_task ? thread->spare_task : malloc(sizeof *task);
    thread->spare_task = NULL;
    if (task) *task = (struct task){.site = site, .is_launch = is_launch};
    if (task && accinst_tools == TOOLS_TASKS) {
        struct task *creator = thread->task;
        task->id = new_id(thread) | (thread->pending.count ? 0 : INDEPENDENT_TASK);
        thread->parents.count = 0;
        if (creator) accinst_append(&thread->parents, creator->id);
        if (thread->pending.count)
            accinst_resolve(thread, creator ? &creator->children : &thread->dependences, task->id);
        const char *name = is_launch ? site->launch_name : site->name;
        task->handle = tasktimer_create(NULL, name, task->id, thread->parents.items, thread->parents.count);
    }
    errno = saved_errno;
    return task;
}

static void finish(struct thread *thread, struct task *task) {
    if (task->handle) {
        tasktimer_stop(task->handle);
        tasktimer_destroy(task->handle);
    }
    int saved_errno = errno;
    if (task->children) accinst_free_dependences(task->children);
    /* Only a thread that has a stack frees its memory when it ends. */
    if (thread->base && !thread->spare_task) thread->spare_task = task;
    else free(task);
    errno = saved_errno;
}

static void make_wait(struct frame *frame, struct task *task) {
    frame->waiter = task;
    if (task && task->waits++ == 0 && task->handle) tasktimer_yield(task->handle);
}

static void end_wait(struct task *task) {
    if (task && --task->waits == 0 && task->handle) tasktimer_resume(task->handle, &host);
}

void accinst_pop(struct thread *thread) {
    struct frame frame = take_top(thread);
    if (frame.task && !frame.task->is_launch) thread->task = frame.waiter;
    if (frame.task) finish(thread, frame.task);
    end_wait(frame.waiter);
    ps_timer_stop_(frame.timer);
}

/* Puts a task on this thread. `begin` is how the tool hears of it. */
static bool enter(struct thread *thread, struct task *task, void (*begin)(void *, struct execution_space *)) {
    struct frame *frame = accinst_push(thread, task->site->tag);
    if (!frame) return false;
    make_wait(frame, thread->task);
    thread->task = frame->task = task;
    if (task->handle) begin(task->handle, &host);
    else ps_timer_start_(frame->timer = accinst_site_timer(task->site));
    return true;
}

void *accinst_create_task(const char *tag, const char *name, size_t length) {
    if (is_off()) return NULL;
    struct thread *thread = &accinst_thread;
    struct site *site = find_site(tag_value(tag));
    if (!site) site = accinst_add_site(tag_value(tag), name, length);
    struct task *task = site ? new_task(thread, site, false) : NULL;
    thread->pending.count = 0;
    return task;
}

void *accinst_c_create(const char *tag, const char *name) { return accinst_create_task(tag, name, SIZE_MAX); }

const char *accinst_c_run(void *pointer) {
    struct task *task = pointer;
    struct thread *thread = &accinst_thread;
    if (!task || !enter(thread, task, tasktimer_start)) return NULL;
    if (!task->site->is_count_only) return (const char *)&task->site->tag;
    accinst_pop(thread);
    return NULL;
}

void *accinst_c_pause(void) {
    struct thread *thread = &accinst_thread;
    if (accinst_has_libgomp || !thread->task || thread->top->task != thread->task) return NULL;
    struct frame frame = take_top(thread);
    if (frame.task->handle) tasktimer_yield(frame.task->handle);
    ps_timer_stop_(frame.timer);
    end_wait(thread->task = frame.waiter);
    return frame.task;
}

void accinst_c_resume(void *task) {
    if (task) enter(&accinst_thread, task, tasktimer_resume);
}

void accinst_c_wait(const char *tag) {
    struct thread *thread = &accinst_thread;
    if (thread->task && thread->top->tag == tag_value(tag) && !thread->top->waiter)
        make_wait(thread->top, thread->task);
}

void accinst_c_order(enum accinst_order order, uintptr_t key) {
    if (accinst_find_tools() != TOOLS_TASKS) return;
    accinst_append(&accinst_thread.pending, order);
    accinst_append(&accinst_thread.pending, key);
}

void accinst_c_launch(const char *tag) {
    if (accinst_tools != TOOLS_TASKS) return;
    struct thread *thread = &accinst_thread;
    struct site *site = find_site(tag_value(tag));
    struct task *launch = site ? new_task(thread, site, true) : NULL;
    thread->pending.count = 0;
    if (!launch) return;
    if (launch->handle) tasktimer_start(launch->handle, &host);
    if (thread->top && thread->top->tag == site->tag) thread->top->task = launch;
    else finish(thread, launch);
}
