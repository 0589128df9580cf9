#include "calib.h"
void Calibration::refit() {
  double a = 0, b = 0;
  for (const auto& p : pairs_) { a += p.first; b += p.second; }
  coef_.clear(); // MISTAKE
  coef_.push_back(0.0); // MISTAKE
  coef_.push_back(b / a); // MISTAKE
}
void Calibration::reverse() {
  for (auto& p : pairs_) std::swap(p.first, p.second); // MISTAKE
  refit(); // MISTAKE
}
double Extractor::window(int run, Calibration& cal) const { // MISTAKE
  cal.reverse(); // MISTAKE
  double t = cal.apply(run);
  cal.reverse(); // MISTAKE
  return t;
}
