// expect: warning 8-8
struct grid { int rows, columns; double *cells; };
void sweep(struct grid *g)
{
#pragma omp parallel for
  for (int i = 0; i < g->rows; i++)
    for (int j = 0; j < g->columns; j++)
      g->cells[i * g->columns + j] += g->cells[i * g->columns + j - 1];
}
