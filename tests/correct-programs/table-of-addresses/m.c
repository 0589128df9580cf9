static double u[100], v[100];
static double *fields[] = {u, v};
static void upload(void) {
  for (int k = 0; k < 2; k++) { double *p = fields[k];
#pragma acc enter data copyin(p[0:100])
  }
}
int main(void) {
  upload();
#pragma acc parallel loop present(u, v)
  for (int i = 0; i < 100; i++) u[i] = v[i];
}
