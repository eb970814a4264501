#include "stretto/spectrum/whitening_plan.hpp"

#include <cmath>
#include <limits>

#include "stretto/base/error.hpp"

namespace stretto {

WhiteningPlan plan_whitening(const WhiteningSettings& settings, Index bins, double duration_s) {
  require(2 <= settings.start_width && settings.start_width <= settings.end_width,
          "windows start with at least 2 bins, and do not end with fewer");
  if (bins < 2) {
    throw InputError("a series of fewer than 4 samples has no spectrum to search");
  }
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

}  // namespace stretto
