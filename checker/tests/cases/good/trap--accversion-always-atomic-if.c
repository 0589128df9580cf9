// expect: none
void bin(int n, const int *key, int *count, int may_collide)
{
#pragma acc parallel loop copyin(always: key[0:n]) copy(count[0:256])
  for (int i = 0; i < n; i++) {
    int k = key[i] & 255;
#pragma acc atomic update if(may_collide)
    count[k] += 1;
  }
}
