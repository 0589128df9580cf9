/* What a program tells besides times: counters, parameters, marks, metadata and the arguments of tasks. */
#define _GNU_SOURCE
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "teams.h"
#include "trace.h"

void sample(struct region *name, enum source source, double value) {
    struct thread *thread = name ? this_thread() : NULL;
    if (!thread || !is_measuring() || !isfinite(value)) return;
    struct record *record = record_for(thread, name, KIND_COUNTER, source);
    if (!record->counter.count || value < record->counter.least) PUT(record->counter.least, value);
    if (!record->counter.count || value > record->counter.most) PUT(record->counter.most, value);
    ADD(record->counter.sum, value);
    ADD(record->counter.sum_of_squares, value * value);
    ADD(record->counter.count, 1);
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (is_tracing && source != FROM_ARGUMENT)
        trace(thread, source == FROM_MARK ? EVENT_MARK : EVENT_SAMPLE, name, ticks(), &bits, source != FROM_MARK);
}

static struct region *named(const char *name) {
    return name && this_thread() ? region_named(current_thread, name) : NULL;
}

EXPORT void *ps_tool_create_counter(const char *name) { return name ? find_region(name) : NULL; }
EXPORT void ps_tool_sample_counter(void *counter, double value) { sample(counter, FROM_COUNTER, value); }
EXPORT void ps_tool_set_parameter(const char *name, int64_t value) {
    sample(named(name), FROM_PARAMETER, (double)value);
}
EXPORT void tasktimer_sample_value_impl(const char *name, double value) { sample(named(name), FROM_COUNTER, value); }

EXPORT void tasktimer_mark_impl(const char *label) {
    if (label && strcmp(label, LOST_EDGES_MARK) == 0) set_flag(FLAG_SPAN_IS_SHORT);
    else sample(named(label), FROM_MARK, 1);
}

static uint32_t recorded(struct region *region) {
    pthread_mutex_lock(&store_lock);
    uint32_t record = name_record(region);
    pthread_mutex_unlock(&store_lock);
    return record;
}

EXPORT void ps_tool_set_metadata(const char *key, const char *value) {
    struct region *name = named(key), *text = name && value ? find_region(value) : NULL;
    if (text) record_for(current_thread, name, KIND_METADATA, 0)->amount = recorded(text);
}

struct argument {
    enum { SIGNED, UNSIGNED, REAL, STRING } type;
    union {
        int64_t integer;
        uint64_t bits;
        double real;
        const char *text;
    };
    const char *name;
};

/* Programs that were written for APEX, which ignores the name, leave that pointer unset. So the kernel reads it. */
static struct region *name_of_argument(struct thread *thread, const char *name, uint64_t index) {
    struct region **cached = cached_region(thread, name);
    if (name && *cached && (*cached)->address == name && strcmp((*cached)->name, name) == 0) return *cached;
    char text[64] = "";
    size_t on_page = 4096 - (uintptr_t)name % 4096, first = on_page < sizeof text ? on_page : sizeof text;
    struct iovec from[] = {{(void *)name, first}, {(void *)((uintptr_t)name + first), sizeof text - first}};
    ssize_t read = name ? process_vm_readv(getpid(), &(struct iovec){text, sizeof text}, 1, from, 2, 0) : 0, length = 0;
    while (length < read && isprint((unsigned char)text[length])) length++;
    if (length == 0 || length >= read || text[length]) {
        snprintf(text, sizeof text, "argument %u", (unsigned)index + 1);
        return find_region(text);
    }
    if ((*cached = find_region(text))) (*cached)->address = name;
    return *cached;
}

static void trace_argument(uint64_t task, struct region *name, const struct argument *argument) {
    uint64_t words[MOST_EVENT_WORDS] = {task, argument->type, argument->bits};
    const int room = sizeof words - 2 * sizeof *words;
    int length =
        argument->type == STRING ? snprintf((char *)&words[2], room, "%s", argument->text ? argument->text : "") : 0;
    if (length >= room) memcpy((char *)&words[2] + room - 4, "...", 4), length = room - 1;
    if (name->record || recorded(name))
        trace(current_thread, EVENT_ARGUMENT, name, ticks(), words, 3 + (size_t)length / 8);
}

EXPORT void tasktimer_schedule_impl(struct task_identity *task, const struct argument *arguments, uint64_t count) {
    AS_GUEST;
    for (uint64_t at = 0; task && arguments && at < count && this_thread(); at++) {
        const struct argument *it = &arguments[at];
        struct region *name = name_of_argument(current_thread, it->name, at);
        if (!name) continue;
        if (is_tracing) trace_argument(task->id, name, it);
        if (it->type > REAL) continue;
        char label[200];
        snprintf(label, sizeof label, "%.120s: %.64s", task->region->name, name->name);
        double value = it->type == SIGNED ? (double)it->integer : it->type == UNSIGNED ? (double)it->bits : it->real;
        sample(find_region(label), FROM_ARGUMENT, value);
    }
}
