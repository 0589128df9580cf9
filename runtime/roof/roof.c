/* Measures the two roofs of a roofline: STREAM's triad, and multiplications and additions in registers.
 *
 *     roof THREADS BYTES
 *
 * prints the bytes and the operations of a second, and how much of its time the slowest thread had a core in the best
 * pass of the triad. Each figure is that of the quickest pass, which other programs disturbed least. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

enum { CHAINS = 12, ROUNDS = 200000 };
static const double TRIAD_SECONDS = 0.15, ARITHMETIC_SECONDS = 0.03;

struct worker {
    _Alignas(64) pthread_t thread;
    double *a, *b, *c;
    double started, ended, on_core, operations;
};

struct best {
    double seconds, part_on_core;
};

static struct worker *workers;
static int threads;
static size_t length;
static pthread_barrier_t barrier;
static struct best best_triad, best_arithmetic;

static double now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* A triad and independent chains of arithmetic, for vectors of one width. */
#define KERNELS(name, bytes, attributes)                                                            \
    typedef double name##_vector __attribute__((vector_size(bytes)));                               \
    static attributes void name##_triad(struct worker *own) {                                       \
        name##_vector *a = (void *)own->a, *b = (void *)own->b, *c = (void *)own->c;                \
        for (size_t i = 0, end = length * sizeof(double) / bytes; i < end; i++)                     \
            a[i] = b[i] + 3.0 * c[i];                                                               \
    }                                                                                               \
    static attributes void name##_arithmetic(struct worker *own) {                                  \
        name##_vector x[CHAINS], start = *(name##_vector *)own->b;                                  \
        for (int chain = 0; chain < CHAINS; chain++) x[chain] = start + (double)chain;              \
        for (int round = 0; round < ROUNDS; round++)                                                \
            _Pragma("GCC unroll 12")                                                                \
            for (int chain = 0; chain < CHAINS; chain++) x[chain] = x[chain] * 0.5 + 1.0;           \
        for (int chain = 0; chain < CHAINS; chain++) *(name##_vector *)own->a += x[chain];          \
        own->operations = 2.0 * ROUNDS * CHAINS * (bytes / sizeof(double));                         \
    }

KERNELS(narrow, 16, )
static void (*triad)(struct worker *) = narrow_triad, (*arithmetic)(struct worker *) = narrow_arithmetic;

#ifdef __x86_64__
KERNELS(avx2, 32, __attribute__((target("avx2,fma"))))
KERNELS(avx512, 64, __attribute__((target("avx512f"))))

static void choose_kernels(void) {
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        triad = avx2_triad, arithmetic = avx2_arithmetic;
    if (__builtin_cpu_supports("avx512f")) triad = avx512_triad, arithmetic = avx512_arithmetic;
}
#else
static void choose_kernels(void) {}
#endif

/* All threads run the kernel together, again and again for so many seconds. */
static void measure(struct worker *own, void (*kernel)(struct worker *), double seconds, struct best *best) {
    static int is_over;
    double began = now(CLOCK_MONOTONIC);
    do {
        pthread_barrier_wait(&barrier);
        own->started = now(CLOCK_MONOTONIC);
        double on_core = now(CLOCK_THREAD_CPUTIME_ID);
        kernel(own);
        own->on_core = now(CLOCK_THREAD_CPUTIME_ID) - on_core;
        own->ended = now(CLOCK_MONOTONIC);
        pthread_barrier_wait(&barrier);
        if (own == workers) {
            struct worker all = *own;
            for (struct worker *other = workers; other < workers + threads; other++) {
                if (other->started < all.started) all.started = other->started;
                if (other->ended > all.ended) all.ended = other->ended;
                if (other->on_core > all.on_core) all.on_core = other->on_core;
            }
            double pass = all.ended - all.started;
            if (best->seconds == 0 || pass < best->seconds) *best = (struct best){pass, all.on_core / pass};
            is_over = all.ended - began > seconds;
        }
        pthread_barrier_wait(&barrier);
    } while (!is_over);
}

/* Each thread fills its own arrays, which puts them into the memory that is nearest to it. */
static void *work(void *worker) {
    struct worker *own = worker;
    size_t bytes = 3 * length * sizeof(double);
    own->a = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (own->a == MAP_FAILED) _Exit(1);
    madvise(own->a, bytes, MADV_HUGEPAGE);
    own->b = own->a + length;
    own->c = own->b + length;
    for (size_t i = 0; i < length; i++) own->a[i] = own->b[i] = own->c[i] = 1;
    measure(own, triad, TRIAD_SECONDS, &best_triad);
    measure(own, arithmetic, ARITHMETIC_SECONDS, &best_arithmetic);
    return NULL;
}

int main(int count, char **arguments) {
    if (count != 3 || (threads = atoi(arguments[1])) < 1) return 2;
    /* Whole vectors, but not whole pages, so that the three arrays do not compete for the same sets of a cache. */
    length = (size_t)atoll(arguments[2]) / (3 * sizeof(double) * (size_t)threads) / 512 * 512 + 136;
    workers = aligned_alloc(64, (size_t)threads * sizeof *workers);
    if (!workers || pthread_barrier_init(&barrier, NULL, (unsigned)threads) != 0) return 1;
    choose_kernels();
    for (int at = 0; at < threads; at++) workers[at] = (struct worker){0};
    for (int at = 1; at < threads; at++)
        if (pthread_create(&workers[at].thread, NULL, work, &workers[at]) != 0) return 1;
    work(workers);
    printf("%.0f %.0f %.3f\n", 3.0 * sizeof(double) * (double)length * threads / best_triad.seconds,
           workers->operations * threads / best_arithmetic.seconds, best_triad.part_on_core);
    return 0;
}
