// expect: none
#define NC 4
static float coef[NC] = {1.f, .5f, .25f, .125f};
#pragma acc declare copyin(coef)

void weigh(int n, float *y)
{
#pragma acc parallel loop copy(y[0:n])
    for (int i = 0; i < n; i++)
        y[i] *= coef[i % NC];
}
