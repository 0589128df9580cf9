/* Preloaded into every process of a wrapped build. A process that turns out to be a compiler replaces itself with
 * `accinst cc` before its own code runs. That catches compilers named by absolute paths and those behind MPI
 * wrappers, and no build file ever records anything but the real compiler. */
#define _GNU_SOURCE
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* glibc passes a constructor the program's arguments. */
static __attribute__((constructor)) void hand_over(int count, char **arguments) {
    const char *wrapper = getenv("ACCINST_WRAPPER"), *pattern = getenv("ACCINST_COMPILERS");
    char *program = (char *)getauxval(AT_EXECFN);
    if (!wrapper || !pattern || !program || count < 1 || getenv("ACCINST_INSIDE")) return;
    /* For a script, the arguments are its interpreter's. The compiler that it calls is caught in turn. */
    const char *name = basename(program);
    if (strcmp(name, basename(arguments[0])) != 0 || fnmatch(pattern, name, FNM_EXTMATCH) != 0) return;

    char **command = calloc((size_t)count + 3, sizeof *command);
    if (!command) return;
    command[0] = (char *)wrapper;
    command[1] = "cc";
    command[2] = program;
    memcpy(command + 3, arguments + 1, (size_t)(count - 1) * sizeof *command);
    execv(wrapper, command);
    perror("accinst: this compiler runs unwrapped, because the wrapper did not start");
}
