// Brings raw data to the device, cleaned if asked, for dedispersion or folding.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "backend/raw_loader.hpp"
#include "backend/workers.hpp"
#include "rfi/block_cleaner.hpp"
#include "stretto/backend/buffer.hpp"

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

/// What a feed delivers: spectra in whole groups, such as those that make a downsampled sample.
struct FeedShape {
  RawLayout layout;              ///< After any cleaning.
  const CleaningPlan* cleaning;  ///< Null for none.
  int group_spectra;
  Index load_groups;  ///< The groups uploaded at a time, if nothing is cleaned.

  /// The bytes of one upload: a block with cleaning, and load_groups groups without.
  Index piece_bytes() const;
  Index device_bytes() const;
};

/// Delivers consecutive spectra on one worker's device. Reads need not line up with the blocks.
class RawFeed {
 public:
  /// The feed keeps its references.
  RawFeed(const Resources& resources, const WorkerContext& context, const FeedShape& shape,
          const FilledSource& source, RemovalTally& tally, Index first_spectrum);

  /// Returns the next 1 to `max_groups` groups of spectra. They are valid until the next call.
  DeviceRows<const std::byte> next(Index max_groups);

 private:
  DeviceRows<const std::byte> read_uncleaned(Index count);
  void append_cleaned_block();

  FeedShape shape_;
  RemovalTally& tally_;
  RawLoader loader_;
  std::unique_ptr<BlockCleaner> cleaner_;
  DeviceBuffer<std::byte> buffer_;
  Index next_spectrum_;  // The next to read. With cleaning, its whole block is read.
  Range waiting_;        // With cleaning: the rows of the buffer that are not yet delivered.
};

}  // namespace stretto
