#include "stretto/spectrum/whitening_plan.hpp"

#include <cmath>
#include <limits>

#include "stretto/base/error.hpp"

namespace stretto {
namespace {

Index wide_window_bins(Index first) {
  return std::clamp<Index>(first / 2, 16, 1024);
}

void check_length(Index bins) {
  if (bins < 2) {
    throw InputError("a series of fewer than 4 samples has no spectrum to search");
  }
}

}  // namespace

WhiteningPlan plan_whitening(const WhiteningSettings& settings, Index bins, double duration_s) {
  require(2 <= settings.start_width && settings.start_width <= settings.end_width,
          "windows start with at least 2 bins, and do not end with fewer");
  check_length(bins);
  WhiteningPlan plan{bins, {{1, std::min(bins, 1 + settings.start_width)}}};
  while (true) {
    const Index first = plan.windows.back().end;
    const auto bin = static_cast<double>(first);
    Index length = settings.end_width;
    if (plan.windows.size() == 1 || bin / duration_s < settings.end_hz) {
      const double grown = static_cast<double>(settings.start_width) * std::log(bin);
      length = std::min(length, static_cast<Index>(grown));
    }
    if (first + length > bins) {
      return plan;
    }
    plan.windows.push_back({first, first + length});
  }
}

WhiteningPlan plan_whitening(Index bins) {
  constexpr WhiteningSettings kEverGrowing{6, 200, std::numeric_limits<double>::infinity()};
  return plan_whitening(kEverGrowing, bins, 1.0);
}

WhiteningPlan plan_wide_whitening(Index bins) {
  check_length(bins);
  WhiteningPlan plan{bins, {{1, std::min(bins, 1 + wide_window_bins(1))}}};
  for (Index first = plan.windows.back().end; first + wide_window_bins(first) <= bins;
       first = plan.windows.back().end) {
    plan.windows.push_back({first, first + wide_window_bins(first)});
  }
  return plan;
}

double wide_level_variance(double bin) {
  // A median of n powers has 2.08 / n. Interpolating between two leaves two thirds of that.
  return 1.39 / static_cast<double>(wide_window_bins(static_cast<Index>(0.8 * bin)));
}

}  // namespace stretto
