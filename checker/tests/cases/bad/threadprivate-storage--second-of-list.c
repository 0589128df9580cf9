// expect: error 6-6
unsigned next_random(void)
{
    static unsigned state = 12345u;
    unsigned calls = 0;
#pragma omp threadprivate(state, calls)
    calls++;
    state = state * 1664525u + 1013904223u;
    return state + calls;
}
