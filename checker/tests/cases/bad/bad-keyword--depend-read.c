// expect: error 11-11
void consume(int);
void pipeline(void)
{
    int token = 0;
#pragma omp parallel
#pragma omp single
    {
#pragma omp task depend(out: token)
        token = 42;
#pragma omp task depend(read: token)
        consume(token);
    }
}
