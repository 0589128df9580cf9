// expect: error 6-8
struct Matrix {
  int rows, cols;
  double *v;
  void fill(double s) {
    #pragma omp parallel for collapse(2)
    for (int k = 0; k < rows * cols; ++k) {
      v[k] = s;
    }
  }
};
