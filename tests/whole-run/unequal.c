/* Two ranks of two threads, which sleep for unequal times. Each prints how long it really took for its serial part,
 * for each thread's part and in MPI, and the time from MPI_Init to MPI_Finalize. */
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

static double nap(int milliseconds) {
  double start = omp_get_wtime();
  usleep(1000 * milliseconds);
  return omp_get_wtime() - start;
}

int main(int argc, char **argv) {
  int rank, provided;
  double work[2], in_mpi;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  double start = omp_get_wtime();
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double serial = nap(300);
#pragma omp parallel num_threads(2)
  {
#pragma omp for
    for (int thread = 0; thread < 2; thread++) work[thread] = nap((400 + 800 * rank) / (1 + thread));
#pragma omp master
    {
      in_mpi = omp_get_wtime();
      MPI_Barrier(MPI_COMM_WORLD);
      in_mpi = omp_get_wtime() - in_mpi;
    }
  }
  printf("%d %f %f %f %f %f\n", rank, serial, work[0], work[1], in_mpi, omp_get_wtime() - start);
  MPI_Finalize();
}
