// expect: none
#include <vector>
class Image {
  std::vector<float> px_;
public:
  void invert(int workers) {
    #pragma omp parallel for num_threads(workers)
    for (std::size_t p = 0; p < px_.size(); ++p)
      px_[p] = 1.0f - px_[p];
  }
};
