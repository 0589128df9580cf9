#define ACC(text) _Pragma(#text)
#define EACH(i, n) for (int i = 0; i < n; i++)
#define OFFSET 2
struct grid { double *cells; double fixed[4]; int n; double rest[]; };
struct opaque;
extern double unsized[], rows[][3];
double global[8][4][2];
int next(void);
void use(struct opaque *, double (*)(double));

void clauses(struct grid *p, double **table, double matrix[][5], int n, int on, void *raw) {
  double sized[n], scalar = 0;
#pragma acc declare create(sized)
#pragma acc enter data copyin(p[0:1], p->cells[OFFSET:n], p->fixed) if(on)
#pragma acc update self(table[1][:n], matrix[1:2][0:5], unsized[0:n], rows[0:2][0:3]) device(global)
#pragma acc update self(p->cells[next():1], sized[next():1]) if(next())
  if (on)
#pragma acc data copy(scalar)
#pragma acc parallel loop reduction(+:scalar)
    for (int i = 0; i < n; i++) scalar += matrix[i][0] + global[i][0][0] + p->n + (raw != 0);
  else
    scalar = 1;
  switch (n) {
  case 1:
#pragma acc exit data delete(p->cells[0:n])
    break;
  }
}

void loops(double *a, int n, struct opaque *handle, double (*function)(double)) {
  int i, j;
#pragma acc parallel
  {
#pragma acc loop gang
    for (i = 0; i < n; i++)
#pragma acc loop vector
      for (j = 0; j < n; j++)
        if (j) a[i * n + j] = 0; else continue;
#pragma acc loop collapse(2)
    for (i = 0; i < n; i++) {
      for (j = 0; j < n; j++) { use(handle, function); }
    }
  }
#ifdef _OPENACC
#pragma acc parallel loop copy(a[0:n])
#endif
  for (i = 0; i < n; i++) a[i] = 0;
#ifdef WIDE
  double extra[4];
#endif
  ACC(acc parallel loop copy(a[0:n]))
  EACH(k, n) {
#ifdef WIDE
    a[k] = extra[0];
#endif
  }
#pragma acc kernels loop independent
  EACH(k, n) a[k] = 1;
}

void openmp(double *a, int n) {
#pragma omp target data map(tofrom: a[0:n])
#pragma omp target
#pragma omp teams distribute
  for (int i = 0; i < n; i++)
#pragma omp parallel for simd
    for (int j = 0; j < n; j++) a[i] = j;
#pragma omp target teams
#pragma omp loop
  for (int i = 0; i < n; i++) a[i] = 0;
#pragma omp parallel default(none) shared(a, n)
#pragma omp single
#pragma omp target teams distribute parallel for nowait
  for (int i = 0; i < n; i++) a[i] = 0;
}
