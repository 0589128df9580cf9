// expect: warning 8-8
double table[64][32];
void sweep(void)
{
#pragma omp parallel for
  for (int i = 1; i < 64; i++)
    for (int j = 0; j < 32; j++)
      table[i][j] += table[i][j - 1];
}
