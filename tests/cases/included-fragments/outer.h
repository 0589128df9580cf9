#pragma once
#define STRING(x) #x
#define OMP(x) _Pragma(STRING(omp x))
#pragma omp declare target
int on_device(int n);
#pragma omp end declare target
static const char *where(void) { return __FILE__; }
