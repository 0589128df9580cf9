/* The application side of PerfStubs and TaskStubs, as lists that the stubs expand. */
#ifndef ACCINST_ABI_H
#define ACCINST_ABI_H

#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

/* The PerfStubs functions that return nothing. `ps_x_` calls the tool's `ps_tool_x`. */
#define PERFSTUBS_PROCEDURES(X)                                                 \
    X(finalize, (void), ())                                                     \
    X(pause_measurement, (void), ())                                            \
    X(resume_measurement, (void), ())                                           \
    X(dump_data, (void), ())                                                    \
    X(stop_string, (const char *name), (name))                                  \
    X(stop_current, (void), ())                                                 \
    X(set_parameter, (const char *name, int64_t value), (name, value))          \
    X(dynamic_phase_start, (const char *prefix, int index), (prefix, index))    \
    X(dynamic_phase_stop, (const char *prefix, int index), (prefix, index))     \
    X(get_timer_data, (void *data), (data))                                     \
    X(get_counter_data, (void *data), (data))                                   \
    X(get_metadata, (void *data), (data))                                       \
    X(free_timer_data, (void *data), (data))                                    \
    X(free_counter_data, (void *data), (data))                                  \
    X(free_metadata, (void *data), (data))

enum { PERFSTUBS_NOT_TRIED, PERFSTUBS_TOOL_FOUND, PERFSTUBS_NO_TOOL };

extern EXPORT int perfstubs_initialized;
EXPORT void ps_initialize_(void);
EXPORT void ps_register_thread_(void);
EXPORT void *ps_timer_create_(const char *name);
EXPORT void ps_timer_start_(void *timer);
EXPORT void ps_timer_stop_(void *timer);

struct execution_space {
    enum { SPACE_CPU, SPACE_GPU, SPACE_OTHER } type;
    uint64_t device;
    uint64_t instance;
};

/* The TaskStubs functions that return nothing. `tasktimer_x` calls the tool's `tasktimer_x_impl`. */
#define TASKSTUBS_PROCEDURES(X)                                                                          \
    X(finalize, (void), ())                                                                              \
    X(schedule, (void *task, void *arguments, uint64_t count), (task, arguments, count))                 \
    X(start, (void *task, struct execution_space *space), (task, space))                                 \
    X(yield, (void *task), (task))                                                                       \
    X(resume, (void *task, struct execution_space *space), (task, space))                                \
    X(stop, (void *task), (task))                                                                        \
    X(destroy, (void *task), (task))                                                                     \
    X(add_parents, (void *task, const uint64_t *ids, uint64_t count), (task, ids, count))                \
    X(add_children, (void *task, const uint64_t *ids, uint64_t count), (task, ids, count))               \
    X(data_transfer_start,                                                                               \
      (uint64_t id, struct execution_space *from_space, const char *from_name, const void *from,         \
       struct execution_space *to_space, const char *to_name, const void *to),                           \
      (id, from_space, from_name, from, to_space, to_name, to))                                          \
    X(data_transfer_stop, (uint64_t id), (id))                                                           \
    X(command_start, (const char *name), (name))                                                         \
    X(command_stop, (void), ())                                                                          \
    X(sample_value, (const char *name, double value), (name, value))                                     \
    X(mark, (const char *label), (label))

#define DECLARE(name, parameters, arguments) EXPORT void tasktimer_##name parameters;
TASKSTUBS_PROCEDURES(DECLARE)
#undef DECLARE
EXPORT void tasktimer_initialize(void);
EXPORT void *tasktimer_create(void *function, const char *name, uint64_t id, const uint64_t *parents, uint64_t count);

/* Through TaskStubs, a task takes five calls or more, each with a clock read, and a tool cannot know when to forget it.
 * So the collector also exports these, under the name `COLLECTOR_CALLS`, and the probes use them when it is the tool.
 * A task's handle is the same as in TaskStubs. Programs keep the probes that they were linked with, so a change here
 * needs a new name. */
#define COLLECTOR_CALLS "accinst_collector_calls_1"
struct collector_calls {
    /* Says which text of its file a timer was compiled from. Call it before the timer is used. */
    void (*note_text)(const char *name, uint64_t digest);
    /* What `create` takes for the name of a task. It is null when memory is short. */
    void *(*look_up)(const char *name);
    /* Later tasks may name `id` as a parent until it has been passed to `forget` as many times as `mentions`. */
    void *(*create)(void *name, uint64_t id, const uint64_t *parents, size_t parent_count, size_t mentions);
    void (*forget)(const uint64_t *ids, size_t count);
    /* Yields one task, which may be null, and starts the other. */
    void (*start)(void *task, void *yielding);
    /* Stops and destroys one task, and resumes the other, which may be null. */
    void (*finish)(void *task, void *resuming);
};

/* The collector exports one of these too. It adds a call of a loop to the timer that has just started. `bytes` are
 * those of all the loop's data, of which `both_ways` are read and written, and the flags are those of accinst.h. */
#define COLLECTOR_WORK "accinst_collector_work_1"
typedef void note_work(void *timer, int64_t bytes, int64_t both_ways, int64_t operations, int64_t flags);

/* Names the run's folder. One byte in the file `loss` there is the errno for which a process lost calls. */
#define FOLDER_VARIABLE "ACCVIEW_PROFILE"

/* The probes put these between the directive and the place in a timer's name. The reader knows them too. */
#define COUNT_ONLY_MARK " (count only)"
#define LAUNCH_MARK " (launch)"
/* The probes set this bit in the id of a task that no other can depend on. */
#define INDEPENDENT_TASK ((uint64_t)1 << 47)
/* The probes pass this to `tasktimer_mark` when they drop edges of the task graph. */
#define LOST_EDGES_MARK "accinst: dependences were forgotten"

#endif
