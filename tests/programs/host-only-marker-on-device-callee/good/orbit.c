#include "orbit.h"
double to_centre(double x) {
  return x - twist(x, field_at(x));
}
