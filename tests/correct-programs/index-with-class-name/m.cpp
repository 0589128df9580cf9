struct Grid {
  int at;
  void clear(double *a);
};

void Grid::clear(double *a) {
#pragma omp parallel for private(at)
  for (at = 0; Grid::at < 8; at++) a[at] = 0;
}
