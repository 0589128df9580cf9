/* Races between iterations, and conflicts with pending work. */
#include <openacc.h>
#include <stdio.h>
enum { N = 200 };
static int a[N], b[N], bin[N], counts[8];
static char flags[N];

static void races(int *alias) {
  int found = 0, sum = 0;
#pragma acc parallel loop
  for (int i = 0; i < N; i++) counts[bin[i]]++; // expect: loop-carried-dependence `counts[0]`
#pragma acc parallel loop
  for (int i = 0; i < N; i++)
#pragma acc atomic
    counts[bin[i]]++;
#pragma acc parallel loop copy(a, alias[0:N])
  for (int i = 0; i < N - 1; i++) a[i] = alias[i + 1] + i + 1; // expect: loop-carried-dependence [1]`
#pragma acc parallel loop seq
  for (int i = 1; i < N; i++) a[i] += a[i - 1];
#pragma acc parallel loop copy(found)
  for (int i = 0; i < N; i++) {
    flags[i] = 1;
    if (a[i] > 5) found = 1;
  }
#pragma acc data copy(sum)
#pragma acc kernels loop independent reduction(+ : sum)
  for (int i = 0; i < N; i++) sum += flags[i];
#pragma acc parallel loop gang
  for (int row = 0; row < 10; row++) {
    int scratch[20];
    for (int sweep = 0; sweep < 2; sweep++) {
#pragma acc loop vector
      for (int i = 0; i < 20; i++) scratch[i] = b[row * 20 + i];
#pragma acc loop vector
      for (int i = 0; i < 20; i++) b[row * 20 + i] = scratch[19 - i] + 1;
    }
  }
  printf("%d %d\n", found, sum);
}

static void queues(void) {
  int sum = 0;
#pragma acc data copy(a, b)
  {
    for (int half = 0; half < 2; half++) {
#pragma acc parallel loop async(half)
      for (int i = half * N / 2; i < (half + 1) * N / 2; i++) a[i] = i;
    }
#pragma acc parallel loop async(0)
    for (int i = 0; i < N; i++) b[i] = a[i]; // expect: async-without-wait `a[100]`
#pragma acc wait(0) async(1)
#pragma acc update self(b) async(1)
    sum += b[5]; // expect: async-without-wait `b[5]`
#pragma acc wait(1)
    sum += b[5];
#pragma acc parallel loop async
    for (int i = 0; i < N; i++) a[i] += 1;
#pragma acc update self(a) // expect: async-without-wait `a[0]`
    acc_wait_all();
  }
#pragma acc parallel loop reduction(+ : sum) async
  for (int i = 0; i < N; i++) sum += i;
  printf("%d\n", sum); // expect: async-without-wait `sum`
#pragma acc wait
}

static void removals(void) {
#pragma acc data create(a, b) // expect: async-without-wait leaves the device
#pragma acc parallel loop async(1)
  for (int i = 0; i < N; i++) a[i] = b[i] = i;
#pragma acc wait
  for (int queue = 1; queue <= 2; queue++) {
    // Each launch has copies of its own.
#pragma acc parallel loop copyin(bin) create(a) async(queue)
    for (int i = 0; i < N; i++) a[i] = bin[i] + queue;
  }
#pragma acc wait
  for (int queue = 1; queue <= 2; queue++) {
#pragma acc parallel loop copyout(a) async(queue) // expect: async-without-wait `a[0]`
    for (int i = 0; i < N; i++) a[i] = queue;
  }
#pragma acc wait
#pragma acc data copy(bin) // expect: async-without-wait `bin` leaves the device
#pragma acc parallel loop create(a) async(1)
  for (int i = 0; i < N; i++) a[i] = bin[i];
#pragma acc wait
  double scale = bin[2];
#pragma acc enter data create(a, b, flags) copyin(scale)
#pragma acc parallel loop firstprivate(scale) async(1)
  for (int i = 0; i < N; i++) a[i] = b[i] = i * scale;
#pragma acc exit data delete(flags, scale)
#pragma acc exit data delete(a) async(1)
#pragma acc exit data delete(b) async(2) // expect: async-without-wait `b` leaves the device
#pragma acc wait
}

int main(void) {
  for (int i = 0; i < N; i++) bin[i] = i % 8;
  races(a);
  queues();
  removals();
}
