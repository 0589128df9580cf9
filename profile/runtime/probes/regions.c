/* Each thread's stack of running timers. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "probes.h"

_Thread_local struct thread accinst_thread;
struct shortcut accinst_shortcuts[1 << SITE_BUCKET_BITS];
static pthread_key_t thread_key;
static bool has_thread_key;

/* libgomp starts new threads for every nested team, so a thread must leave nothing behind. */
static void free_thread(void *pointer) {
    struct thread *thread = pointer;
    accinst_free_dependences(thread->dependences);
    accinst_free_dependences(thread->queues);
    free(thread->base);
    free(thread->spare_task);
    free(thread->pending.items);
    free(thread->parents.items);
    *thread = (struct thread){0};
}

static void make_thread_key(void) { has_thread_key = pthread_key_create(&thread_key, free_thread) == 0; }

/* After dlclose, a thread that ends must not call into a library that is gone. */
static __attribute__((destructor)) void forget_thread_key(void) {
    if (has_thread_key) pthread_key_delete(thread_key);
    has_thread_key = false;
}

static bool grow(struct thread *thread) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    size_t depth = thread->base ? (size_t)(thread->top - thread->base) : 0;
    size_t capacity = 2 * depth + 32;
    struct frame *base = realloc(thread->base, capacity * sizeof *base);
    if (base) {
        size_t kept = thread->base ? depth + 1 : 0;
        memset(base + kept, 0, (capacity - kept) * sizeof *base);
        thread->base = base;
        thread->top = base + depth;
        thread->last = base + capacity - 1;
        pthread_once(&once, make_thread_key);
        if (has_thread_key) pthread_setspecific(thread_key, thread);
    }
    errno = saved_errno;
    return base != NULL;
}

struct frame *accinst_push(struct thread *thread, uint64_t tag) {
    if (thread->top == thread->last && !grow(thread)) return NULL;
    *++thread->top = (struct frame){.tag = tag};
    return thread->top;
}

void accinst_start_slowly(uint64_t tag, const char *name, size_t length) {
    struct site *site = find_site(tag);
    if (!site && !(site = accinst_add_site(tag, name, length))) return;
    void *timer = accinst_site_timer(site);
    struct shortcut *shortcut = &accinst_shortcuts[bucket_of(tag)];
    void *none = NULL;
    if (timer && !site->is_count_only && !shortcut->timer &&
        atomic_compare_exchange_strong(&shortcut->timer, &none, timer))
        shortcut->tag = tag;
    struct frame *frame = site->is_count_only ? NULL : accinst_push(&accinst_thread, tag);
    ps_timer_start_(timer);
    if (frame) frame->timer = timer;
    else ps_timer_stop_(timer);
}

void accinst_stop_slowly(uint64_t tag) {
    struct thread *thread = &accinst_thread;
    struct frame *frame = thread->top;
    if (frame && frame->tag != tag) {
        const struct site *site = find_site(tag);
        if (!site || site->is_count_only) return;
    }
    while (frame != thread->base && frame->tag != tag) frame--;
    if (frame == thread->base) return;
    while (thread->top >= frame) accinst_pop(thread);
}

void accinst_c_start(const char *tag, const char *name) { start_region(tag, name, SIZE_MAX); }

void accinst_c_stop(const char *tag) { stop_region(tag); }
