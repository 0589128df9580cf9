// expect: error 4-4
void bring(int n, double *u)
{
#pragma omp target enter data map(release: u[0:n])
}
