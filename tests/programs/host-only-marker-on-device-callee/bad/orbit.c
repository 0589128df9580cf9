#include "orbit.h"
double to_centre(double x) { // MISTAKE
  return x - twist(x, field_at(x)); // MISTAKE
}
