// expect: error 5-5
class Grid {
public:
  static void reset(float *cells, int n) {
    #pragma acc parallel loop default(shared) copyout(cells[0:n])
    for (int c = 0; c < n; ++c) {
      cells[c] = 0.f;
    }
  }
};
