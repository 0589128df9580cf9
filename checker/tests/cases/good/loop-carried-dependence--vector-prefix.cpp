// expect: none
#include <vector>

template <class T>
std::vector<T> running(const std::vector<T> &in)
{
  std::vector<T> out(in);
#pragma omp parallel for schedule(static)
  for (std::size_t i = 1; i < in.size(); ++i) {
    const T before = in[i - 1];
    out[i] = before + in[i];
  }
  return out;
}
