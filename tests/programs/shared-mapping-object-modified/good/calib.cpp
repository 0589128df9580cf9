#include "calib.h"
void Calibration::refit() {
  double a = 0, b = 0;
  for (const auto& p : pairs_) { a += p.first; b += p.second; }
  coef_.clear();
  coef_.push_back(0.0);
  coef_.push_back(b / a);
}
void Calibration::reverse() {
  for (auto& p : pairs_) std::swap(p.first, p.second);
  refit();
}
double Extractor::window(int run, Calibration cal) const {
  cal.reverse();
  double t = cal.apply(run);
  return t;
}
