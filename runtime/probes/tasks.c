/* The life of a task, in TaskStubs calls. At most one task runs on a thread: the one below it yields.
 * A tool that knows only PerfStubs gets an ordinary timer around the task's body. */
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

enum { FORGOTTEN_IN_BATCH = 16 };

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

/* Returns the tool's handle. */
static void *tell_of_creation(struct thread *thread, const struct task *task, size_t mentions) {
    struct site *site = task->site;
    const uint64_t *parents = items_of(&thread->parents);
    if (!accinst_collector || task->is_launch) {
        AS_GUEST;
        const char *name = task->is_launch ? site->launch_name : site->name;
        return tasktimer_create(NULL, name, task->id, parents, thread->parents.count);
    }
    if (!site->collector_name) site->collector_name = accinst_collector->look_up(site->name);
    return accinst_collector->create(site->collector_name, task->id, parents, thread->parents.count, mentions);
}

static struct task *new_task(struct thread *thread, struct site *site, bool is_launch) {
    /* The stack is what makes a thread give its lists and tables back when it ends. */
    bool has_stack = LIKELY(thread->base) || accinst_grow_stack(thread);
    struct task *task = has_stack ? allocate(&thread->pool, sizeof *task) : NULL;
    if (!task) {
        accinst_report_loss(ENOMEM);
        return NULL;
    }
    *task = (struct task){.site = site, .is_launch = is_launch};
    if (accinst_tools != TOOLS_TASKS) return task;
    struct task *creator = thread->task;
    struct dependences **siblings = creator ? &creator->children : &thread->dependences;
    task->id = new_id(thread) | (thread->pending.count ? 0 : INDEPENDENT_TASK);
    thread->parents.count = 0;
    if (creator) append(thread, &thread->parents, creator->id);
    size_t mentions = thread->pending.count ? accinst_resolve(thread, siblings, task->id) : 0;
    task->handle = tell_of_creation(thread, task, mentions);
    pass_on_forgotten(thread, FORGOTTEN_IN_BATCH);
    return task;
}

/* These two take a tool's handle, or null. */
static void yield(void *handle) {
    if (handle) tasktimer_yield(handle);
}

static void resume(void *handle) {
    if (handle) tasktimer_resume(handle, &host);
}

/* `resuming` is the handle of the task that goes on in its place, or null. */
static void finish(struct thread *thread, struct task *task, void *resuming) {
    if (task->handle && accinst_collector) {
        accinst_collector->finish(task->handle, resuming);
    } else {
        if (task->handle) tasktimer_stop(task->handle), tasktimer_destroy(task->handle);
        resume(resuming);
    }
    if (task->children) {
        accinst_free_dependences(thread, task->children);
        pass_on_forgotten(thread, FORGOTTEN_IN_BATCH);
    }
    release(pool_of(thread), task, sizeof *task);
}

/* Returns the task's handle if it must now yield. */
static void *make_wait(struct frame *frame, struct task *task) {
    frame->waiter = task;
    return task && task->waits++ == 0 ? task->handle : NULL;
}

/* Returns the task's handle if it must now resume. */
static void *end_wait(struct task *task) { return task && --task->waits == 0 ? task->handle : NULL; }

__attribute__((flatten)) void accinst_pop(struct thread *thread) {
    struct frame frame = take_top(thread);
    if (frame.task && !frame.task->is_launch) thread->task = frame.waiter;
    void *resuming = end_wait(frame.waiter);
    if (frame.task) finish(thread, frame.task, resuming);
    else resume(resuming);
    if (frame.timer) ps_timer_stop_(frame.timer);
}

/* Puts a task on this thread, for the first time or again. */
static bool enter(struct thread *thread, struct task *task, bool is_first) {
    struct frame *frame = push_frame(thread, task->site->tag);
    if (!frame) return false;
    void *yielding = make_wait(frame, thread->task);
    thread->task = frame->task = task;
    if (task->handle && is_first && accinst_collector) {
        accinst_collector->start(task->handle, yielding);
        return true;
    }
    yield(yielding);
    if (!task->handle) ps_timer_start_(frame->timer = accinst_site_timer(task->site));
    else if (is_first) tasktimer_start(task->handle, &host);
    else resume(task->handle);
    return true;
}

__attribute__((flatten)) void *accinst_create_task(const char *tag, const char *name, size_t length) {
    if (is_off()) return NULL;
    struct thread *thread = &accinst_thread;
    struct site *site = find_site(tag_value(tag));
    if (!site) site = accinst_add_site(tag_value(tag), name, length);
    struct task *task = site ? new_task(thread, site, false) : NULL;
    thread->pending.count = 0;
    return task;
}

void *accinst_c_create(const char *tag, const char *name) { return accinst_create_task(tag, name, SIZE_MAX); }

__attribute__((flatten)) const char *accinst_c_run(void *pointer) {
    struct task *task = pointer;
    struct thread *thread = &accinst_thread;
    if (!task || !enter(thread, task, true)) return NULL;
    if (!task->site->is_count_only) return (const char *)&task->site->tag;
    accinst_pop(thread);
    return NULL;
}

void *accinst_c_pause(void) {
    struct thread *thread = &accinst_thread;
    if (accinst_has_libgomp || !thread->task || thread->top->task != thread->task) return NULL;
    struct frame frame = take_top(thread);
    yield(frame.task->handle);
    ps_timer_stop_(frame.timer);
    thread->task = frame.waiter;
    resume(end_wait(frame.waiter));
    return frame.task;
}

void accinst_c_resume(void *task) {
    if (task) enter(&accinst_thread, task, false);
}

void accinst_c_wait(const char *tag) {
    struct thread *thread = &accinst_thread;
    if (thread->task && thread->top->tag == tag_value(tag) && !thread->top->waiter)
        yield(make_wait(thread->top, thread->task));
}

void accinst_c_order(enum accinst_order order, uintptr_t key) {
    if (accinst_tools != TOOLS_TASKS && accinst_find_tools() != TOOLS_TASKS) return;
    struct thread *thread = &accinst_thread;
    append(thread, &thread->pending, order);
    append(thread, &thread->pending, key);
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
    else finish(thread, launch, NULL);
}
