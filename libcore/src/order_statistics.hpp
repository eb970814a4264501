// Measures that outliers do not move. Each reorders its values, of which there is at least one.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace stretto {

/// Element n / 2 in ascending order.
inline float upper_median(std::span<float> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

struct TrimmedMoments {
  double mean = 0.0;
  double deviation = 0.0;  ///< With n - 1 as divisor; 0 for one value.
};

/// Of the middle 80% of the values.
inline TrimmedMoments trimmed_moments(std::span<float> values) {
  std::ranges::sort(values);
  const auto count =
      static_cast<std::size_t>(std::lround(0.8 * static_cast<double>(values.size())));
  const std::span<const float> kept = values.subspan((values.size() - count) / 2, count);
  const double mean = std::accumulate(kept.begin(), kept.end(), 0.0) / static_cast<double>(count);
  double squares = 0.0;
  for (const float value : kept) {
    squares += (value - mean) * (value - mean);
  }
  return {mean, count > 1 ? std::sqrt(squares / static_cast<double>(count - 1)) : 0.0};
}

}  // namespace stretto
