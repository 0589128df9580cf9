/* The regions, by name. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "../record.h"
#include "collector.h"

enum { NAME_BUCKETS = 4096 };

static struct region *regions[NAME_BUCKETS];

static void classify(struct region *region) {
    struct region_record record = record_of_timer(region->name);
    region->is_launch = record.is_launch;
    region->is_parallel = record.is_parallel;
    region->is_task = record.is_task;
    region->is_target = record.is_target;
    region->is_openacc = record.is_openacc;
    region->is_do_concurrent = record.is_do_concurrent;
    region->is_call_site = has_prefix(region->name, "MPI_") && strstr(region->name, CALL_SITE_MARK);
    region->tuning = record.place ? find_tuning(record.place) : NULL;
}

struct region *find_region(const char *name) {
    size_t length = 0, hash = 0;
    while (name[length]) hash = hash * 33 + (unsigned char)name[length++];
    pthread_mutex_lock(&store_lock);
    struct region **bucket = &regions[hash % NAME_BUCKETS], *region = *bucket;
    while (region && strcmp(region->name, name) != 0) region = region->next;
    if (!region && (region = allocate(NULL, sizeof *region + length + 1))) {
        *region = (struct region){.hash = (size_t)(hash * 0x9e3779b97f4a7c15u >> 32) * sizeof(struct edge)};
        memcpy(region->name, name, length + 1);
        classify(region);
        region->next = *bucket;
        *bucket = region;
    }
    if (!region) report_loss(ENOMEM);
    pthread_mutex_unlock(&store_lock);
    return region;
}

struct region *region_named(struct thread *thread, const char *name) {
    struct region **cached = cached_region(thread, name);
    if (!*cached || strcmp((*cached)->name, name) != 0) *cached = find_region(name);
    return *cached;
}

/* A function that is not exported is named by its offset, which addr2line takes. */
struct region *region_of_function(struct thread *thread, const void *function) {
    struct region **cached = cached_region(thread, function);
    if (*cached && function && (*cached)->address == function) return *cached;
    char name[200] = "unnamed task";
    Dl_info found;
    if (function && dladdr(function, &found)) {
        size_t offset = (size_t)((const char *)function - (const char *)found.dli_fbase);
        if (found.dli_sname) snprintf(name, sizeof name, "%s", found.dli_sname);
        else snprintf(name, sizeof name, "task at %s+%#zx", basename(found.dli_fname), offset);
    }
    if ((*cached = find_region(name))) (*cached)->address = function;
    return *cached;
}

void note_text(const char *name, uint64_t digest) {
    struct region *region = find_region(name);
    if (!region) return;
    pthread_mutex_lock(&store_lock);
    region->digest = region->digest && region->digest != digest ? SEVERAL_TEXTS : digest;
    if (region->record) record_at(region->record)->amount = (int64_t)region->digest;
    pthread_mutex_unlock(&store_lock);
}

/* In whole words, which is how another thread may be reading them. */
static void write_text(_Atomic uint64_t *words, const char *text, size_t length) {
    for (size_t done = 0; done < length; done += sizeof *words) {
        uint64_t word = 0;
        memcpy(&word, text + done, length - done < sizeof word ? length - done : sizeof word);
        PUT(words[done / sizeof word], word);
    }
}

uint32_t name_record(struct region *region) {
    size_t length = strlen(region->name);
    struct record *record = region->record ? NULL : take_records(1 + (length + sizeof *record - 1) / sizeof *record);
    if (record) {
        /* The length goes first, so that a reader never takes text for records. */
        record->link = (uint32_t)length;
        atomic_thread_fence(memory_order_release);
        write_text((_Atomic uint64_t *)(record + 1), region->name, length);
        record->amount = (int64_t)region->digest;
        record->kind = KIND_NAME;
        region->record = record_index(record);
    }
    return region->record;
}

void forget_name_records(void) {
    for (size_t bucket = 0; bucket < NAME_BUCKETS; bucket++)
        for (struct region *region = regions[bucket]; region; region = region->next) region->record = 0;
}
