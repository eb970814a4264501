#include "stretto/whitening_plan.hpp"

#include <cmath>

#include "stretto/error.hpp"

namespace stretto {

WhiteningPlan plan_whitening(Index bins) {
  constexpr Index kFirstWindow = 6;
  constexpr Index kLongestWindow = 200;
  if (bins < 2) {
    throw InputError("a series of fewer than 4 samples has no spectrum to search");
  }
  WhiteningPlan plan{bins, {{1, std::min(bins, 1 + kFirstWindow)}}};
  while (true) {
    const Index first = plan.windows.back().end;
    const auto length = static_cast<Index>(kFirstWindow * std::log(static_cast<double>(first)));
    const Range window{first, first + std::min(length, kLongestWindow)};
    if (window.end > bins) {
      return plan;
    }
    plan.windows.push_back(window);
  }
}

}  // namespace stretto
