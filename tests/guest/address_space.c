/* Nearly all of a limited address space is still the program's after a region. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

int main(void) {
    setrlimit(RLIMIT_AS, &(struct rlimit){400 << 20, 400 << 20});
#pragma omp parallel num_threads(1)
    puts("ran");
    void *volatile most = malloc(370 << 20);
    printf("%d\n", most != NULL);
}
