// Takes a drifting baseline out of a time series or of sub-bands, for prepfold -runavg.
#pragma once

#include <vector>

#include "stretto/raw/raw_source.hpp"

namespace stretto {

/// From each block of a channel it subtracts the mean of the blocks within `reach` of it.
class RunningMeanRemoved final : public RawSource {
 public:
  static constexpr Index kBlockSpectra = 1024;

  /// Reads all of `source`, which must have no gaps and outlive this.
  RunningMeanRemoved(const RawSource& source, Index reach);

  const RawShape& shape() const override { return shape_; }
  void read(Range spectra, std::span<std::byte> packed) const override;

 private:
  std::vector<float> read_values(Range spectra) const;

  const RawSource& source_;
  RawShape shape_;
  std::vector<float> means_;  // [block][channel]
};

}  // namespace stretto
