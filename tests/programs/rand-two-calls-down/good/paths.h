#ifndef PATHS_H
#define PATHS_H
void price_paths(float *payoff, int n);
#endif
