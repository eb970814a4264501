// Makes a mask from the statistics of an observation's cells.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "stretto/base/observation.hpp"
#include "stretto/raw/raw_source.hpp"
#include "stretto/rfi/levelling.hpp"

namespace stretto {

/// The flags of a cell. The values are those of PRESTO's .bytemask.
enum CellFlag : std::uint8_t {
  kPaddingCell = 0x01,
  kInWholeChannel = 0x04,
  kInWholeInterval = 0x08,
  kBadPower = 0x10,
  kBadDeviation = 0x20,  ///< Also set for a dead cell, whose samples do not vary.
  kBadMean = 0x40,
};
inline constexpr int kFailedTest = kBadPower | kBadDeviation | kBadMean;
inline constexpr int kMaskedCell = kFailedTest | kInWholeChannel | kInWholeInterval;

struct FlaggingSettings {
  double time_sigma = 10.0;        ///< For means and deviations.
  double freq_sigma = 4.0;         ///< For Fourier powers; above 0.
  double channel_fraction = 0.7;   ///< An interval with more of its channels bad is masked whole.
  double interval_fraction = 0.3;  ///< A channel with more of its intervals bad is masked whole.
  std::vector<Index> channels;     ///< Channels that are always masked whole.
  std::vector<Index> intervals;    ///< Intervals that are always masked whole.
  /// If set, a cell is compared with the cells near it, and not as in PRESTO with all the cells.
  std::optional<Neighbourhood> neighbours = {};
};

/// The reference values with which one statistic is compared. Padding and dead cells are excluded.
struct Baseline {
  float median = 0.0F;
  float tolerance = 0.0F;            ///< time_sigma times the deviation of the middle 80% of cells.
  std::vector<float> of_channel;     ///< [channel]: medians, or NaN if all cells are excluded.
  std::vector<float> of_interval;    ///< [interval]: likewise.
  std::vector<float> of_neighbours;  ///< [channel]: the running median of `of_channel`.
};

struct Flagging {
  std::vector<std::uint8_t> flags;   ///< [interval][channel]: CellFlag bits.
  std::vector<Index> dead_channels;  ///< Dead in all intervals but padding, and so masked whole.
  double power_threshold = 0.0;
  Baseline mean;
  Baseline deviation;
};

Flagging flag_cells(const CellStatistics& statistics, const FlaggingSettings& settings);

/// The mask for the data of `shape`, whose first spectrum is at `start`.
RfiMask make_mask(const CellGrid& grid, const Flagging& flagging, const FlaggingSettings& settings,
                  const RawShape& shape, const Mjd& start);

}  // namespace stretto
