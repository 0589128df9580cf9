#include "shape.h"
#include <algorithm>
void Shape::prepare(int order) const {
#pragma omp critical(shape_cache)
  {
    const bool known = std::find(ready.begin(), ready.end(), order) != ready.end();
    if (!known) ready.push_back(order);
  }
}
