/* The tool side of the OpenACC profiling interface. The declarations follow chapter 5 of OpenACC 3.3. */
#define _GNU_SOURCE
#include <sys/types.h>

#include "devices.h"

enum acc_event {
    ENTER_DATA_START = 10,
    ENTER_DATA_END = 11,
    EXIT_DATA_START = 12,
    EXIT_DATA_END = 13,
    UPDATE_START = 14,
    COMPUTE_CONSTRUCT_START = 16,
    ENQUEUE_LAUNCH_START = 18,
    ENQUEUE_UPLOAD_START = 20,
    ENQUEUE_DOWNLOAD_START = 22,
};
/* Each vendor chooses these values. GCC and LLVM agree on the first. NVHPC's are not known. */
enum { DEVICE_HOST = 2, SYNC_IN_GCC = -2, SYNC_IN_LLVM = -1 };

struct profile_info {
    enum acc_event event;
    int valid_bytes, version, device_type, device_number, thread;
    ssize_t async;
};

struct data_info {
    enum acc_event event;
    int valid_bytes, parent_construct, is_implicit;
    void *tool_info;
    const char *variable;
    size_t bytes;
    const void *host_address;
};

typedef void callback(const struct profile_info *, const struct data_info *, void *);
typedef void registrar(enum acc_event, callback *, int);

/* libgomp tells of none of the program's transfers, only of its own block of arguments. */
static _Atomic bool tells_of_transfers;

/* A runtime other than libgomp may mean `acc_async_sync` by either value, so neither proves a queue. */
static bool is_queued(ssize_t async) {
    bool is_libgomp = !tells_of_transfers;
    return async != SYNC_IN_GCC && (is_libgomp || async != SYNC_IN_LLVM);
}

static void on_event(const struct profile_info *info, const struct data_info *data, void *api) {
    (void)api;
    bool is_on_host = info->device_type == DEVICE_HOST;
    switch (info->event) {
    case ENQUEUE_LAUNCH_START:
        if (!is_on_host) note_launch(NOT_TIMED);
        break;
    case ENQUEUE_UPLOAD_START:
    case ENQUEUE_DOWNLOAD_START:
        if (tells_of_transfers)
            note_transfer(info->event == ENQUEUE_UPLOAD_START ? TO_DEVICE : FROM_DEVICE, data->host_address,
                          data->bytes, NOT_TIMED);
        break;
    default:
        note_construct((struct construct){.is_on_host = is_on_host && info->event == COMPUTE_CONSTRUCT_START,
                                          .is_deferred = !is_on_host && is_queued(info->async),
                                          .is_watched = !is_on_host && (tells_of_transfers || watches_cuda)});
    }
}

static void on_data_edge(const struct profile_info *info, const struct data_info *data, void *api) {
    (void)data, (void)api;
    (info->event == ENTER_DATA_START || info->event == EXIT_DATA_START ? begin_data_edge : end_data_edge)();
}

static bool is_in_libgomp(registrar *add) { return accinst_find_symbol_in("GOACC_parallel_keyed", (void *)add); }

EXPORT void acc_register_library(registrar *add, void *remove, void *look_up) {
    static atomic_flag is_registered = ATOMIC_FLAG_INIT;
    (void)remove, (void)look_up;
    if (atomic_flag_test_and_set(&is_registered)) return;
    tells_of_transfers = !is_in_libgomp(add);
    if (tells_of_transfers) runtime_tells_of_transfers = true;
    for (int event = ENTER_DATA_START; event <= ENQUEUE_DOWNLOAD_START; event += 2)
        add((enum acc_event)event, on_event, 0);
    /* libgomp starts its device before these events, so gomp.c times its data regions. */
    for (int event = ENTER_DATA_START; tells_of_transfers && event <= EXIT_DATA_END; event++)
        add((enum acc_event)event, on_data_edge, 0);
}

/* libgomp does not look for `acc_register_library` in a preloaded library. */
void register_with_openacc(void) {
    registrar *add;
    *(void **)&add = accinst_find_symbol("acc_prof_register");
    if (add) acc_register_library(add, NULL, NULL);
}
