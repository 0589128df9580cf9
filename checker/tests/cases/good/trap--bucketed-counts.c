// expect: none
void tally(int buckets, const int *start, const int *keys, int *counts)
{
#pragma omp parallel for
  for (int b = 0; b < buckets; b++)
    for (int k = start[b]; k < start[b + 1]; k++)
      counts[keys[k]]++;
}
