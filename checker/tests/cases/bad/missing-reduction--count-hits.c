// expect: warning 8-12
#include <stddef.h>
typedef struct { double x, y; } point;

double estimate_pi(const point *p, size_t n)
{
  size_t hits = 0;
  #pragma omp parallel for schedule(static)
  for (size_t k = 0; k < n; k++) {
    double r2 = p[k].x * p[k].x + p[k].y * p[k].y;
    if (r2 <= 1.0)
      hits++;
  }
  return 4.0 * hits / n;
}
