// The inner step of the correlation: multiply, inverse transform and power, all in the L1 cache.
#pragma once

#include "backend/memory.hpp"

namespace stretto::cpu {

/// All array arguments must be aligned to kAlignment. Several threads may use one object at once.
class SegmentFft {
 public:
  static constexpr int kMinLength = 1024;

  /// `length` is 1024, 2048 or 4096.
  SegmentFft(MemoryLedger& ledger, int length);

  static Index bytes(int length);
  /// How many floats of scratch update_max_powers() needs.
  static Index scratch_size(int length);

  /// Reorders `length` complex values into the 2 * length floats that update_max_powers() reads.
  void arrange(const Complex* values, float* arranged) const;

  /// Sets powers[n] = max(powers[n], |sum over k of a_k b_k exp(2 pi i k n / length)|^2) for each n
  /// < length. If `overwrite` is set, the old powers are ignored.
  void update_max_powers(const float* a, const float* b, bool overwrite, float* powers,
                         float* scratch) const;

 private:
  int length_;
  Array<float> twiddles_;  // The first pass's twiddle factors, then the second's
};

}  // namespace stretto::cpu
