// expect: none
double cost(int);
void tabulate(int n, double *out)
{
#pragma omp parallel
    {
#pragma omp for schedule(dynamic, 1)
        for (int job = 0; job < n; job++)
            out[job] = cost(job);
    }
}
