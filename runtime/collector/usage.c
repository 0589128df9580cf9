/* Notes what the kernel says of the process's memory, as it ends. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "collector.h"

/* getrusage has this too, but counts what the process had before it called exec. */
static int64_t peak_resident_bytes(void) {
    char text[2048] = "";
    int file = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    if (file < 0) return 0;
    const char *line = read(file, text, sizeof text - 1) > 0 ? strstr(text, "VmHWM:") : NULL;
    close(file);
    return line ? 1024 * strtoll(line + strlen("VmHWM:"), NULL, 10) : 0;
}

void note_usage(void) {
    AS_GUEST;
    struct rusage usage;
    struct thread *thread = getrusage(RUSAGE_SELF, &usage) == 0 ? current_thread : NULL;
    struct region *name = thread ? find_region("usage") : NULL;
    if (!name) return;
    struct record *record = record_for(thread, name, KIND_USAGE, 0);
    PUT(record->usage.minor_faults, usage.ru_minflt);
    PUT(record->usage.major_faults, usage.ru_majflt);
    PUT(record->usage.system_microseconds, (int64_t)usage.ru_stime.tv_sec * 1000000 + usage.ru_stime.tv_usec);
    PUT(record->usage.peak_resident_bytes, peak_resident_bytes());
}
