#ifndef ORBIT_H
#define ORBIT_H
#include "port.h"
DEVICE_FN
double field_at(double x);
VECTOR_FN // MISTAKE
double to_centre(double x); // MISTAKE
VECTOR_FN // MISTAKE
double twist(double x, double b); // MISTAKE
#endif
