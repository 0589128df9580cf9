/* A thread with a pending cancellation passes through the first regions, which have no cancellation point. */
#include <pthread.h>
#include <stdio.h>

static int count;

static void *work(void *unused) {
    pthread_cancel(pthread_self());
#pragma omp parallel num_threads(1)
    {
#pragma omp task
        count++;
#pragma omp barrier
    }
    return unused;
}

int main(void) {
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, &result);
    printf("%d %d\n", count, result == PTHREAD_CANCELED);
}
