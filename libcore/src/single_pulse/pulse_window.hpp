// The raw data around single pulses, dedispersed and in columns of time.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "stretto/single_pulse/raw_pulse.hpp"

namespace stretto {

class CleaningPlan;

/// A window spans at least 20 widths of its pulse, which is in the middle.
class WindowGrid {
 public:
  static constexpr int kColumns = 256;

  WindowGrid(const RawShape& raw, const RawPulse& pulse);

  /// Whether its columns are made of whole granules. See WindowReader.
  bool is_coarse() const { return is_coarse_; }
  Index column_spectra() const { return column_spectra_; }
  double column_s() const { return column_s_; }
  /// The columns under the pulse's boxcar: about eight, unless it has fewer spectra or granules.
  Range on_pulse() const { return on_pulse_; }
  /// The spectrum at which column 0 of the highest channel begins.
  Index first_spectrum() const { return first_spectrum_; }
  /// [channel]: by how many columns the DM delays it. They never rise with the channel.
  const std::vector<Index>& lags() const { return lags_; }
  /// [channel]: its delay behind the highest one, at a DM of 1.
  const std::vector<double>& delays_per_dm_s() const { return delays_per_dm_s_; }
  Range spectra() const {
    return {first_spectrum_, first_spectrum_ + (lags_.front() + kColumns) * column_spectra_};
  }

 private:
  bool is_coarse_;
  Index column_spectra_;
  double column_s_;
  Range on_pulse_;
  Index first_spectrum_;
  std::vector<Index> lags_;
  std::vector<double> delays_per_dm_s_;
};

struct PulseWindow {
  WindowGrid grid;
  /// [column][channel]: the mean of the samples, less a constant for each channel. It is NaN unless
  /// all of them were recorded and none is masked, and in a long run of equal values.
  std::vector<float> means;
};

/// Samples that `cleaning` masks or ignores are left out, but nothing is clipped. The windows of
/// wide pulses would cover the data many times over. So the data are summed in time once, into
/// granules, and those are kept.
class WindowReader {
 public:
  /// The arguments must outlive the reader. Without `granules`, it keeps its own.
  WindowReader(const RawSource& source, const CleaningPlan* cleaning, int threads,
               GranuleSums* granules)
      : source_(source),
        cleaning_(cleaning),
        threads_(threads),
        pages_((granules != nullptr ? *granules : own_).pages) {}

  /// Calls `take` with each pulse's index and window, from several threads.
  void read(std::span<const RawPulse> pulses,
            const std::function<void(Index, const PulseWindow&)>& take);

 private:
  void fill_pages(std::span<const Range> windows);

  const RawSource& source_;
  const CleaningPlan* cleaning_;
  int threads_;
  GranuleSums own_;
  std::map<Index, std::vector<float>>& pages_;
};

}  // namespace stretto
