#pragma once

#include "reference/base/types.hpp"

namespace reference {

struct Cleaning {
  bool integers = true;
  double clip_sigma = 0.0;
  bool zero_dm = false;
  Index block = 0;
  std::vector<bool> ignored;  ///< [channel]
  /// The mask, if `interval` is not 0. It reaches past the data, and its means have no padding.
  Index interval = 0;
  std::vector<std::vector<bool>> masked;  ///< [interval][channel]
  std::vector<Series> means;              ///< [interval][channel]
};

struct CleanedData {
  std::vector<Series> spectra;
  Index masked_samples = 0;
  Index clipped_samples = 0;
};

/// `spectra` is [spectrum][channel], in whole blocks, and a missing spectrum is empty. The first
/// block must be recorded and keep some channel.
CleanedData clean(std::vector<Series> spectra, const Cleaning& cleaning);

}  // namespace reference
