// expect: none
const char *usage = R"(Put this above the loop:
#pragma opm parallel for
#pragma omp barrier nowait
)";

/* Earlier version:
#pragma omp parallel for
*/
void prefix(int *a, int n)
{
  // omp parallel for would be wrong here
  // #pragma omp parallel for
  for (int i = 1; i < n; ++i) a[i] += a[i - 1];
}
