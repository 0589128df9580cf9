/* The record of a region, read from its timer's name. Nothing else in the runtime looks into a name. */
#ifndef ACCINST_RECORD_H
#define ACCINST_RECORD_H

#include <stdbool.h>
#include <string.h>

#include "abi.h"

/* All but `label_length` stay zero for a name without a place. The pointers lead into the name. */
struct region_record {
    /* Of all that comes before the place and the blank in front of it. */
    size_t label_length;
    /* The `[{file} {line}]` that ends the name. */
    const char *place, *file;
    size_t file_length;
    uint32_t line;
    bool is_launch, is_parallel, is_task, is_target, is_openacc, is_do_concurrent;
};

static inline bool has_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* A name is `function: directive [{file} {line}]`. */
static inline struct region_record record_of_timer(const char *name) {
    const char *directive = name, *end = strstr(name, " [{");
    if (!end) return (struct region_record){.label_length = strlen(name)};
    struct region_record record = {.label_length = (size_t)(end - name), .place = end + 1};
    for (const char *at = name; at < end; at++)
        if (has_prefix(at, ": ")) directive = at + 2;
    const char *parallel = strstr(directive, " parallel"), *file = end + 3, *line = strrchr(end, '{');
    record.is_launch = strstr(directive, LAUNCH_MARK " [{") != NULL;
    record.is_parallel = has_prefix(directive, "omp ") && parallel && parallel < end;
    record.is_task = has_prefix(directive, "omp task ");
    record.is_target = has_prefix(directive, "omp target ");
    record.is_openacc = has_prefix(directive, "acc ");
    record.is_do_concurrent = has_prefix(directive, "do concurrent ");
    if (line - file < 2) return record;
    record.file = file;
    record.file_length = (size_t)(line - file) - 2;
    while (*++line >= '0' && *line <= '9') record.line = record.line * 10 + (uint32_t)(*line - '0');
    return record;
}

#endif
