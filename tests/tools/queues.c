/* An asynchronous kernel, and transfers of known size, for a machine that has a GPU. */
enum { N = 1 << 20 };
static double a[N];

int main(void) {
#pragma acc data copy(a)
    {
#pragma acc parallel loop async(1)
        for (int i = 0; i < N; i++)
            for (int k = 0; k < 100000; k++) a[i] = a[i] * 0.999 + 1;
#pragma acc wait(1)
        a[0] = 0;
#pragma acc update self(a[0 : 1000])
    }
    return a[0] < 999;
}
