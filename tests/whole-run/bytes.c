/* For two ranks. After each call of MPI come its calls and its bytes, summed over both. */
#include <mpi.h>
#include <stdio.h>

#define WORLD MPI_COMM_WORLD
static double out[1000], in[1000];

static void messages(int rank, int other) {
  MPI_Request requests[100];
  MPI_Status status;
  int flag, index, count, indices[100];
  for (int i = 0; i < 3; i++) {
    if (rank == 0) MPI_Send(out, 10, MPI_DOUBLE, 1, 0, WORLD); // expect: 3 240
    if (rank == 1) MPI_Recv(in, 1000, MPI_DOUBLE, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE); // expect: 3 240
  }
  MPI_Send(out, 10, MPI_DOUBLE, MPI_PROC_NULL, 0, WORLD); // expect: 2 0
  MPI_Recv(in, 10, MPI_DOUBLE, MPI_PROC_NULL, 0, WORLD, &status); // expect: 2 0
  MPI_Sendrecv(out, 4, MPI_INT, other, 0, in, 100, MPI_INT, other, 0, WORLD, &status); // expect: 2 64
  MPI_Get_count(&status, MPI_INT, &count);
  if (count != 4 || status.MPI_SOURCE != other) puts("the status is wrong");

  MPI_Datatype strided;
  MPI_Type_vector(5, 2, 7, MPI_DOUBLE, &strided);
  MPI_Type_commit(&strided);
  MPI_Irecv(in, 1000, MPI_DOUBLE, other, 0, WORLD, &requests[0]); // expect: 2 480
  MPI_Isend(out, 3, strided, other, 0, WORLD, &requests[1]); // expect: 2 480
  MPI_Type_free(&strided);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); // expect: 2 0

  for (int i = 0; i < 100; i++) MPI_Irecv(in + 10 * i, 10, MPI_DOUBLE, other, i, WORLD, &requests[i]); // expect: 200 8800
  for (int i = 0; i < 100; i++) MPI_Send(out, 1 + i % 10, MPI_DOUBLE, other, i, WORLD); // expect: 200 8800
  MPI_Wait(&requests[99], MPI_STATUS_IGNORE); // expect: 2 0
  MPI_Waitany(100, requests, &index, MPI_STATUS_IGNORE); // expect: 2 0
  do MPI_Test(&requests[98], &flag, MPI_STATUS_IGNORE); while (!flag);
  do MPI_Testany(100, requests, &index, &flag, &status); while (!flag);
  do MPI_Testall(20, requests, &flag, MPI_STATUSES_IGNORE); while (!flag);
  do MPI_Waitsome(100, requests, &count, indices, MPI_STATUSES_IGNORE); while (count != MPI_UNDEFINED);

  MPI_Irecv(in, 10, MPI_DOUBLE, other, 999, WORLD, &requests[0]); // expect: 2 0
  MPI_Cancel(&requests[0]);
  MPI_Wait(&requests[0], &status); // expect: 2 0

  MPI_Recv_init(in, 50, MPI_DOUBLE, other, 0, WORLD, &requests[0]); // expect: 2 0
  MPI_Send_init(out, 2, MPI_DOUBLE, other, 0, WORLD, &requests[1]); // expect: 2 0
  for (int i = 0; i < 5; i++) {
    MPI_Startall(2, requests); // expect: 10 320
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); // expect: 10 0
  }
  for (int i = 0; i < 2; i++) MPI_Request_free(&requests[i]); // expect: 4 0
}

static void collectives(int rank) {
  int counts[2] = {1, 3}, own[2] = {counts[rank], counts[rank]}, starts[2] = {0, 10};
  MPI_Request request;
  MPI_Barrier(WORLD); // expect: 2 0
  MPI_Bcast(out, 7, MPI_DOUBLE, 0, WORLD); // expect: 2 112
  MPI_Allreduce(MPI_IN_PLACE, in, 2, MPI_DOUBLE, MPI_SUM, WORLD); // expect: 2 32
  MPI_Reduce(out, in, 3, MPI_FLOAT, MPI_MAX, 1, WORLD); // expect: 2 24
  MPI_Gather(rank ? out : MPI_IN_PLACE, 2, rank ? MPI_INT : MPI_DATATYPE_NULL, in, 2, MPI_INT, 0, WORLD); // expect: 2 16
  MPI_Scatter(out, 5, MPI_INT, in, 5, MPI_INT, 0, WORLD); // expect: 2 40
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, counts, starts, MPI_DOUBLE, WORLD); // expect: 2 32
  MPI_Alltoall(out, 4, MPI_DOUBLE, in, 4, MPI_DOUBLE, WORLD); // expect: 2 128
  MPI_Alltoallv(out, counts, starts, MPI_INT, in, own, starts, MPI_INT, WORLD); // expect: 2 32
  MPI_Iallreduce(out, in, 6, MPI_INT, MPI_SUM, WORLD, &request); // expect: 2 48
  MPI_Wait(&request, MPI_STATUS_IGNORE); // expect: 2 0
}

static __attribute__((noinline)) void ends_in_a_call(void) {
  in[0] = 0;
  MPI_Scan(out, in, 2, MPI_INT, MPI_SUM, WORLD); // expect: 4 32
}

static void others(int rank) {
  ends_in_a_call();
  ends_in_a_call();
  MPI_File file;
  MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file); // expect: 2 0
  MPI_File_write_at(file, 80 * rank, out, 10, MPI_DOUBLE, MPI_STATUS_IGNORE); // expect: 2 160
  MPI_File_close(&file); // expect: 2 0
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  if (MPI_Send(out, 1, MPI_DATATYPE_NULL, 0, 0, WORLD) == MPI_SUCCESS) puts("no error"); // expect: 2 0
}

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv); // expect: 2 0
  MPI_Comm_rank(WORLD, &rank);
  messages(rank, 1 - rank);
  collectives(rank);
  others(rank);
  MPI_Finalize(); // expect: 2 0
}
