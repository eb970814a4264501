// An upper bound on a power, in one byte.
#pragma once

#include <cstdint>

#include "accel/correlation.hpp"

namespace stretto::cpu {

/// Codes below 128 are linear, and span the search's highest threshold. A sum of powers can
/// therefore exceed a threshold only if the saturating sum of their codes exceeds its limit().
/// Higher codes are logarithmic, 8 per octave, to stay tight near bright signals. 255 is infinity.
class PowerCode {
 public:
  explicit PowerCode(float highest_threshold);

  std::uint8_t limit(float threshold) const;

  /// Writes codes[2 * (bin - piece.bins.begin) + parity], allowing for the rounding errors of both
  /// the correlation and a direct sum. piece.bins must be aligned to Correlation::kGridBins.
  void encode(const RowPowers& piece, std::uint8_t* codes) const;

  /// Decodes kPeakWindowHalfBins codes from each of `rows` rows, which are `stride` bytes apart.
  void decode_windows(const std::uint8_t* codes, Index rows, Index stride, float* bounds) const;

 private:
  float steps_per_power_;
};

}  // namespace stretto::cpu
