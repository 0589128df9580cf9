/* The part of the collector that only `--memory` loads. It counts what the program allocates, and where. */
#ifndef ACCINST_ALLOCATIONS_H
#define ACCINST_ALLOCATIONS_H

#include "../collector/collector.h"

#pragma GCC visibility push(hidden)

/* `caller` is the return address of the call that asked for the bytes. */
void count_allocation(size_t bytes, const void *caller);
/* Follows the size of the heap, for its peak. */
void change_heap(int64_t bytes);

#pragma GCC visibility pop

#endif
