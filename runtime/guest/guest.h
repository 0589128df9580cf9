/* What lets the probes, the stubs and the collector work inside a program without changing what it does. They take no
 * memory from its heap, add no cancellation point, and leave errno and dlerror() alone. */
#ifndef ACCINST_GUEST_H
#define ACCINST_GUEST_H

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

#define LIKELY(condition) __builtin_expect(!!(condition), 1)

struct caller_state {
    int error, cancellation;
};

static inline struct caller_state save_caller_state(void) {
    struct caller_state state = {errno, 0};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state.cancellation);
    return state;
}

static inline void restore_caller_state(const struct caller_state *state) {
    pthread_setcancelstate(state->cancellation, NULL);
    errno = state->error;
}

/* Put this first in a block that makes system calls. To the block's end, the thread cannot be cancelled, and errno
 * then gets its old value back. */
#define AS_GUEST \
    const struct caller_state caller_state __attribute__((cleanup(restore_caller_state), unused)) = save_caller_state()

/* symbols.c. These stand in for dlsym, which clears a pending dlerror() and takes heap memory when it fails. Unlike it,
 * they also see libraries that were opened privately. Each returns null if there is no such symbol. */
void *accinst_find_symbol(const char *name);
/* Looks only in the program or library that holds `address`. */
void *accinst_find_symbol_in(const char *name, const void *address);
/* Looks only in the libraries that were loaded after the one that holds `address`. */
void *accinst_find_symbol_after(const char *name, const void *address);
/* If so, it is in the global scope and is never unloaded. The answer is no for a library that only others need. */
bool accinst_surely_was_loaded_at_start(const void *address);

struct addresses {
    uintptr_t start, size;
};
/* The loaded segment that holds an address, or else that address alone. */
struct addresses accinst_segment_of(const void *address);

#pragma GCC visibility pop

#endif
