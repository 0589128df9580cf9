static double table[100];
static bool upload() {
#pragma acc enter data copyin(table)
  return true;
}
static bool ready = upload();
int main() {
#pragma acc parallel loop present(table)
  for (int i = 0; i < 100; i++) table[i] = i;
}
