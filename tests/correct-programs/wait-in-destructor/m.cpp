#include <cstdio>
#include <memory>

struct Fence {
  ~Fence() {
#pragma acc wait
  }
};

static void fill(double *a) {
  Fence fence;
#pragma acc parallel loop async(1) copyout(a[0:100])
  for (int i = 0; i < 100; i++) a[i] = i;
  return;
}

int main() {
  double a[100], b[100], c[100], d[100];
  {
    Fence fence;
#pragma acc parallel loop async(1) copyout(a)
    for (int i = 0; i < 100; i++) a[i] = i;
  }
  printf("%f\n", a[1]);

  Fence *plain = new Fence;
#pragma acc parallel loop async(1) copyout(b)
  for (int i = 0; i < 100; i++) b[i] = i;
  delete plain;
  printf("%f\n", b[1]);

  std::unique_ptr<Fence> owner(new Fence);
#pragma acc parallel loop async(1) copyout(c)
  for (int i = 0; i < 100; i++) c[i] = i;
  owner.reset();
  printf("%f\n", c[1]);

  fill(d);
  printf("%f\n", d[1]);
}
