// expect: none
template <unsigned Bits>
void mark_powers(char *flag)
{
  #pragma omp parallel for
  for (unsigned b = 1; b < Bits; b += 1) {
    if ((b & (b - 1)) == 0)
      flag[b] = 1;
  }
}
template void mark_powers<256>(char *);
