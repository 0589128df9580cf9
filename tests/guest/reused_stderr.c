/* The program has no descriptor to spare, and has made its own file of the one that was stderr. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

int main(void) {
    close(STDERR_FILENO);
    int results = open("results", O_RDWR | O_CREAT | O_TRUNC, 0666);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3});
#pragma omp parallel num_threads(1)
    puts("ran");
    printf("%d %ld\n", results, (long)lseek(results, 0, SEEK_END));
}
