// The backend stage that measures raw data for interference. See stages.hpp for the rules of a
// stage.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "stretto/raw_source.hpp"
#include "stretto/rows.hpp"

namespace stretto {

/// Of one channel's P samples in one interval.
struct CellMeasure {
  /// The greatest |X_k|^2 / (P deviation^2) for k = kLowestBin ... P / 2; 0 if the deviation is.
  float max_power = 0.0F;
  float mean = 0.0F;
  float deviation = 0.0F;  ///< With P - 1 as divisor. Exactly 0 if all samples are equal.
};

class CellMeter {
 public:
  /// Lower bins hold drifts of the baseline.
  static constexpr int kLowestBin = 5;
  static constexpr Index kFewestSpectra = 16;
  static constexpr Index kMostSpectra = Index{1} << 26;

  CellMeter(const RawLayout& layout, Index spectra) : layout_(layout), spectra_(spectra) {
    require(kFewestSpectra <= spectra && spectra <= kMostSpectra, "an interval must suit a meter");
  }
  virtual ~CellMeter() = default;

  /// Writes cells[channel], on the host. `interval` is [spectra][spectrum_bytes], with adjacent
  /// rows.
  void run(DeviceRows<const std::byte> interval, std::span<CellMeasure> cells) {
    require(interval.rows() == spectra_ && interval.columns() == layout_.spectrum_bytes() &&
                interval.stride() == interval.columns() && std::ssize(cells) == layout_.channels,
            "the interval must be the one that the meter was made for");
    measure(interval.data(), cells);
    if (layout_.descending) {
      std::ranges::reverse(cells);
    }
  }

 protected:
  const RawLayout& layout() const { return layout_; }
  Index spectra() const { return spectra_; }

 private:
  /// Writes the cells in the order in which a spectrum holds the channels.
  virtual void measure(const std::byte* interval, std::span<CellMeasure> cells) = 0;

  RawLayout layout_;
  Index spectra_;
};

}  // namespace stretto
