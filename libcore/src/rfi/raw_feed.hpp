// The way of raw data from their source to a dedisperser or a folder.
#pragma once

#include <optional>

#include "backend/workers.hpp"
#include "rfi/cleaned_input.hpp"

namespace stretto {

/// What a feed delivers: spectra in whole groups, such as those that make a downsampled sample.
struct FeedShape {
  RawLayout layout;              ///< After any cleaning.
  const CleaningPlan* cleaning;  ///< Null for none.
  int group_spectra;
  Index load_groups;  ///< How many go to the device at a time, if nothing is cleaned.

  /// What one load or block of raw data takes on its way.
  Index piece_bytes() const;
  Index device_bytes() const;
};

/// One worker's consecutive spectra, on its device.
class RawFeed {
 public:
  /// A piece of `staging` must hold the shape's piece_bytes().
  RawFeed(const FeedShape& shape, const FilledSource& source, RemovalTally& tally,
          const WorkerContext& context, TransferBuffer& transfers, Monitor& monitor,
          Index first_spectrum);

  /// The next spectra: one group at least, and `max_groups` at most. They last until the next
  /// call.
  DeviceRows<const std::byte> next(Index max_groups);

 private:
  FeedShape shape_;
  const FilledSource& source_;
  TransferBuffer& transfers_;
  int threads_;
  std::optional<CleanedInput> cleaned_;
  // Only without cleaning:
  DeviceBuffer<std::byte> buffer_;
  Index next_spectrum_;
};

}  // namespace stretto
