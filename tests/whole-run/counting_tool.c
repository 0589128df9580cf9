/* A PMPI tool, which prints how many broadcasts it has seen. */
#include <mpi.h>
#include <stdio.h>

static int broadcasts;

int MPI_Bcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm communicator) {
  broadcasts++;
  return PMPI_Bcast(data, count, type, root, communicator);
}

int MPI_Finalize(void) {
  printf("tool saw %d\n", broadcasts);
  return PMPI_Finalize();
}
