// Each channel's baseline, gain and weight through an observation.
#pragma once

#include <span>
#include <vector>

#include "stretto/rfi/leveller.hpp"
#include "stretto/rfi/rfi_mask.hpp"

namespace stretto {

/// The cells with which a cell is compared. The values that its functions take and return are
/// [interval][channel], with NaN for a cell that is left out.
class Neighbourhood {
 public:
  /// Baselines follow only what is slower than this, so slow pulsars and wide bursts pass.
  static constexpr double kBaseline_s = 10.0;

  Neighbourhood(const CellGrid& grid, double sample_time_s, int threads);

  /// A sixteenth of the band on each side, within limits.
  static Index channel_reach(const CellGrid& grid);

  std::vector<float> median_over_channels(std::span<const float> values) const;
  std::vector<float> median_over_time(std::span<const float> values) const;

 private:
  CellGrid grid_;
  Index interval_reach_;
  int threads_;
};

/// A channel's baseline and gain are running medians of its cells' means and deviations, joined by
/// straight lines between the cells' centres. A cell's weight is 1, unless it is noisier than its
/// channel usually is, or than the channels near it. Its samples are then divided by their
/// variance, and not by their deviation, which is the best weighting for a signal that is no
/// stronger there.
class Levelling {
 public:
  /// The statistics are those of the raw data, and include a measured interval. The cells that
  /// `mask` covers, if there is one, are left out. It may have other intervals.
  Levelling(const CellStatistics& statistics, const RfiMask* mask, const RawShape& shape,
            int threads);

  /// The first spectrum after `spectrum` at which the lines bend.
  Index next_bend(Index spectrum) const;
  /// [channel]: the lines from `spectrum` to the next bend.
  std::vector<ChannelRamp> ramps(Index spectrum) const;

 private:
  CellGrid grid_;
  // All are [interval][channel]. A cell with nothing to measure has a weight of 0.
  std::vector<float> baselines_;
  std::vector<float> scales_;
  std::vector<float> weights_;
};

}  // namespace stretto
