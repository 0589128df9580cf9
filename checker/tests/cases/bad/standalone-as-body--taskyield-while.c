// expect: error 7-8
int poll_request(int id);
void await_request(int id)
{
#pragma omp task firstprivate(id)
    {
        while (!poll_request(id))
#pragma omp taskyield
        (void)poll_request(id + 1);
    }
#pragma omp taskwait
}
