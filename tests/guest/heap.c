/* Where the next block lies, and how much of the heap is in use, after regions and tasks of every kind. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

static void nest(int depth) {
#pragma omp taskgroup
    if (depth) nest(depth - 1);
}

int main(void) {
    char *first = malloc(1000);
    int cells[300] = {0};
#pragma omp parallel num_threads(1)
    {
        nest(200);
        for (int i = 0; i < 3000; i++) {
#pragma omp task depend(in : cells[0]) depend(inout : cells[i % 300]) if (0)
            cells[i % 300]++;
        }
    }
    char *last = malloc(100000);
    printf("%td %zu\n", last - first, mallinfo2().uordblks);
}
