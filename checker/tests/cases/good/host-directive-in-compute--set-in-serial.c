// expect: none
void stamp(int *flag, int q)
{
#pragma acc set default_async(q)
#pragma acc serial copyout(flag[0:1])
    {
        if (q > 0) {
        }
        flag[0] = q;
    }
}
