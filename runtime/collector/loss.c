/* Tells accview that figures will be missing, even from a process that can no longer open a file. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collector.h"

_Atomic bool has_lost;
/* The byte of the file `loss`. The mapping outlasts a fork, a change of user or of root, and a lack of descriptors. */
static _Atomic unsigned char *loss_byte;

void prepare_for_loss(const char *folder) {
    AS_GUEST;
    char path[PATH_MAX + 8];
    snprintf(path, sizeof path, "%s/loss", folder);
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0) return;
    struct stat status;
    bool has_byte = fstat(file, &status) == 0 && status.st_size > 0;
    void *mapping = has_byte ? mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    if (mapping != MAP_FAILED) loss_byte = mapping;
    close(file);
}

/* A closed pipe or a limit on file sizes answers a write with a signal, which would end the program. */
static void say(const char *text) {
    sigset_t deadly, before;
    sigemptyset(&deadly);
    sigaddset(&deadly, SIGPIPE);
    sigaddset(&deadly, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &deadly, &before);
    if (write(STDERR_FILENO, text, strlen(text)) < 0) sigtimedwait(&deadly, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* The program's stderr is the last resort, since by now it may be one of the program's own files. */
void report_loss(int error) {
    if (atomic_exchange(&has_lost, true)) return;
    AS_GUEST;
    if (header) header->loss = (uint64_t)error;
    if (loss_byte) *loss_byte = (unsigned char)error;
    if (header || loss_byte) return;
    char text[200];
    snprintf(text, sizeof text,
             "accview: cannot write the profile (%s); the program goes on, and figures will be missing\n",
             strerror(error));
    say(text);
}
