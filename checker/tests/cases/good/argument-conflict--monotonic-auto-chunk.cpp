// expect: none
#include <vector>
struct Body { double x, v; };
void drift(std::vector<Body> &bodies, double dt)
{
  #pragma omp parallel for schedule(monotonic: dynamic, 32)
  for (auto &b : bodies) {
    b.x += dt * b.v;
  }
}
