/* The macros that accinst puts into C and C++. Valid from C89 and C++98 on.
 *
 * Each macro is nothing at all when the compiler ignores the directives of its model. Those that open a block
 * stop their timer through the cleanup attribute, so that cancellation and exceptions keep timers nested.
 * A tag is eight characters that stand for the timer's name. */
#ifndef ACCINST_H
#define ACCINST_H
#pragma GCC system_header

/* The compiler wrapper asks for weak references, so that its objects also link without the library. */
#ifdef ACCINST_WEAK
#define ACCINST_API extern __attribute__((__weak__, __nothrow__, __visibility__("default")))
#define ACCINST_DATA extern __attribute__((__weak__, __visibility__("default")))
#define ACCINST_LINKED(function) (&function != ACCINST_NULL)
#else
#define ACCINST_API extern __attribute__((__nothrow__, __visibility__("default")))
#define ACCINST_DATA extern __attribute__((__visibility__("default")))
#define ACCINST_LINKED(function) 1
#endif

/* Never emitted, and unlike a static function it may be called from a C99 inline function. */
#define ACCINST_INLINE extern __inline__ __attribute__((__gnu_inline__, __always_inline__))

#ifdef __cplusplus
#define ACCINST_NULL __null
extern "C" {
#else
#define ACCINST_NULL 0
#endif

enum accinst_order {
    ACCINST_ORDER_IN,
    ACCINST_ORDER_OUT,
    ACCINST_ORDER_INOUTSET,
    ACCINST_ORDER_MUTEXINOUTSET,
    ACCINST_ORDER_ON_QUEUE,
    ACCINST_ORDER_AFTER_QUEUE,
    ACCINST_ORDER_AFTER_QUEUES
};

enum accinst_work_flag { ACCINST_IS_SHARED_OUT = 1, ACCINST_OMITS_BYTES = 2, ACCINST_OMITS_OPERATIONS = 4 };

/* Set once it is known that no tool is loaded. */
ACCINST_DATA int accinst_is_off;
ACCINST_API void accinst_c_start(const char *, const char *);
/* Stops the timer or task with this tag, and any inside it. Does nothing if it is not running on this thread. */
ACCINST_API void accinst_c_stop(const char *);
/* The thread's task waits until the timer with this tag stops. */
ACCINST_API void accinst_c_wait(const char *);
/* Adds a dependence, on an address or a queue, to the thread's next launch or task. */
ACCINST_API void accinst_c_order(enum accinst_order, __UINTPTR_TYPE__);
/* Makes the timer with this tag a node of the task graph too. */
ACCINST_API void accinst_c_launch(const char *);
/* Creates a task. Null stands for a task that no tool wants. */
ACCINST_API void *accinst_c_create(const char *, const char *);
/* Starts a task on this thread, and returns its tag. */
ACCINST_API const char *accinst_c_run(void *);
/* Takes an untied task off this thread, and puts it on whichever thread goes on with it. */
ACCINST_API void *accinst_c_pause(void);
ACCINST_API void accinst_c_resume(void *);
/* The loop with this tag is about to go through so many bits, of which so many are both read and written, and to do
 * so many floating-point operations. The last argument has its flags. */
ACCINST_API void accinst_c_work(const char *, __INT64_TYPE__, __INT64_TYPE__, __INT64_TYPE__, __INT64_TYPE__);
/* The value that `accview tune` is trying for a device's clause. */
ACCINST_API int accinst_c_knob(int);

/* A function, because a construct with default(none) may not name the variable. */
ACCINST_INLINE int accinst_is_on(void) {
    return ACCINST_LINKED(accinst_is_off) && !__atomic_load_n(&accinst_is_off, __ATOMIC_RELAXED);
}

ACCINST_INLINE const char *accinst_enter(const char *accinst_tag, const char *accinst_name) {
    if (!accinst_is_on()) return ACCINST_NULL;
    accinst_c_start(accinst_tag, accinst_name);
    return accinst_tag;
}

ACCINST_INLINE void accinst_leave(const char *const *accinst_tag) {
    if (*accinst_tag) accinst_c_stop(*accinst_tag);
}

ACCINST_INLINE void accinst_go_on(void *const *accinst_paused) {
    if (*accinst_paused) accinst_c_resume(*accinst_paused);
}

#ifdef __cplusplus
}
#endif

#ifdef _OPENMP
#define ACCINST_omp(code) code
#else
#define ACCINST_omp(code)
#endif
#ifdef _OPENACC
#define ACCINST_acc(code) code
#else
#define ACCINST_acc(code)
#endif

#define ACCINST_VALUE(function, arguments) (ACCINST_LINKED(function) ? function arguments : ACCINST_NULL)
#define ACCINST_CALL(function, arguments) (ACCINST_LINKED(function) ? function arguments : (void)0);
#define ACCINST_SCOPE(tag, start) \
    const char *const accinst_scope_##tag __attribute__((__cleanup__(accinst_leave), __unused__)) = start;
#define ACCINST_ORDER(kind, key) ACCINST_CALL(accinst_c_order, (kind, (__UINTPTR_TYPE__)(key)))

/* These open a block that ACCINST_END closes. */
#define ACCINST_BEGIN(model, tag, name) ACCINST_##model({ ACCINST_SCOPE(tag, accinst_enter(#tag, name)))
#define ACCINST_BLOCK(model) ACCINST_##model({)
#define ACCINST_TASK(tag) ACCINST_omp({ void *accinst_task_##tag;)
#define ACCINST_RUN(tag) ACCINST_omp({ ACCINST_SCOPE(tag, ACCINST_VALUE(accinst_c_run, (accinst_task_##tag))))
#define ACCINST_CREATE_AND_RUN(tag, name) \
    ACCINST_omp({ ACCINST_SCOPE(tag, ACCINST_VALUE(accinst_c_run, (accinst_c_create(#tag, name)))))
#define ACCINST_PAUSE(tag)                                                                              \
    ACCINST_omp({ void *const accinst_paused_##tag __attribute__((__cleanup__(accinst_go_on), __unused__)) = \
                      ACCINST_VALUE(accinst_c_pause, ());)
#define ACCINST_END(model) ACCINST_##model(})

/* These are statements. */
#define ACCINST_CREATE(tag, name) ACCINST_omp(accinst_task_##tag = ACCINST_VALUE(accinst_c_create, (#tag, name));)
#define ACCINST_WAIT(tag) ACCINST_omp(ACCINST_CALL(accinst_c_wait, (#tag)))
#define ACCINST_LAUNCH(model, tag) ACCINST_##model(ACCINST_CALL(accinst_c_launch, (#tag)))
#define ACCINST_IN(item) ACCINST_omp(ACCINST_ORDER(ACCINST_ORDER_IN, &(item)))
#define ACCINST_OUT(item) ACCINST_omp(ACCINST_ORDER(ACCINST_ORDER_OUT, &(item)))
#define ACCINST_INOUTSET(item) ACCINST_omp(ACCINST_ORDER(ACCINST_ORDER_INOUTSET, &(item)))
#define ACCINST_MUTEXINOUTSET(item) ACCINST_omp(ACCINST_ORDER(ACCINST_ORDER_MUTEXINOUTSET, &(item)))
#define ACCINST_ON_QUEUE(queue) ACCINST_acc(ACCINST_ORDER(ACCINST_ORDER_ON_QUEUE, (int)(queue)))
#define ACCINST_AFTER_QUEUE(queue) ACCINST_acc(ACCINST_ORDER(ACCINST_ORDER_AFTER_QUEUE, (int)(queue)))
#define ACCINST_AFTER_QUEUES() ACCINST_acc(ACCINST_ORDER(ACCINST_ORDER_AFTER_QUEUES, 0))

/* This statement follows an ACCINST_BEGIN with the same tag, and only the compiler wrapper writes it. */
#define ACCINST_WORK(tag, runs, bits, bits_both_ways, operations, flags)                             \
    ACCINST_omp(if (ACCINST_LINKED(accinst_c_work) && accinst_is_on() && runs) {                     \
        accinst_c_work(#tag, ACCINST_SIGNED(bits), ACCINST_SIGNED(bits_both_ways),                   \
                       ACCINST_SIGNED(operations), ACCINST_SIGNED(flags));                           \
    })
#ifdef __cplusplus
/* It does not compile for an object, whose conversion would be a call. */
#define ACCINST_WIDE(value) (static_cast<__UINT64_TYPE__>(value) * sizeof(char[__is_class(__typeof__(value)) ? -1 : 1]))
#define ACCINST_SIGNED(value) static_cast<__INT64_TYPE__>(value)
#else
#define ACCINST_WIDE(value) ((__UINT64_TYPE__)(value))
#define ACCINST_SIGNED(value) ((__INT64_TYPE__)(value))
#endif
#define ACCINST_BITS(element) (8 * sizeof(element))

#define ACCINST_KNOB(number) (ACCINST_LINKED(accinst_c_knob) ? accinst_c_knob(number) : 32)

/* Times the rest of the function. */
#define ACCINST_FUNCTION(tag, name) ACCINST_SCOPE(tag, accinst_enter(#tag, name))

#endif
