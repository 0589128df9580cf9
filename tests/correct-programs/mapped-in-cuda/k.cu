#include <openacc.h>
extern "C" double f[100];
extern "C" void init_on_gpu(void) { cudaMemset(acc_deviceptr(f), 0, 800); }
