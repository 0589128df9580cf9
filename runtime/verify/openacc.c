/* The calls that GCC makes of OpenACC's directives. */
#include <stdarg.h>
#include <string.h>

#include "verify.h"

/* The flags come inverted. This one stands for `if(false)`. */
static bool stays_on_host(int flags) { return ~flags & 1; }

/* A queue of -1 in a `wait` clause, or a count of -1, stands for all. */
static void wait_on_list(int count, va_list *queues, int waiter) {
    if (count < 0) wait_for_all(waiter);
    for (; count > 0; count--) {
        int queue = va_arg(*queues, int);
        if (queue == DEFAULT_QUEUE) wait_for_all(waiter);
        else wait_for(queue, waiter);
    }
}

/* Returns the queue. Each option is a word of a code and an operand, and some have more arguments. */
static int read_launch_options(va_list *options) {
    enum { DIMENSIONS = 1, ASYNC, WAIT, IN_NEXT_ARGUMENT = 0xffff };
    int queue = SYNCHRONOUS;
    for (unsigned option; (option = va_arg(*options, unsigned));) {
        unsigned code = option >> 28, operand = option & 0xffff;
        if (code == DIMENSIONS)
            for (int count = __builtin_popcount(operand); count > 0; count--)
                (void)va_arg(*options, unsigned);
        if (code == ASYNC) queue = operand == IN_NEXT_ARGUMENT ? va_arg(*options, int) : (int)operand;
        if (code == WAIT) wait_on_list((short)operand, options, queue);
    }
    return queue;
}

struct call {
    void (*function)(void *);
    void **addresses;
    size_t count;
};

/* The block of arguments is copied to where the kernel's stack begins. */
static void call_kernel(void *pointer) {
    const struct call *call = pointer;
    void *addresses[call->count + 1];
    if (call->count) memcpy(addresses, call->addresses, call->count * sizeof *addresses);
    call->function(addresses);
}

#define READ_DIRECTIVE(queue)                                                 \
    struct clause clauses[count + 1];                                         \
    struct directive directive = {NULL, queue, false, false, count, clauses}; \
    read_clauses(&directive, addresses, sizes, kinds)

EXPORT void GOACC_parallel_keyed(int flags, void (*function)(void *), size_t count, void **addresses,
                                 size_t *sizes, unsigned short *kinds, ...) {
    if (self.launch) return function(addresses);
    va_list options;
    va_start(options, kinds);
    READ_DIRECTIVE(read_launch_options(&options));
    va_end(options);
    directive.site = reach(CALLER, LAUNCH, NULL);
    if (!stays_on_host(flags))
        return launch(&directive, call_kernel, &(struct call){function, addresses, count});
    self.names.count = 0;
    function(addresses);
}

EXPORT void GOACC_data_start(int flags, size_t count, void **addresses, size_t *sizes,
                             unsigned short *kinds) {
    READ_DIRECTIVE(SYNCHRONOUS);
    bool is_host_data = count && clauses[0].role == GIVES_ADDRESS;
    directive.site = reach(CALLER, is_host_data ? HOST_DATA : DATA, NULL);
    if (stays_on_host(flags) || self.launch) directive.count = 0;
    begin_region(&directive);
    self.names.count = 0;
}

EXPORT void GOACC_data_end(void) { end_region(); }

/* An `update` without `if_present` has kinds of its own, which have this bit. */
static bool needs_presence(unsigned short kind) { return kind & 0x80; }

static void run_directive(enum action action, const void *code, int flags, struct directive *directive) {
    directive->site = reach(code, action, NULL);
    if (stays_on_host(flags)) directive->count = self.names.count = 0;
    if (action == ENTER) enter_data(directive, DYNAMIC);
    if (action == EXIT) exit_data(directive, DYNAMIC);
    if (action == UPDATE) update_data(directive);
    self.names.count = 0;
}

#define STANDALONE(name, action)                                                                      \
    EXPORT void name(int flags, size_t count, void **addresses, size_t *sizes, unsigned short *kinds, \
                     int queue, int wait_count, ...) {                                                \
        if (self.launch) return;                                                                      \
        READ_DIRECTIVE(queue);                                                                        \
        if (action == ENTER && take_description(&directive)) return;                                  \
        for (size_t index = 0; index < count && action == UPDATE; index++)                            \
            clauses[index].must_be_present = needs_presence(kinds[index]);                            \
        va_list queues;                                                                               \
        va_start(queues, wait_count);                                                                 \
        wait_on_list(wait_count, &queues, queue);                                                     \
        va_end(queues);                                                                               \
        run_directive(action, CALLER, flags, &directive);                                             \
    }
STANDALONE(GOACC_enter_data, ENTER)
STANDALONE(GOACC_exit_data, EXIT)
STANDALONE(GOACC_update, UPDATE)

EXPORT void GOACC_wait(int waiter, int count, ...) {
    va_list queues;
    va_start(queues, count);
    reach(CALLER, WAIT, NULL);
    wait_on_list(count ? count : -1, &queues, waiter);
    va_end(queues);
}

/* GCC calls it where a C function's `declare` stands, and again with other kinds where that function ends. */
EXPORT void GOACC_declare(int flags, size_t count, void **addresses, size_t *sizes, unsigned short *kinds) {
    (void)flags;
    if (self.launch) return;
    READ_DIRECTIVE(SYNCHRONOUS);
    bool is_end = false;
    for (size_t index = 0; index < count; index++) {
        is_end |= ends_mapping(kinds[index]);
        clauses[index].is_final = false;
    }
    directive.site = reach(CALLER, DECLARE, NULL);
    if (is_end) exit_data(&directive, DYNAMIC);
    else enter_data(&directive, DYNAMIC);
    self.names.count = 0;
}
