/* Preloaded into every process of a wrapped build. A process that turns out to be a compiler replaces itself with
 * `accinst cc` before its own code runs. That catches compilers named by absolute paths and those behind MPI
 * wrappers, and no build file ever records anything but the real compiler. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static bool has_argument(int count, char **arguments, const char *pattern) {
    for (int index = 1; index < count; index++)
        if (fnmatch(pattern, arguments[index], FNM_EXTMATCH) == 0) return true;
    return false;
}

/* Adds a line to the build's log if a program seems to compile a source, so that accview can name it. */
static void note_unknown_compiler(const char *name, int count, char **arguments) {
    const char *log = getenv("ACCINST_LOG");
    bool is_plain_in_json = fnmatch("+([[:alnum:]_.+-])", name, FNM_EXTMATCH) == 0;
    bool has_source = has_argument(count, arguments, "+([! ]).@(c|C|cc|cpp|cxx|[fF]?(90|95|03|08))");
    bool has_compilers_flag = has_argument(count, arguments, "-@(O[0-3]|*open@(mp|acc)*|mp|acc|qsmp*)");
    if (!log || !is_plain_in_json || !has_source || !has_compilers_flag) return;
    int file = open(log, O_WRONLY | O_APPEND);
    if (file < 0) return;
    dprintf(file, "{\"unknown_compiler\":\"%s\"}\n", name);
    close(file);
}

/* glibc passes a constructor the program's arguments. */
static __attribute__((constructor)) void hand_over(int count, char **arguments) {
    const char *wrapper = getenv("ACCINST_WRAPPER"), *pattern = getenv("ACCINST_COMPILERS");
    char *program = (char *)getauxval(AT_EXECFN);
    if (!wrapper || !pattern || !program || count < 1 || getenv("ACCINST_INSIDE")) return;
    /* For a script, the arguments are its interpreter's. The compiler that it calls is caught in turn. */
    const char *name = basename(program);
    if (strcmp(name, basename(arguments[0])) != 0) return;
    if (fnmatch(pattern, name, FNM_EXTMATCH) != 0) {
        note_unknown_compiler(name, count, arguments);
        return;
    }

    char **command = calloc((size_t)count + 3, sizeof *command);
    if (!command) return;
    command[0] = (char *)wrapper;
    command[1] = "cc";
    command[2] = program;
    memcpy(command + 3, arguments + 1, (size_t)(count - 1) * sizeof *command);
    execv(wrapper, command);
    perror("accinst: this compiler runs unwrapped, because the wrapper did not start");
}
