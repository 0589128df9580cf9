// expect: error 5-8
void strip(int n, char *s)
{
    int pos;
#pragma omp parallel for
    for (pos = 0; pos < n; pos++) {
        if (s[pos] == '#')
            pos += 2;
        else
            s[pos] &= 0x7f;
    }
}
