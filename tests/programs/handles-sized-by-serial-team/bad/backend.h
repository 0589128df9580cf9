#pragma once
void backend_start();
void backend_stop();
double backend_multiply(double a, double b);
