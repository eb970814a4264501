// Uploads raw data to the device a block at a time, and cleans them there.
#pragma once

#include <memory>

#include "backend/raw_loader.hpp"
#include "stretto/rfi/cleaning_plan.hpp"

namespace stretto {

/// Evaluates a CleaningPlan on one worker. Blocks give the same result in any order.
class BlockCleaner {
 public:
  /// The device memory that it takes.
  static Index device_bytes(const CleaningPlan& plan);
  /// The loader must take a block of raw data at once. The cleaner keeps both references.
  static std::unique_ptr<BlockCleaner> make(const CleaningPlan& plan, RawLoader& loader);

  virtual ~BlockCleaner() = default;

  /// Fills `cleaned`, which is [block_spectra][spectrum_bytes] in the plan's cleaned_layout().
  virtual RemovedSamples clean(Index block, DeviceRows<std::byte> cleaned) = 0;
};

}  // namespace stretto
