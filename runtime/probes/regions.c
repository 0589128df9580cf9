/* Each thread's stack of running timers. */
#include "probes.h"

_Thread_local struct thread accinst_thread;
struct shortcut accinst_shortcuts[1 << SITE_BUCKET_BITS];
static pthread_key_t thread_key;
static bool has_thread_key;

static size_t stack_size(const struct thread *thread) {
    return thread->base ? (size_t)(thread->last + 1 - thread->base) * sizeof *thread->base : 0;
}

/* libgomp starts new threads for every nested team, so a thread must leave nothing behind. */
static void free_thread(void *pointer) {
    struct thread *thread = pointer;
    accinst_free_dependences(thread, thread->dependences);
    accinst_free_dependences(thread, thread->queues);
    pass_on_forgotten(thread, 1);
    accinst_free_ids(thread, &thread->pending);
    accinst_free_ids(thread, &thread->parents);
    accinst_free_ids(thread, &thread->forgotten);
    release(NULL, thread->base, stack_size(thread));
    accinst_empty_pool(&thread->pool);
    *thread = (struct thread){0};
}

static void make_thread_key(void) { has_thread_key = pthread_key_create(&thread_key, free_thread) == 0; }

/* After dlclose, a thread that ends must not call into a library that is gone. */
static __attribute__((destructor)) void forget_thread_key(void) {
    if (has_thread_key) pthread_key_delete(thread_key);
    has_thread_key = false;
}

bool accinst_grow_stack(struct thread *thread) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    AS_GUEST;
    size_t depth = thread->base ? (size_t)(thread->top - thread->base) : 0;
    size_t capacity = 2 * depth + 32, old_size = stack_size(thread), size = capacity * sizeof *thread->base;
    struct frame *base = accinst_enlarge(NULL, thread->base, old_size, size);
    if (!base) {
        accinst_report_loss(ENOMEM);
        return false;
    }
    memset((char *)base + old_size, 0, size - old_size);
    thread->base = base;
    thread->top = base + depth;
    thread->last = base + capacity - 1;
    pthread_once(&once, make_thread_key);
    if (has_thread_key) pthread_setspecific(thread_key, thread);
    return true;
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
    struct frame *frame = site->is_count_only ? NULL : push_frame(&accinst_thread, tag);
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
