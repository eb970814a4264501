#include "rfi/raw_feed.hpp"

#include <algorithm>

namespace stretto {

Index FeedShape::piece_bytes() const {
  return cleaning != nullptr ? cleaning->block_spectra() * cleaning->raw_layout().spectrum_bytes()
                             : load_groups * group_spectra * layout.spectrum_bytes();
}

Index FeedShape::device_bytes() const {
  return cleaning != nullptr ? CleanedInput::device_bytes(*cleaning, group_spectra) : piece_bytes();
}

RawFeed::RawFeed(const FeedShape& shape, const FilledSource& source, RemovalTally& tally,
                 const WorkerContext& context, TransferBuffer& transfers, Monitor& monitor,
                 Index first_spectrum)
    : shape_(shape),
      source_(source),
      transfers_(transfers),
      threads_(context.threads),
      next_spectrum_(first_spectrum) {
  if (const CleaningPlan* cleaning = shape.cleaning) {
    cleaned_.emplace(*cleaning,
                     BlockCleaner(*cleaning, source, context.worker, transfers, monitor, threads_),
                     context.worker, tally, shape.group_spectra, first_spectrum);
  } else {
    buffer_ = DeviceBuffer<std::byte>(context.worker, 1, shape.piece_bytes());
  }
}

DeviceRows<const std::byte> RawFeed::next(Index max_groups) {
  if (cleaned_) {
    return cleaned_->next(max_groups);
  }
  const Index count = std::min(max_groups, shape_.load_groups) * shape_.group_spectra;
  const Index width = shape_.layout.spectrum_bytes();
  const Range spectra{next_spectrum_, next_spectrum_ + count};
  transfers_.read(
      buffer_.view().take_columns({0, count * width}),
      [&](Index, std::span<std::byte> bytes) { source_.read(spectra, bytes, threads_); });
  next_spectrum_ = spectra.end;
  return {buffer_.data(), count, width};
}

}  // namespace stretto
