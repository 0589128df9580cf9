/* The program sees one device, so the host is number 1. */
#ifndef ACCINST_VERIFY_OPENMP_H
#define ACCINST_VERIFY_OPENMP_H

#include "verify.h"

enum { SIMULATED_DEVICE, INITIAL_DEVICE };

#endif
