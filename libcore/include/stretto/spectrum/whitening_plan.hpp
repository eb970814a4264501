// Red-noise removal: a spectrum's powers are divided by a line through their local medians.
#pragma once

#include <algorithm>
#include <vector>

#include "stretto/base/types.hpp"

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

/// The first window has start_width bins. A later one, from bin b, has floor(start_width ln b) up
/// to end_width; from the third on, it has end_width once b reaches end_hz. The defaults are
/// rednoise's.
struct WhiteningSettings {
  Index start_width = 6;  ///< From 2 to end_width.
  Index end_width = 100;
  double end_hz = 6.0;
};

/// Throws InputError under 2 bins.
WhiteningPlan plan_whitening(const WhiteningSettings& settings, Index bins, double duration_s);

/// Plans the windows that accelsearch uses on a time series. Throws InputError under 2 bins.
WhiteningPlan plan_whitening(Index bins);

/// Plans the windows of the coherent searches. A level from few bins is noisy, which gives the
/// powers a heavy tail. So a window has half as many bins as lie below it, from 16 up to 1024.
WhiteningPlan plan_wide_whitening(Index bins);
/// The variance of such a level, over its square.
double wide_level_variance(double bin);

/// The bin at which a window's level holds.
constexpr Index level_anchor(Range window) {
  return window.begin + window.size() / 2;
}

/// The level over the bins between two anchors.
struct LevelLine {
  Index anchor = 0;
  double level = 0.0;  ///< At the anchor.
  double slope = 0.0;
  double least = 0.0;

  constexpr double at(Index bin) const {
    return std::max(level + slope * static_cast<double>(bin - anchor), least);
  }
};

/// The level from the anchor of window `before` on, or up to the first anchor if that is -1. It is
/// linear between anchors, but at least half the lower of the two. Beyond the first and last
/// anchors it is constant, because extrapolating two noisy medians would give false candidates at
/// the top.
constexpr LevelLine whitening_line(const Range* windows, const double* levels, Index count,
                                   Index before) {
  if (before < 0 || before == count - 1) {
    return {.level = levels[before < 0 ? 0 : before]};
  }
  return {level_anchor(windows[before]), levels[before],
          2.0 * (levels[before + 1] - levels[before]) /
              static_cast<double>(windows[before].size() + windows[before + 1].size()),
          0.5 * std::min(levels[before], levels[before + 1])};
}

}  // namespace stretto
