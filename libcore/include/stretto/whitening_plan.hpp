// Red-noise removal: a spectrum is divided by a line drawn through its local median powers.
#pragma once

#include <algorithm>
#include <vector>

#include "stretto/types.hpp"

namespace stretto {

/// Windows tile the spectrum from bin 1, short where the noise falls steeply. Bins past the last
/// whole window belong to none. A window's level is its median power over ln 2; the median of an
/// even number is the mean of the middle two.
struct WhiteningPlan {
  Index bins = 0;
  std::vector<Range> windows;

  /// The most memory that a Whitener takes: a copy of the windows, and their levels.
  Index workspace_bytes() const { return 32 * std::ssize(windows) + 1024; }
};

/// The windows that accelsearch uses on a time series. Throws InputError under 2 bins.
WhiteningPlan plan_whitening(Index bins);

/// The bin at which a window's level holds.
constexpr Index level_anchor(Range window) {
  return window.begin + window.size() / 2;
}

/// The level at a bin that lies in window `own`, or past it if it is the last. The level is flat
/// before the first anchor, straight between anchors, and carries on past the last; it is kept
/// from falling under half the lower of the two levels that it is drawn through.
constexpr double whitening_level(const Range* windows, const double* levels, Index count, Index own,
                                 Index bin) {
  const Index before = bin < level_anchor(windows[own]) ? own - 1 : own;
  if (before < 0 || count == 1) {
    return levels[0];
  }
  const Index pair = std::min(before, count - 2);
  const double slope = 2.0 * (levels[pair + 1] - levels[pair]) /
                       static_cast<double>(windows[pair].size() + windows[pair + 1].size());
  const double level =
      levels[before] + slope * static_cast<double>(bin - level_anchor(windows[before]));
  return std::max(level, 0.5 * std::min(levels[pair], levels[pair + 1]));
}

}  // namespace stretto
