/* The nanoseconds of some calls of MPI that do next to nothing, as the quickest of many rounds. For one rank. */
#include <mpi.h>
#include <stdio.h>

enum { CALLS = 30000, ROUNDS = 41 };
static double out, in;

void fortran_sends_(const int *calls);

static void sends(void) {
    for (int i = 0; i < CALLS; i++) MPI_Send(&out, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
}

static void reductions(void) {
    for (int i = 0; i < CALLS; i++) MPI_Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF);
}

static void exchanges(void) {
    for (int i = 0; i < CALLS / 3; i++) {
        MPI_Request request;
        MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &request);
        MPI_Send(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

static void fortran(void) { fortran_sends_(&(int){CALLS}); }

int main(int count, char **arguments) {
    void (*const kinds[])(void) = {sends, reductions, exchanges, fortran};
    double best[] = {1e9, 1e9, 1e9, 1e9};
    MPI_Init(&count, &arguments);
    for (int round = 0; round < ROUNDS; round++)
        for (int kind = 0; kind < 4; kind++) {
            double start = MPI_Wtime();
            kinds[kind]();
            double each = (MPI_Wtime() - start) * 1e9 / CALLS;
            if (each < best[kind]) best[kind] = each;
        }
    printf("%.1f %.1f %.1f %.1f\n", best[0], best[1], best[2], best[3]);
    MPI_Finalize();
}
