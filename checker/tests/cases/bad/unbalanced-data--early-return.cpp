// expect: warning 6-7
int count_above(int n, int limit)
{
  int table[64];
  for (int i = 0; i < 64; ++i) table[i] = i * n;
#pragma acc enter data copyin(table)
  if (limit < 0) return 64;
  int c = 0;
#pragma acc parallel loop present(table) reduction(+:c)
  for (int i = 0; i < 64; ++i)
    c += table[i] > limit;
#pragma acc exit data delete(table)
  return c;
}
