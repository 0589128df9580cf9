// expect: none
struct Ramp {
  static void fill(double *out, int count, double h)
  {
    #pragma acc parallel loop vector_length(64) copyout(out[0:count])
    for (int k = 0; k < count; ++k) {
      out[k] = h * k;
    }
  }
};
