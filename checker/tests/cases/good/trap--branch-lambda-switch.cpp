// expect: none
void classify(int n, const int *code, int *out)
{
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    auto sign = [](int v) -> int { if (v < 0) return -1; return v > 0; };
    switch (code[i] % 3) {
    case 0: out[i] = 0; continue;
    case 1: out[i] = sign(code[i]); break;
    default: out[i] = 7; goto done;
    }
    do { if (out[i] > 0) break; out[i] = 9; } while (0);
  done:;
  }
}
