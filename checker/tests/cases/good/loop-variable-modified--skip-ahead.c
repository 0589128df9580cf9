// expect: none
void strip(int n, char *s)
{
    int pos;
#pragma omp parallel for
    for (pos = 0; pos < n; pos++) {
        if (s[pos] == '#')
            continue;
        else
            s[pos] &= 0x7f;
    }
}
