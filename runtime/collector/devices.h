/* Charges what a device does to the directive that the thread is in. */
#ifndef ACCINST_DEVICES_H
#define ACCINST_DEVICES_H

#include "collector.h"

#pragma GCC visibility push(hidden)

enum { NOT_TIMED = -1 };

struct construct {
    bool is_on_host;
    /* It may return before its work is done. */
    bool is_deferred;
    /* All its transfers will be told of. */
    bool is_watched;
};

/* devices.c */
/* Call it for each new timer, before its directive runs. */
void watch_devices(const struct region *region);
/* Call it when the program registers code for a device, since a routine may move data before any directive runs. */
void watch_device_code(void);
void note_construct(struct construct construct);
/* Times are in ticks, on the device. */
void note_launch(int64_t time);
void note_transfer(enum direction direction, const void *host_address, size_t bytes, int64_t time);

/* Call these around what the runtime does at either end of a data region. */
void begin_data_edge(void);
void end_data_edge(void);

/* The thread's record for the directive that it is in, or null. */
struct record *record_of_cause(enum kind kind, uint32_t link);
void count_transfer(struct record *record, size_t bytes);
/* `host_address` is null if it is not known. */
void count_if_repeated(struct record *record, const void *host_address, size_t bytes);
/* If so, repeats are found by the addresses that it gives. Those that the driver sees may be of a pinned
 * buffer, through which the runtime copies everything. libgomp tells only of its own block of arguments. */
extern _Atomic bool runtime_tells_of_transfers;

/* cupti.c. While `watches_cuda`, it counts the launches and transfers that the runtimes cannot time. */
extern _Atomic bool watches_cuda;
void watch_cuda(void);

/* openacc.c */
void register_with_openacc(void);

#pragma GCC visibility pop

#endif
