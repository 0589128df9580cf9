// OpenMP's rules, with objects and threads.
#include <cstdio>
#include <omp.h>
#include <vector>
constexpr int N = 400;
int offset = 1, table[4];
#pragma omp declare target(table)
extern int plus_offset(int x);

struct Field {
  double *values = new double[N]();
  int size = N;
  Field() {
#pragma omp target enter data map(to : values[0:N])
  }
  void fill(double value) {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < size; i++) values[i] = value + i;
  }
  ~Field() {
    delete[] values; // expect: exit-after-free `values`
  }
};

int main() {
  std::vector<double> storage(N, 1);
  double *a = storage.data(), sum = 0;
#pragma omp target data map(tofrom : a[0:N])
  {
#pragma omp target teams distribute parallel for map(tofrom : a[0:N])
    for (int i = 0; i < N; i++) a[i] += i;
    sum += storage[9]; // expect: stale-host-data `a[9]`
#pragma omp target parallel for num_threads(3) map(always, from : a[0:N]) schedule(dynamic)
    for (int i = 0; i < N; i++) a[i] += 1;
#pragma omp parallel for num_threads(2) reduction(+ : sum)
    for (int i = 0; i < N; i++) sum += a[i];
#pragma omp target teams distribute parallel for nowait depend(out : a[0])
    for (int i = 0; i < N; i++) a[i] = 2;
#pragma omp target update from(a[0:N]) nowait depend(in : a[0])
    sum += a[1] * 0; // expect: async-without-wait `a[1]`
#pragma omp taskwait
    sum += a[1];
#pragma omp target teams distribute parallel for
    for (int i = 0; i < N; i++) a[i / 2] = i; // expect: loop-carried-dependence `a[0]`
#pragma omp target if(sum < 0)
    a[5] = -3;
#pragma omp target map(tofrom : sum)
    sum += a[5] * 0; // expect: stale-device-data `a[5]`
  }
  table[2] = 7;
#pragma omp target map(tofrom : sum)
  {
    double *scratch = new double[2]{1, 2};
    sum += scratch[1] + table[1];
    sum += table[2]; // expect: stale-device-data `table[2]`
    sum += plus_offset(1);
    delete[] scratch;
  }
#pragma omp target parallel num_threads(2) map(tofrom : sum)
#pragma omp master
  {
    int on_stack = 0, is_done = 0, *place = &on_stack;
#pragma omp task shared(is_done) // The other thread runs it, since this one waits.
    {
      *place = 1;
      __atomic_store_n(&is_done, 1, __ATOMIC_RELEASE);
    }
    while (omp_get_num_threads() > 1 && !__atomic_load_n(&is_done, __ATOMIC_ACQUIRE)) continue;
#pragma omp taskwait
    sum += on_stack;
  }
  Field field;
  field.fill(2);
  std::printf("%g\n", sum);
}

__attribute__((noinline)) int plus_offset(int x) { return x + offset; } // expect: missing-declare `offset`
