// expect: none
void relu(int n, float *x)
{
    if (n > 0) {
#pragma acc parallel loop copy(x[0:n])
        for (int i = 0; i < n; i++)
            if (x[i] < 0.0f)
                x[i] = 0.0f;
    }
}
