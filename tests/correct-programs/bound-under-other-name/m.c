void gpu_setup(void);
double field[100];
int main(void) {
#pragma acc enter data create(field)
  gpu_setup();
#pragma acc parallel loop present(field)
  for (int i = 0; i < 100; i++) field[i] += i;
}
