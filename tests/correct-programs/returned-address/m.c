static double u[100];
static double *field(void) { return u; }
static void up(double *p) {
#pragma acc enter data copyin(p[0:100])
}
int main() {
  up(field());
#pragma acc parallel loop present(u)
  for (int i = 0; i < 100; i++) u[i] = i;
}
