// expect: none
void clear3(double *f, int nx, int ny, int nz)
{
  #pragma acc parallel loop gang worker copyout(f[0:nx*ny*nz])
  for (int k = 0; k < nz; ++k) {
    #pragma acc loop seq
    for (int j = 0; j < ny; ++j) {
      #pragma acc loop vector
      for (int i = 0; i < nx; ++i)
        f[(k * ny + j) * nx + i] = 0.0;
    }
  }
}
