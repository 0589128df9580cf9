#ifndef ORBIT_H
#define ORBIT_H
#include "port.h"
DEVICE_FN
double field_at(double x);
DEVICE_FN
double to_centre(double x);
DEVICE_FN
double twist(double x, double b);
#endif
