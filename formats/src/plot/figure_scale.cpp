#include "plot/figure_scale.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace stretto {

Scale::Scale(const PlotAxis& axis)
    : axis_(axis), low_(position_of(axis.low)), high_(position_of(axis.high)) {
  if (!std::isfinite(high_ - low_)) {
    low_ = 0.0;
    high_ = 1.0;
  } else if (std::abs(high_ - low_) <= 1e-6 * std::max(std::abs(low_), 1e-30)) {
    const double margin = std::max(1.0, 0.01 * std::abs(low_));
    low_ -= margin;
    high_ += margin;
  }
}

double Scale::position_of(double value) const {
  return axis_.logarithmic ? std::log10(value) : value;
}

double Scale::fraction_of(double value) const {
  return (position_of(value) - low_) / (high_ - low_);
}

std::vector<AxisTick> Scale::ticks(int max_numbers) const {
  constexpr double kRounding = 1e-9;
  std::vector<AxisTick> ticks = !axis_.ticks.empty() ? axis_.ticks
                                : axis_.logarithmic  ? logarithmic_ticks()
                                                     : linear_ticks(max_numbers);
  std::erase_if(ticks, [](const AxisTick& tick) {
    return !(tick.fraction >= -kRounding && tick.fraction <= 1.0 + kRounding);
  });
  return ticks;
}

std::vector<AxisTick> Scale::linear_ticks(int max_numbers) const {
  constexpr double kMaxGivenTicks = 100.0;
  constexpr int kMinDigits = 6;
  const auto [low, high] = std::minmax(low_, high_);
  const bool is_given = axis_.tick >= (high - low) / kMaxGivenTicks;
  const double step = is_given ? axis_.tick : tick_for({"", low, high}, max_numbers);
  if (!std::isnormal(step)) {
    return {};
  }
  const double exponent = std::floor(std::log10(step));
  const Index parts = is_given ? 1 : std::lround(step / std::pow(10.0, exponent)) == 2 ? 4 : 5;
  const int digits = 1 + static_cast<int>(std::log10(std::max(-low, high)) - exponent);
  const double part = step / static_cast<double>(parts);
  std::vector<AxisTick> ticks;
  for (Index i = std::llround(low / part); i <= std::llround(high / part); ++i) {
    const double value = static_cast<double>(i) * part;
    ticks.push_back(
        {fraction_of(value),
         i % parts == 0 ? fmt::format("{:.{}g}", value, std::max(digits, kMinDigits)) : ""});
  }
  return ticks;
}

std::vector<AxisTick> Scale::logarithmic_ticks() const {
  constexpr double kMaxDividedDecades = 10.0;
  constexpr double kMaxDecadesWithTwoAndFive = 2.0;
  const auto [low, high] = std::minmax(low_, high_);
  std::vector<AxisTick> ticks;
  for (int factor = 1; factor <= (high - low <= kMaxDividedDecades ? 9 : 1); ++factor) {
    const bool is_numbered =
        factor == 1 || (high - low < kMaxDecadesWithTwoAndFive && (factor == 2 || factor == 5));
    for (auto decade = static_cast<int>(std::floor(low)); decade <= high; ++decade) {
      const double value = factor * std::pow(10.0, decade);
      ticks.push_back({fraction_of(value), is_numbered ? fmt::format("{:g}", value) : ""});
    }
  }
  return ticks;
}

}  // namespace stretto
