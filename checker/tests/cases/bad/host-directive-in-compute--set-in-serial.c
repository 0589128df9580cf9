// expect: error 4-7
void stamp(int *flag, int q)
{
#pragma acc serial copyout(flag[0:1])
    {
        if (q > 0) {
#pragma acc set default_async(q)
        }
        flag[0] = q;
    }
}
