// expect: warning 8-10
#include <vector>

struct Body { double x, vx; };

void advance(std::vector<Body> &bodies, double dt)
{
#pragma omp parallel num_threads(8)
  for (auto &b : bodies)
    b.x += dt * b.vx;
}
