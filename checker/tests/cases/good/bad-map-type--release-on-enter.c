// expect: none
void bring(int n, double *u)
{
#pragma omp target enter data map(to: u[0:n])
}
