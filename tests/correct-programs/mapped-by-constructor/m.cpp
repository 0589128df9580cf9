double table[100];
struct Device {
  Device() {
#pragma acc enter data copyin(table)
  }
  ~Device() {
#pragma acc exit data delete(table)
  }
};
int main() {
  Device device;
#pragma acc parallel loop present(table)
  for (int i = 0; i < 100; i++) table[i] = i;
#pragma acc update self(table)
  return table[0];
}
