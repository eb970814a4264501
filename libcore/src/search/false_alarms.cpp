#include "stretto/search/false_alarms.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "stretto/base/significance.hpp"

namespace stretto {
namespace {

constexpr double kLogOfNone = -std::numeric_limits<double>::infinity();

double node_of_sigma(double sigma) {
  return 8.0 * std::asinh(sigma / 4.0);
}

}  // namespace

double FalseAlarms::sigma_of_node(double node) {
  return 4.0 * std::sinh(node / 8.0);
}

FalseAlarms::FalseAlarms() {
  log_counts_.fill(kLogOfNone);
}

FalseAlarms& FalseAlarms::operator+=(const FalseAlarms& other) {
  std::ranges::transform(log_counts_, other.log_counts_, log_counts_.begin(), log_of_sum);
  return *this;
}

double FalseAlarms::log10_expected(double sigma) const {
  if (log_counts_.front() == kLogOfNone) {
    return kLogOfNone;
  }
  const double place = node_of_sigma(std::max(0.0, sigma));
  // Interpolate with a cubic through four nodes. Past the last node, extrapolate linearly.
  const double inside = std::min<double>(place, kNodes - 1);
  const int first = std::clamp(static_cast<int>(inside) - 1, 0, kNodes - 4);
  const double* y = &log_counts_[first];
  const double u = inside - first;
  const double third = y[3] - 3.0 * (y[2] - y[1]) - y[0];
  const double second = y[2] - 2.0 * y[1] + y[0] + third * (u - 2.0) / 3.0;
  const double cubic = y[0] + u * (y[1] - y[0] + second * (u - 1.0) / 2.0);
  // The cubic would overshoot where sifting makes the count level off.
  const int node = std::min(static_cast<int>(inside), kNodes - 2);
  const double between = std::clamp(cubic, log_counts_[node + 1], log_counts_[node]);
  return (between + (place - inside) * (y[3] - y[2])) / std::numbers::ln10;
}

double FalseAlarms::expected(double sigma) const {
  return std::max(std::pow(10.0, log10_expected(sigma)), std::numeric_limits<double>::min());
}

double FalseAlarms::sigma_for(double count) const {
  int hundredths = 0;
  while (expected(hundredths / 100.0) > count) {
    ++hundredths;
  }
  return hundredths / 100.0;
}

}  // namespace stretto
