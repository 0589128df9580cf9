// expect: none
namespace tables {
double lut[3] = {0.25, 0.5, 0.25};
#pragma acc declare copyin(lut)

#pragma acc routine seq
double weight(int k)
{
  return lut[k % 3];
}
}
