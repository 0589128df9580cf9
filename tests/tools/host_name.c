/* Preloaded to play several hosts, with no need for a namespace: the host is called $HOST_NAME, or else "login". */
#include <stdio.h>
#include <stdlib.h>

int gethostname(char *name, size_t size) {
    const char *given = getenv("HOST_NAME");
    snprintf(name, size, "%s", given ? given : "login");
    return 0;
}
