#pragma once
#include <cmath>
#include <stdexcept>
#define REQUIRE_FINITE(v) do { if (!std::isfinite(v)) throw std::runtime_error("not finite"); } while (0) // MISTAKE
