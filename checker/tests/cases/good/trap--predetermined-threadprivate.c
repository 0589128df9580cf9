// expect: none
static unsigned seed = 1;
#pragma omp threadprivate(seed)
enum { BITS = 16 };

void noise(int n, unsigned *out)
{
  int i;
#pragma omp parallel for default(none) shared(n, out) copyin(seed)
  for (i = 0; i < n; i++) {
    unsigned r;
    seed = seed * 1103515245u + 12345u;
    r = seed >> BITS;
    out[i] = r;
  }
}
