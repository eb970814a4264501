// The transform of a series that is larger than memory.
#pragma once

#include <functional>
#include <span>

#include "stretto/series/series_source.hpp"

namespace stretto::cpu {

/// Callbacks that read and write the data. Positions count floats, and each store is as long as the
/// series. The scratch store may be the output itself. Only the calling thread uses them.
struct DiskFftStores {
  using Read = std::function<void(Index first, std::span<float> values)>;
  using Write = std::function<void(Index first, std::span<const float> values)>;

  Read read_input;
  Write write_scratch;
  Read read_scratch;
  Write write_output;
};

/// Computes the same transform as RealFft, by the row-column method: two passes, each of which
/// reads and writes every value once. Neither the budget nor the thread count changes the result.
class DiskFft {
 public:
  /// `values` must be even. Throws DeviceError if it has no factorisation that fits the budget.
  DiskFft(Index values, Index memory_bytes, int threads);

  /// Transforms the input from the domain `from` to the other one.
  void run(Domain from, const DiskFftStores& stores) const;

 private:
  // The input, as complex numbers, is a matrix of this shape, stored by rows. rows_ <= columns_.
  Index rows_ = 1;
  Index columns_ = 1;
  Index memory_bytes_;
  int threads_;
};

}  // namespace stretto::cpu
