// expect: none
unsigned next_random(void)
{
    static unsigned state = 12345u;
    static unsigned calls = 0;
#pragma omp threadprivate(state, calls)
    calls++;
    state = state * 1664525u + 1013904223u;
    return state + calls;
}
