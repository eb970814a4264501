// The inner step of the correlation: multiply, inverse transform and power, all in the L1 cache.
#pragma once

#include "backend/memory.hpp"

namespace stretto::cpu {

/// Every array that it takes is aligned to kAlignment. Several threads may use it at once.
class SegmentFft {
 public:
  static constexpr int kMinLength = 1024;

  /// `length` is 1024, 2048 or 4096.
  SegmentFft(MemoryLedger& ledger, int length);

  static Index bytes(int length);
  /// How many floats of scratch raise_powers() needs.
  static Index scratch_size(int length);

  /// Puts `length` values, as twice as many floats, in the order in which raise_powers() reads.
  void arrange(const Complex* values, float* arranged) const;

  /// Raises each of the `length` powers to |sum over k of a_k b_k exp(2 pi i k n / length)|^2,
  /// unless it is greater already. If `fresh`, their old values are not looked at.
  void raise_powers(const float* a, const float* b, bool fresh, float* powers,
                    float* scratch) const;

 private:
  int length_;
  Array<float> twiddles_;  // Those of the first pass, then those of the second
};

}  // namespace stretto::cpu
