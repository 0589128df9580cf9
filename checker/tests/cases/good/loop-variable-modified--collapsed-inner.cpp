// expect: none
namespace img {
void number(int *px, int h, int w)
{
  #pragma omp target teams distribute parallel for collapse(2) map(from: px[0:h*w])
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      int *row = px + y * w;
      row[x] = y;
    }
}
}
