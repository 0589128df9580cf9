#ifndef CMAT_H
#define CMAT_H
typedef struct { double re, im; } Cplx;
void product_hh(int n, const Cplx *a, const Cplx *b, Cplx *c);
#endif
