#ifndef PORT_H
#define PORT_H
#ifdef _OPENACC
#define DEVICE_FN _Pragma("acc routine seq")
#define DEVICE_LOOP _Pragma("acc parallel loop present(x[0:n], out[0:n])")
#define VECTOR_FN
#else
#define DEVICE_FN
#define DEVICE_LOOP _Pragma("omp simd")
#define VECTOR_FN _Pragma("omp declare simd")
#endif
#endif
