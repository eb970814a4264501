#include "median.hpp"

#include <algorithm>
#include <numbers>

namespace stretto::cpu {

double median_level(std::span<const Complex> bins, float* scratch) {
  const Index count = std::ssize(bins);
  if (count == 0) {
    return 0.0;
  }
  for (Index i = 0; i < count; ++i) {
    scratch[i] = static_cast<float>(std::sqrt(power_of(bins[i])));
  }
  std::nth_element(scratch, scratch + count / 2, scratch + count);
  const double upper = scratch[count / 2];
  const double lower = count % 2 == 1 ? upper : *std::max_element(scratch, scratch + count / 2);
  return 0.5 * (lower * lower + upper * upper) / std::numbers::ln2;
}

}  // namespace stretto::cpu
