// Raw data summed into a few subbands, without dedispersion. Interference is looked for in these.
#pragma once

#include <cstddef>
#include <vector>

#include "stretto/backend/stage.hpp"
#include "stretto/base/rows.hpp"
#include "stretto/raw/raw_source.hpp"

namespace stretto {

/// Divides the band into nearly equal subbands of whole bytes. Subband 0 is the lowest frequency.
class SubbandGrid {
 public:
  static constexpr int kMaxSubbands = 32;

  constexpr explicit SubbandGrid(const RawLayout& layout)
      : per_byte_(sample_bits(layout.type) < 8 ? 8 / sample_bits(layout.type) : 1),
        units_(layout.channels / per_byte_) {}

  constexpr int count() const { return units_ < kMaxSubbands ? units_ : kMaxSubbands; }
  constexpr Range channels_of(int subband) const {
    return {Index{subband} * units_ / count() * per_byte_,
            Index{subband + 1} * units_ / count() * per_byte_};
  }
  /// The same channels, as positions in a spectrum of `layout`.
  constexpr Range positions_of(int subband, const RawLayout& layout) const {
    const Range own = channels_of(subband);
    return layout.descending ? Range{layout.channels - own.end, layout.channels - own.begin} : own;
  }
  /// [subband]: the mean delay of its channels behind infinite frequency, for a DM of 1.
  std::vector<double> delays_per_dm_s(const std::vector<double>& freq_mhz) const;

 private:
  int per_byte_;
  int units_;
};

/// The backend stage that sums raw data over the channels of each subband.
class SubbandSummer : public Stage {
 public:
  struct Spec {
    const RawLayout& layout;
  };

  /// Writes sums[subband][t], over `downsample` spectra from t * downsample. `spectra` is
  /// contiguous. Samples are added in double, so integers are exact until the sum is rounded.
  virtual void run(DeviceRows<const std::byte> spectra, int downsample, HostRows<float> sums) = 0;
};

struct SubbandSeries {
  std::vector<double> delay_per_dm_s;  ///< [subband]: behind infinite frequency.
  double sample_time_s = 0.0;
  HostRows<float> rows;  ///< [subband][t]

  int subbands() const { return static_cast<int>(rows.rows()); }
  Index samples() const { return rows.columns(); }
};

/// The number of spectra to sum into a sample. It leaves samples of at most 250 us, which hold the
/// fastest pulsars, unless the `spectra` would then give over 2^24 of them.
int subband_downsample(Index spectra, double sample_time_s);

}  // namespace stretto
