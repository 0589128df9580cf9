// expect: error 4-5
void relu(int n, float *x)
{
#pragma acc parallel loop copy(x[0:n])
    if (n > 0) {
        for (int i = 0; i < n; i++)
            if (x[i] < 0.0f)
                x[i] = 0.0f;
    }
}
