extern void upload_(void);
extern double field[100];
int main(void) {
  upload_();
#pragma acc parallel loop present(field)
  for (int i = 0; i < 100; i++) field[i] = i;
}
