/* Under ThreadSanitizer, GCC leaves each atomic operation to a function. All are done in the strongest order.
 */
#include "verify.h"

#define ORDER __ATOMIC_SEQ_CST
#define NOTE(reads, writes) access_atomically((uintptr_t)place, sizeof *place, reads, writes, CALLER)

#define UPDATE(bits, type, name, expression)                                       \
    EXPORT type __tsan_atomic##bits##_##name(type *place, type value, int order) { \
        (void)order;                                                               \
        NOTE(true, true);                                                          \
        type old = load##bits(place);                                              \
        while (!exchange##bits(place, &old, expression)) continue;                 \
        return old;                                                                \
    }

#define COMPARE(bits, type, name)                                                                \
    EXPORT bool __tsan_atomic##bits##_##name(type *place, type *expected, type value, int order, \
                                             int if_unequal) {                                   \
        (void)order, (void)if_unequal;                                                           \
        NOTE(true, load##bits(place) == *expected);                                              \
        return exchange##bits(place, expected, value);                                           \
    }

#define OPERATIONS(bits, type)                                                    \
    EXPORT type __tsan_atomic##bits##_load(type *place, int order) {              \
        (void)order;                                                              \
        NOTE(true, false);                                                        \
        return load##bits(place);                                                 \
    }                                                                             \
    EXPORT void __tsan_atomic##bits##_store(type *place, type value, int order) { \
        (void)order;                                                              \
        NOTE(false, true);                                                        \
        type old = load##bits(place);                                             \
        while (!exchange##bits(place, &old, value)) continue;                     \
    }                                                                             \
    UPDATE(bits, type, exchange, value)                                           \
    UPDATE(bits, type, fetch_add, old + value)                                    \
    UPDATE(bits, type, fetch_sub, old - value)                                    \
    UPDATE(bits, type, fetch_and, old &value)                                     \
    UPDATE(bits, type, fetch_or, old | value)                                     \
    UPDATE(bits, type, fetch_xor, old ^ value)                                    \
    UPDATE(bits, type, fetch_nand, ~(old & value))                                \
    COMPARE(bits, type, compare_exchange_strong)                                  \
    COMPARE(bits, type, compare_exchange_weak)

#define NATIVE_OPERATIONS(bits, type)                                                    \
    static type load##bits(type *place) { return __atomic_load_n(place, ORDER); }        \
    static bool exchange##bits(type *place, type *expected, type value) {                \
        return __atomic_compare_exchange_n(place, expected, value, false, ORDER, ORDER); \
    }                                                                                    \
    OPERATIONS(bits, type)

NATIVE_OPERATIONS(8, uint8_t)
NATIVE_OPERATIONS(16, uint16_t)
NATIVE_OPERATIONS(32, uint32_t)
NATIVE_OPERATIONS(64, uint64_t)

/* These would need libatomic, so they take the lock. */
static __uint128_t load128(__uint128_t *place) {
    WITH_LOCK;
    return *place;
}

static bool exchange128(__uint128_t *place, __uint128_t *expected, __uint128_t value) {
    WITH_LOCK;
    bool is_equal = *place == *expected;
    if (is_equal) *place = value;
    else *expected = *place;
    return is_equal;
}

OPERATIONS(128, __uint128_t)

EXPORT void __tsan_atomic_thread_fence(int order) {
    (void)order;
    __atomic_thread_fence(ORDER);
}

EXPORT void __tsan_atomic_signal_fence(int order) { (void)order; }
