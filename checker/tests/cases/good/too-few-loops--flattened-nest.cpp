// expect: none
struct Matrix {
  int rows, cols;
  double *v;
  void fill(double s) {
    #pragma omp parallel for collapse(1)
    for (int k = 0; k < rows * cols; ++k) {
      v[k] = s;
    }
  }
};
