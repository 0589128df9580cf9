/* A PerfStubs and TaskStubs tool that aborts on what TAU or APEX would get wrong: timers that overlap, stop on
 * another thread or stay open on a worker, and tasks that skip a step of their life or reuse an id.
 * It writes "name <- parent, parent" for each task to the file that STRICT_LOG names.
 * Compiled with TIMERS_ONLY, it knows no tasks, as TAU does not. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEEPEST = 4096, MOST_TASKS = 1 << 16 };

static _Thread_local const char *stack[DEEPEST];
static _Thread_local int depth, is_registered;
static _Atomic int open_timers;
static FILE *log_file;

static void require(int condition, const char *what, const char *name) {
    if (condition) return;
    fprintf(stderr, "strict tool: %s: %s\n", what, name);
    _exit(99);
}

void ps_tool_initialize(void) {
    is_registered = 1;
    log_file = fopen(getenv("STRICT_LOG"), "w");
}

void ps_tool_register_thread(void) { is_registered = 1; }

void *ps_tool_timer_create(const char *name) {
    fprintf(log_file, "timer %s\n", name);
    return strdup(name);
}

void ps_tool_timer_start(void *name) {
    require(is_registered && depth < DEEPEST, "a start on an unregistered thread", name);
    stack[depth++] = name;
    open_timers++;
}

void ps_tool_timer_stop(void *name) {
    require(depth > 0 && strcmp(stack[--depth], name) == 0, "a stop out of order", name);
    open_timers--;
}

static __attribute__((destructor)) void check_at_exit(void) {
    require(open_timers == depth, "timers are open on another thread", "");
}

#ifndef TIMERS_ONLY
enum state { CREATED, RUNNING, YIELDED, STOPPED, DESTROYED };

static struct task {
    uint64_t id;
    char *name;
    enum state state;
} tasks[MOST_TASKS];
static int task_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local struct task *running;

static struct task *find(uint64_t id) {
    for (int at = 0; at < task_count; at++)
        if (tasks[at].id == id) return &tasks[at];
    return NULL;
}

static void move(struct task *task, enum state from, enum state to) {
    require(task->state == from, "a task skipped a step", task->name);
    task->state = to;
    if (strstr(task->name, "(launch)") || to == DESTROYED) return;
    require(running == (to == RUNNING ? NULL : task), "two tasks run on one thread", task->name);
    running = to == RUNNING ? task : NULL;
}

void tasktimer_initialize_impl(void) {}

void *tasktimer_create_impl(void *function, const char *name, uint64_t id, const uint64_t *parents, uint64_t count) {
    (void)function;
    pthread_mutex_lock(&lock);
    require(id != 0 && !find(id) && task_count < MOST_TASKS, "an id is reused", name);
    flockfile(log_file);
    fprintf(log_file, "task %s <-", name);
    for (uint64_t at = 0; at < count; at++) {
        require(find(parents[at]) != NULL, "a parent is unknown", name);
        fprintf(log_file, " %s", strrchr(find(parents[at])->name, '{'));
    }
    fprintf(log_file, "\n");
    funlockfile(log_file);
    struct task *task = &tasks[task_count++];
    *task = (struct task){id, strdup(name), CREATED};
    pthread_mutex_unlock(&lock);
    return task;
}

void tasktimer_start_impl(void *task, void *space) { (void)space, move(task, CREATED, RUNNING); }
void tasktimer_yield_impl(void *task) { move(task, RUNNING, YIELDED); }
void tasktimer_resume_impl(void *task, void *space) { (void)space, move(task, YIELDED, RUNNING); }
void tasktimer_stop_impl(void *task) { move(task, RUNNING, STOPPED); }
void tasktimer_destroy_impl(void *task) { move(task, STOPPED, DESTROYED); }
#endif
