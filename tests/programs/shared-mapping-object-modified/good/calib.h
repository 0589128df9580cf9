#pragma once
#include <utility>
#include <vector>
class Calibration {
public:
  void add(double from, double to) { pairs_.emplace_back(from, to); refit(); }
  void reverse();
  double apply(double x) const { return coef_[0] + coef_[1] * x; }
private:
  void refit();
  std::vector<std::pair<double, double>> pairs_;
  std::vector<double> coef_;
};
struct Extractor {
  double window(int run, Calibration cal) const;
};
