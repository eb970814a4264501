// Uploads raw data to the device a block at a time, and cleans them there.
#pragma once

#include <memory>

#include "backend/transfer_buffer.hpp"
#include "stretto/raw/filled_source.hpp"
#include "stretto/rfi/cleaning_plan.hpp"

namespace stretto {

/// Evaluates a CleaningPlan on one worker. Blocks give the same result in any order.
class BlockCleaner {
 public:
  /// What a cleaner refers to. A piece of `transfers` must hold a block of raw data, which is read
  /// on `threads` threads.
  struct Context {
    const CleaningPlan& plan;
    const FilledSource& source;
    Worker& worker;
    TransferBuffer& transfers;
    Monitor& monitor;
    int threads;

    /// Fills `spectra`, which is [block_spectra][spectrum_bytes], with the block's raw data.
    void load(Index block, DeviceRows<std::byte> spectra) const;
  };

  /// The device memory that it takes.
  static Index device_bytes(const CleaningPlan& plan);
  static std::unique_ptr<BlockCleaner> make(const Context& context);

  virtual ~BlockCleaner() = default;

  /// Fills `cleaned`, which is [block_spectra][spectrum_bytes] in the plan's cleaned_layout().
  virtual RemovedSamples clean(Index block, DeviceRows<std::byte> cleaned) = 0;
};

}  // namespace stretto
