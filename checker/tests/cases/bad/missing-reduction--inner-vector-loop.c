// expect: warning 8-10
void spmv(int rows, int nnz, const int *ptr, const int *col,
          const double *val, const double *x, double *restrict y)
{
#pragma acc parallel loop gang copyin(ptr[0:rows+1], col[0:nnz], val[0:nnz], x[0:rows]) copyout(y[0:rows])
  for (int r = 0; r < rows; r++) {
    double dot = 0.0;
#pragma acc loop vector
    for (int k = ptr[r]; k < ptr[r + 1]; k++)
      dot += val[k] * x[col[k]];
    y[r] = dot;
  }
}
