// expect: error 7-7
double cost(int);
void tabulate(int n, double *out)
{
#pragma omp parallel
    {
#pragma omp for schedule(dynamic, 0)
        for (int job = 0; job < n; job++)
            out[job] = cost(job);
    }
}
