// expect: error 7-8
void advance(int n, int *cursor)
{
#pragma acc parallel loop copy(cursor[0:1])
    for (int i = 0; i < n; i++) {
        if (i & 1) {
#pragma acc atomic update
            cursor[0] %= 7;
        }
    }
}
