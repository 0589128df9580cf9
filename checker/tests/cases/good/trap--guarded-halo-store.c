// expect: none
// The guard keeps the halo, tile[0..3], apart from the interior, tile[4..67].
void load(float *tile, const float *in) {
#pragma omp parallel for
  for (int j = 0; j < 64; j++) {
    tile[j + 4] = in[j];
    if (j < 4)
      tile[j] = 0;
  }
}
