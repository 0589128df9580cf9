/* Heat spreads over a square plate from a heater on its top edge. */
#pragma once

/* The plate is n by n cells, stored row after row. */
void heat_top_edge(double *now, int n, double temperature);
void diffuse(double *now, double *next, int n);
double mean_temperature(const double *now, int n);
void print_probe(const double *now, int n, int step);
