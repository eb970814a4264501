// Cleaned raw data for a dedisperser or a folder, whose reads need not line up with the blocks.
#pragma once

#include <mutex>
#include <vector>

#include "rfi/block_cleaner.hpp"

namespace stretto {

/// Adds up what was removed from each block once, however many workers and passes clean it.
class RemovalTally {
 public:
  /// Any thread may call it.
  void add(Index block, const RemovedSamples& removed);
  /// Call it once the threads have ended.
  const RemovedSamples& total() const { return total_; }

 private:
  std::mutex mutex_;
  std::vector<bool> counted_;  // [block]
  RemovedSamples total_;
};

/// Hands out consecutive spectra in whole groups, such as those that make a downsampled sample.
class CleanedInput {
 public:
  /// The device memory that it takes, with its BlockCleaner's.
  static Index device_bytes(const CleaningPlan& plan, int group_spectra);

  CleanedInput(const CleaningPlan& plan, BlockCleaner cleaner, Worker& worker, RemovalTally& tally,
               int group_spectra, Index first_spectrum);

  /// The next spectra: one group at least, and `max_groups` at most. They last until the next
  /// call.
  DeviceRows<const std::byte> next(Index max_groups);

 private:
  void append_block();

  const CleaningPlan& plan_;
  BlockCleaner cleaner_;
  Worker& worker_;
  RemovalTally& tally_;
  Index group_spectra_;
  DeviceBuffer<std::byte> buffer_;
  Index next_block_;
  Range waiting_;  // The rows of the buffer that are yet to be handed out.
};

}  // namespace stretto
