#include "backend.h"
#include <omp.h>
#include <vector>
struct Handle { long calls = 0; char pad[120]; };
static std::vector<Handle*> handles;
static void make_handles() {
  const int n = omp_get_max_threads();
  handles.resize(n);
  for (int t = 0; t < n; t++) handles[t] = new Handle();
}
void backend_start() { make_handles(); }
void backend_stop() {
  for (Handle* h : handles) delete h;
  handles.clear();
}
double backend_multiply(double a, double b) {
  Handle* h = handles[omp_get_thread_num()];
  h->calls++;
  return a * b;
}
