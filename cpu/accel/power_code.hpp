// An upper bound on a power, in one byte.
#pragma once

#include <cstdint>

#include "accel/correlation.hpp"

namespace stretto::cpu {

/// Codes under 128 count equal steps, which reach the highest threshold of a search. So a sum of
/// powers can pass a threshold only if the saturating sum of their codes passes its limit(). Higher
/// codes rise by eight to the octave, which keeps bounds tight near bright signals. 255 is
/// infinite.
class PowerCode {
 public:
  explicit PowerCode(float highest_threshold);

  std::uint8_t limit(float threshold) const;

  /// Writes codes[2 * (bin - piece.bins.begin) + parity]. They allow for the rounding of both the
  /// correlation and a direct sum. The bins begin and end on Correlation::kGridBins.
  void encode(const RowPowers& piece, std::uint8_t* codes) const;

  /// Decodes kPeakWindowHalfBins codes from each of `rows` rows, which are `stride` bytes apart.
  void decode_windows(const std::uint8_t* codes, Index rows, Index stride, float* bounds) const;

 private:
  float steps_per_power_;
};

}  // namespace stretto::cpu
