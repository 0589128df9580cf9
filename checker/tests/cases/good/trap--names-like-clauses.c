// expect: none
double tally(int gang, const double *vector, double *copy, int async)
{
  double reduction = 0.0;
#pragma acc parallel loop gang, vector, num_gangs(gang), copyin(vector[0:async]), \
    copy(copy[0:async]), reduction(+:reduction)
  for (int seq = 0; seq < async; seq++) {
    copy[seq] += vector[seq];
    reduction += copy[seq];
  }
  return reduction;
}
