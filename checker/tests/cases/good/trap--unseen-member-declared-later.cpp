// expect: none
template <int Depth, int Lanes>
class Grid {
public:
  void clear()
  {
#pragma omp parallel for simd collapse(Depth) simdlen(Lanes) firstprivate(fill_) num_threads(workers_)
    for (int i = 0; i < 8; ++i)
      for (int j = 0; j < 8; ++j)
        cell_[i][j] = fill_;
  }
private:
  double cell_[8][8], fill_ = 0;
  int workers_ = 4;
};
template class Grid<2, 4>;
