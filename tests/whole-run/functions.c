/* Prints the processor time of each of its functions, and how long it sleeps. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define SPIN(units) for (long i = 0; i < (units) * 40000000L; i++) __asm__ volatile("" : "+r"(i))

void exported(long count);

static double seconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

#define TIMED(name, clock, code)                  \
  do {                                            \
    double start = seconds(clock);                \
    code;                                         \
    printf("%s %f\n", name, seconds(clock) - start); \
  } while (0)
#define RUNS(name, code) TIMED(name, CLOCK_PROCESS_CPUTIME_ID, code)

static inline __attribute__((always_inline)) void inlined(void) { SPIN(10); }
APART void leaf(void) { SPIN(20); }

APART void middle(void) {
  RUNS("middle", SPIN(10));
  RUNS("leaf", leaf());
  RUNS("inlined", inlined());
}

APART int recursive(int depth) {
  if (depth == 0) SPIN(10);
  int result = depth ? recursive(depth - 1) : 0;
  __asm__ volatile("" : "+r"(result));
  return result;
}

APART void team(void) {
#pragma omp parallel num_threads(2)
  {
    SPIN(10);
  }
  __asm__ volatile("");
}

APART void sleeper(void) { TIMED("sleeper", CLOCK_MONOTONIC, usleep(800000)); }

int main(void) {
  middle();
  RUNS("recursive", recursive(100));
  RUNS("team", team());
  RUNS("[libhidden.so]", exported(400000000));
  sleeper();
}
