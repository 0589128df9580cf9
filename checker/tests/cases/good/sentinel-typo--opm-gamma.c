// expect: none
#include <math.h>
typedef struct { int w, h; float *px; } image;

void gamma_correct(image *im, float g)
{
  const int count = im->w * im->h;
  #pragma omp parallel for schedule(static)
  for (int p = 0; p < count; ++p)
    im->px[p] = powf(im->px[p], g);
}
