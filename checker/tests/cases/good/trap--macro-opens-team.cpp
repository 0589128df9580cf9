// expect: none
#define TEAM _Pragma("omp parallel")
#define ATOMICALLY _Pragma("omp atomic")

int main()
{
  long odd = 0;
  TEAM
  {
#pragma omp for
    for (int i = 0; i < 1000; ++i) {
      ATOMICALLY
      odd += i & 1;
    }
  }
  return odd != 500;
}
