#pragma once
#include <exception>
struct TooLarge : std::exception {};
int checked_product(int a, int b);
