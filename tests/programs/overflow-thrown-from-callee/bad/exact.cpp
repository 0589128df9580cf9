#include "exact.h"
#include <climits>
int checked_product(int a, int b) {
  long long p = (long long)a * b;
  if (p > INT_MAX || p < INT_MIN) throw TooLarge(); // MISTAKE
  return (int)p;
}
