// The backend stage that measures raw data for interference.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "stretto/backend/stage.hpp"
#include "stretto/base/rows.hpp"
#include "stretto/raw/raw_source.hpp"

namespace stretto {

/// The statistics of one channel's P samples in one interval.
struct IntervalStats {
  /// The greatest |X_k|^2 / (P deviation^2) for k = kLowestBin ... P / 2; 0 if all are equal.
  float max_power = 0.0F;
  float mean = 0.0F;
  float deviation = 0.0F;       ///< With P - 1 as divisor. Exactly 0 if all samples are equal.
  int peak_bin = 0;             ///< The k of max_power.
  float peak_phase_rad = 0.0F;  ///< The phase of that X_k.
};

class RfiStats : public Stage {
 public:
  struct Spec {
    const RawLayout& layout;
    Index spectra;
  };
  static constexpr bool kHasFootprint = true;

  /// Lower bins hold drifts of the baseline.
  static constexpr int kLowestBin = 5;
  static constexpr Index kMinInputSpectra = 16;
  static constexpr Index kMaxInputSpectra = Index{1} << 26;

  RfiStats(const RawLayout& layout, Index spectra) : layout_(layout), spectra_(spectra) {
    require(kMinInputSpectra <= spectra && spectra <= kMaxInputSpectra,
            "the interval is too short or too long");
  }

  /// Writes cells[channel] in host memory. `interval` is [spectra][spectrum_bytes], and contiguous.
  void run(DeviceRows<const std::byte> interval, std::span<IntervalStats> cells) {
    require(interval.rows() == spectra_ && interval.columns() == layout_.spectrum_bytes() &&
                interval.stride() == interval.columns() && std::ssize(cells) == layout_.channels,
            "the interval must be the one that the stage was made for");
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
  virtual void measure(const std::byte* interval, std::span<IntervalStats> cells) = 0;

  RawLayout layout_;
  Index spectra_;
};

}  // namespace stretto
