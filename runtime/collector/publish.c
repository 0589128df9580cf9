/* On a host where no accview runs, a thread copies the records to the run's folder once a second. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector.h"

char snapshot_path[PATH_MAX + 160];
static pthread_mutex_t publishing = PTHREAD_MUTEX_INITIALIZER;
static int timed_threads;
static bool has_publisher;

/* Each word is read in one load, which write() does not promise. */
static int write_records(int file) {
    enum { BUFFERED_RECORDS = 1024, RECORD_WORDS = sizeof(struct record) / sizeof(uint64_t) };
    static uint64_t buffer[BUFFERED_RECORDS][RECORD_WORDS];
    size_t total = header->records;
    for (size_t done = 0; done < total; done += BUFFERED_RECORDS) {
        size_t count = total - done < BUFFERED_RECORDS ? total - done : BUFFERED_RECORDS;
        for (size_t at = 0; at < count; at++) {
            const _Atomic uint64_t *words = (const _Atomic uint64_t *)record_at((uint32_t)(done + at));
            for (size_t word = 0; word < RECORD_WORDS; word++)
                buffer[at][word] = atomic_load_explicit(&words[word], memory_order_acquire);
        }
        ssize_t written = write(file, buffer, count * sizeof *buffer);
        if (written != (ssize_t)(count * sizeof *buffer)) return written < 0 ? errno : ENOSPC;
    }
    return 0;
}

int publish(void) {
    AS_GUEST;
    char draft[sizeof snapshot_path + 4];
    snprintf(draft, sizeof draft, "%s.new", snapshot_path);
    pthread_mutex_lock(&publishing);
    header->seen = ticks();
    int file = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    int error = file < 0 ? errno : write_records(file);
    if (file >= 0 && close(file) != 0 && !error) error = errno;
    if (!error && rename(draft, snapshot_path) != 0) error = errno;
    if (error) unlink(draft);
    pthread_mutex_unlock(&publishing);
    return error;
}

/* It ends with the last timed thread, because a process lasts as long as any of its threads. */
static void *keep_publishing(void *unused) {
#ifdef SYS_close_range
    /* With a table of descriptors of its own, it cannot change the numbers that the program gets. */
    enum { UNSHARE = 2 };
    syscall(SYS_close_range, 0, ~0u, UNSHARE);
#endif
    for (bool goes_on = true; goes_on && !header->finished; sleep(1)) {
        pthread_mutex_lock(&store_lock);
        has_publisher = goes_on = timed_threads > 0;
        pthread_mutex_unlock(&store_lock);
        publish();
    }
    return unused;
}

void count_timed_threads(int change) {
    timed_threads += change;
    if (has_publisher || change < 0 || !*snapshot_path) return;
    sigset_t all, before;
    pthread_t publisher;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    has_publisher = pthread_create(&publisher, NULL, keep_publishing, NULL) == 0;
    if (has_publisher) pthread_detach(publisher);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void forget_publisher(void) {
    publishing = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    *snapshot_path = '\0';
    timed_threads = 0;
    has_publisher = false;
}
