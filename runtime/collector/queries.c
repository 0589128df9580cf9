/* Lets a program read its own figures, laid out as TAU does: by name, then thread, then metric. Times are in
 * microseconds. */
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>

#include "collector.h"

struct timer_data {
    unsigned timers, threads, metrics;
    char **timer_names, **metric_names;
    double *values;
};

struct counter_data {
    unsigned counters, threads;
    char **names;
    double *samples, *sums, *least, *most, *sums_of_squares;
};

struct metadata {
    unsigned count;
    char **names, **values;
};

/* The names that have records of one kind. `rows` has each one's place in `names`, plus one, by its record. */
struct census {
    unsigned count, threads, *rows;
    char **names;
};

static char *text_of(uint32_t name) { return strndup((const char *)(record_at(name) + 1), record_at(name)->link); }

/* The record after one, or the first. It needs `store_lock`. */
static struct record *after(const struct record *record) {
    size_t text = record && record->kind == KIND_NAME ? (record->link + sizeof *record - 1) / sizeof *record : 0;
    size_t next = record ? record_index(record) + 1 + text : sizeof *header / sizeof *record;
    return header && next < header->records ? record_at((uint32_t)next) : NULL;
}

static bool is_of(const struct record *record, enum kind kind) {
    return record->kind == kind && (kind != KIND_COUNTER || record->link == FROM_COUNTER);
}

/* Takes `store_lock`, which end_census() gives back. */
static struct census take_census(enum kind kind) {
    pthread_mutex_lock(&store_lock);
    size_t records = header ? header->records : 0;
    struct census census = {0, 0, calloc(records + 1, sizeof(unsigned)), calloc(records + 1, sizeof(char *))};
    for (struct record *it = after(NULL); it && census.rows && census.names; it = after(it)) {
        if (it->kind == KIND_NODE && it->thread >= census.threads) census.threads = it->thread + 1;
        if (!is_of(it, kind) || census.rows[GET(it->name)]) continue;
        census.names[census.count] = text_of(it->name);
        census.rows[GET(it->name)] = ++census.count;
    }
    return census;
}

static void end_census(struct census *census) {
    pthread_mutex_unlock(&store_lock);
    free(census->rows);
}

/* GCC 12 does not load an atomic as one when it is a subscript. */
static unsigned row_of(const struct census *census, const struct record *record) {
    return census->rows[GET(record->name)];
}

static size_t cell(const struct census *census, const struct record *record) {
    return (size_t)(row_of(census, record) - 1) * census->threads + record->thread;
}

static double microseconds(int64_t time, int64_t now) {
    return (double)(time <= RUNNING ? time + now : time) * 1e6 / header->ticks_per_second;
}

EXPORT void ps_tool_get_timer_data(struct timer_data *data) {
    static char *metrics[] = {"Calls", "Inclusive_TIME", "Exclusive_TIME"};
    struct census census = take_census(KIND_TALLY);
    double *values = calloc((size_t)census.count * census.threads + 1, 3 * sizeof *values);
    for (struct record *it = after(NULL); it && values && census.count; it = after(it)) {
        if ((it->kind != KIND_NODE && it->kind != KIND_TALLY) || !row_of(&census, it)) continue;
        double *own = &values[3 * cell(&census, it)];
        if (it->kind == KIND_NODE) own[0] += (double)it->calls, own[2] += microseconds(it->exclusive, ticks());
        if (it->kind == KIND_TALLY) own[1] += microseconds(it->inclusive, ticks());
    }
    end_census(&census);
    *data = (struct timer_data){values ? census.count : 0, census.threads, 3, census.names, metrics, values};
}

EXPORT void ps_tool_get_counter_data(struct counter_data *data) {
    struct census census = take_census(KIND_COUNTER);
    size_t cells = (size_t)census.count * census.threads;
    double *all = calloc(cells + 1, 5 * sizeof *all);
    *data = all ? (struct counter_data){census.count, census.threads,  census.names,    all,
                                        all + cells,  all + 2 * cells, all + 3 * cells, all + 4 * cells}
                : (struct counter_data){.names = census.names};
    for (struct record *it = after(NULL); it && data->counters; it = after(it)) {
        if (!is_of(it, KIND_COUNTER)) continue;
        size_t at = cell(&census, it);
        data->samples[at] = (double)it->counter.count;
        data->sums[at] = it->counter.sum;
        data->least[at] = it->counter.least;
        data->most[at] = it->counter.most;
        data->sums_of_squares[at] = it->counter.sum_of_squares;
    }
    end_census(&census);
}

EXPORT void ps_tool_get_metadata(struct metadata *data) {
    struct census census = take_census(KIND_METADATA);
    char **values = calloc(census.count + 1, sizeof *values);
    for (struct record *it = after(NULL); it && values && census.count; it = after(it)) {
        if (it->kind != KIND_METADATA) continue;
        free(values[row_of(&census, it) - 1]);
        values[row_of(&census, it) - 1] = it->amount ? text_of((uint32_t)it->amount) : strdup("");
    }
    end_census(&census);
    *data = (struct metadata){values ? census.count : 0, census.names, values};
}

static void free_texts(char **texts) {
    for (char **text = texts; text && *text; text++) free(*text);
    free(texts);
}

EXPORT void ps_tool_free_timer_data(struct timer_data *data) {
    if (data) free_texts(data->timer_names), free(data->values), *data = (struct timer_data){0};
}

EXPORT void ps_tool_free_counter_data(struct counter_data *data) {
    if (data) free_texts(data->names), free(data->samples), *data = (struct counter_data){0};
}

EXPORT void ps_tool_free_metadata(struct metadata *data) {
    if (data) free_texts(data->names), free_texts(data->values), *data = (struct metadata){0};
}
