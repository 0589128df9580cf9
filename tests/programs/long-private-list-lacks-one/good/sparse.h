#ifndef SPARSE_H
#define SPARSE_H
typedef struct { int rows; int *ptr, *col; double *val; } Sparse;
void coarse_weights(const Sparse *m, const int *is_coarse, double *weight);
#endif
