/* Stands in for NVTX and for Score-P's user adapter, and prints each call. */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <string.h>

int nvtxRangePushA(const char *name) { return printf("enter %s\n", name); }
int nvtxRangePop(void) { return printf("leave\n"); }

void SCOREP_User_RegionInit(char **handle, const char **last_name, void *last_file, const char *name, uint32_t type,
                            const char *file, uint32_t line) {
    if (!*handle && !last_name && !last_file && type == 0) *handle = strdup(name), printf("define %s:%u\n", file, line);
}

void SCOREP_User_RegionEnter(const char *handle) { printf("enter %s\n", handle); }
void SCOREP_User_RegionEnd(const char *handle) { printf("leave %s\n", handle); }
