#include "orbit.h"
double field_at(double x) { return 2.0 + 0.001 * x; }
double twist(double x, double b) { return x / b; } // MISTAKE
