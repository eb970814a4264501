// Which parts of an observation hold interference, and the statistics that show it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "stretto/base/types.hpp"

namespace stretto {

/// An observation cut into cells, each one channel for one interval of time. Channel 0 is the
/// lowest frequency. Interval 0 starts at spectrum 0; the last may run past the end of the data.
struct CellGrid {
  int channels = 0;
  Index intervals = 0;
  Index interval_spectra = 0;

  constexpr Index cells() const { return intervals * channels; }
  /// The index of a cell in an array [interval][channel].
  constexpr Index cell(Index interval, int channel) const { return interval * channels + channel; }
  constexpr Range spectra(Index interval) const {
    return {interval * interval_spectra, (interval + 1) * interval_spectra};
  }
  friend bool operator==(const CellGrid&, const CellGrid&) = default;
};

/// Each array is [interval][channel]. An interval that is incomplete or holds a gap is padding: all
/// its cells have a power of 1, and a mean and a deviation of 0.
struct CellStatistics {
  CellGrid grid;
  std::vector<float> max_power;  ///< The highest Fourier power, where that of noise averages 1.
  std::vector<float> mean;
  std::vector<float> deviation;
  /// [interval]: the most variance that a dispersed signal may add to a cell, over that of its
  /// noise. It is empty if no interval has such a signal.
  std::vector<float> dispersed_variance = {};

  /// Such a signal's highest Fourier power is at most its variance times the spectra times this.
  static constexpr double kPowerPerVariance = 1.0 / 32.0;

  double dispersed_variance_of(Index interval) const {
    return dispersed_variance.empty() ? 0.0 : dispersed_variance[interval];
  }
  bool is_padding(Index interval) const;
  /// The intervals that are not padding, in order.
  std::vector<Index> measured_intervals() const;
  friend bool operator==(const CellStatistics&, const CellStatistics&) = default;
};

/// [channel]: the value that replaces a masked sample. It is the mean of the middle 80% of the
/// channel's cell means, excluding padding, or 0 if every interval is padding.
std::vector<float> replacement_levels(const CellStatistics& statistics);

struct RfiMask {
  CellGrid grid;
  /// [interval][channel]: 1 if masked, else 0. The whole channels and intervals are included.
  std::vector<std::uint8_t> cells;
  std::vector<Index> whole_channels;   ///< Ascending.
  std::vector<Index> whole_intervals;  ///< Ascending.

  // The data that it was made for.
  double start_mjd = 0.0;
  double interval_s = 0.0;
  double low_channel_mhz = 0.0;  ///< The centre of channel 0.
  double channel_width_mhz = 0.0;
  // The thresholds that it was made with.
  double time_sigma = 0.0;
  double freq_sigma = 0.0;

  /// [channel]: the cells of one interval.
  std::span<const std::uint8_t> row(Index interval) const {
    return std::span(cells).subspan(grid.cell(interval, 0), grid.channels);
  }
  double masked_fraction() const;
  friend bool operator==(const RfiMask&, const RfiMask&) = default;
};

}  // namespace stretto
