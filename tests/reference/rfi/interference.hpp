#pragma once

#include "reference/base/types.hpp"

namespace reference {

struct Cleaning {
  bool integers = true;
  double clip_sigma = 0.0;
  bool zero_dm = false;
  Index block = 0;
  std::vector<bool> ignored;  ///< [channel]
  /// The spectra in a mask interval, or 0 for no mask. The mask must extend past the data, and its
  /// means must not include padding.
  Index interval = 0;
  std::vector<std::vector<bool>> masked;  ///< [interval][channel]
  std::vector<Series> means;              ///< [interval][channel]
};

struct CleanedData {
  std::vector<Series> spectra;
  Index masked_samples = 0;
  Index clipped_samples = 0;
};

/// `spectra` is [spectrum][channel] and holds whole blocks. A missing spectrum is empty. The first
/// block must be recorded, and must have at least one channel left after masking.
CleanedData clean(std::vector<Series> spectra, const Cleaning& cleaning);

}  // namespace reference
