// expect: error 6-6
#include <vector>
void square_all(std::vector<double> &v)
{
  auto pass = [&v](int lo, int hi) {
    #pragma omp parallel for proc_bind(close), schedule(static), proc_bind(spread)
    for (int i = lo; i < hi; ++i)
      v[i] *= v[i];
  };
  pass(0, static_cast<int>(v.size()));
}
