/* The calls that GCC makes of OpenMP's `target` directives. */
#include "openmp.h"

enum { NOWAIT = 1, IS_EXIT = 2, HOST_FALLBACK = -2 };

EXPORT void GOMP_target_ext(int, void (*)(void *), size_t, void **, size_t *, unsigned short *, unsigned,
                            void **, void **);

#define READ_DIRECTIVE(queue)                                                \
    struct clause clauses[count + 1];                                        \
    struct directive directive = {NULL, queue, true, false, count, clauses}; \
    read_clauses(&directive, addresses, sizes, kinds)

/* In a directive, GCC writes -1 for the default device. */
static bool uses_device(int device) {
    FIND_NEXT(int, omp_get_default_device, void);
    return !self.launch && (device == -1 ? real() : device) == SIMULATED_DEVICE;
}

/* A task that is deferred is done at once, after those that it depends on. All tasks with dependences count
 * as ordered, since they may be so through tasks that we do not see. */
static int queue_for(unsigned flags, void **depend) {
    FIND_NEXT(void, GOMP_taskwait_depend, void **);
    bool has_dependences = depend || self.names.has_dependences;
    self.names.has_dependences = false;
    if (depend) {
        /* Waiting may run other tasks on this thread, which have names of their own. */
        struct names names = self.names;
        self.names = (struct names){0};
        real(depend);
        release(NULL, self.names.all, self.names.capacity * sizeof *names.all);
        self.names = names;
    }
    if (flags & NOWAIT) return has_dependences ? DEPENDENT_TASKS : INDEPENDENT_TASKS;
    if (has_dependences) wait_for(DEPENDENT_TASKS, SYNCHRONOUS);
    return SYNCHRONOUS;
}

struct call {
    void (*function)(void *);
    size_t count;
    void **addresses;
    size_t *sizes;
    unsigned short *kinds;
    void **limits;
};

/* libgomp copies the firstprivate values, and gives the kernel a team of its own. */
static void call_kernel(void *pointer) {
    FIND_REAL(GOMP_target_ext);
    const struct call *call = pointer;
    void *addresses[call->count + 1];
    for (size_t index = 0; index < call->count; index++) addresses[index] = call->addresses[index];
    real(HOST_FALLBACK, call->function, call->count, addresses, call->sizes, call->kinds, 0, NULL,
         call->limits);
}

EXPORT void GOMP_target_ext(int device, void (*function)(void *), size_t count, void **addresses,
                            size_t *sizes, unsigned short *kinds, unsigned flags, void **depend,
                            void **limits) {
    struct call call = {function, count, addresses, sizes, kinds, limits};
    if (self.launch) return call_kernel(&call);
    READ_DIRECTIVE(queue_for(flags, depend));
    directive.site = reach(CALLER, LAUNCH, NULL);
    if (uses_device(device)) return launch(&directive, call_kernel, &call);
    self.names.count = 0;
    call_kernel(&call);
}

EXPORT void GOMP_target_data_ext(int device, size_t count, void **addresses, size_t *sizes,
                                 unsigned short *kinds) {
    READ_DIRECTIVE(SYNCHRONOUS);
    directive.site = reach(CALLER, DATA, NULL);
    if (!uses_device(device)) directive.count = 0;
    begin_region(&directive);
    self.names.count = 0;
}

EXPORT void GOMP_target_end_data(void) { end_region(); }

EXPORT void GOMP_target_update_ext(int device, size_t count, void **addresses, size_t *sizes,
                                   unsigned short *kinds, unsigned flags, void **depend) {
    READ_DIRECTIVE(queue_for(flags, depend));
    directive.site = reach(CALLER, UPDATE, NULL);
    if (uses_device(device)) update_data(&directive);
    self.names.count = 0;
}

EXPORT void GOMP_target_enter_exit_data(int device, size_t count, void **addresses, size_t *sizes,
                                        unsigned short *kinds, unsigned flags, void **depend) {
    if (self.launch) return;
    READ_DIRECTIVE(queue_for(flags, depend));
    if (take_description(&directive)) return;
    directive.site = reach(CALLER, flags & IS_EXIT ? EXIT : ENTER, NULL);
    if (uses_device(device) && flags & IS_EXIT) exit_data(&directive, DYNAMIC);
    else if (uses_device(device)) enter_data(&directive, DYNAMIC);
    self.names.count = 0;
}
