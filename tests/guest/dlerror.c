/* An error of the loader's stays pending across a program's first regions, and no other appears. */
#include <dlfcn.h>
#include <stdio.h>

int main(void) {
    int count = 0;
    dlopen("absent.so", RTLD_NOW);
#pragma omp parallel num_threads(1)
#pragma omp task shared(count)
    count++;
    const char *error = dlerror();
    printf("%s\n", error ? error : "none");
#pragma omp critical
    count++;
    printf("%d %d\n", count, dlerror() == NULL);
}
