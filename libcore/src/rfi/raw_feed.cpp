#include "rfi/raw_feed.hpp"

#include <algorithm>

namespace stretto {
namespace {

/// A cleaned block is appended after the spectra left from the last one, which are fewer than a
/// group. Before those lie fewer than a group of used rows: with more, the leftovers are moved to
/// the front, which then needs no overlapping copy.
Index cleaned_rows(const FeedShape& shape) {
  return shape.cleaning->block_spectra() + 2 * Index{shape.group_spectra - 1};
}

}  // namespace

void RemovalTally::add(Index block, const RemovedSamples& removed) {
  const std::lock_guard lock(mutex_);
  counted_.resize(std::max(std::ssize(counted_), block + 1));
  if (!counted_[block]) {
    counted_[block] = true;
    total_.read += removed.read;
    total_.masked += removed.masked;
    total_.clipped += removed.clipped;
  }
}

Index FeedShape::piece_bytes() const {
  return cleaning != nullptr ? cleaning->block_spectra() * cleaning->raw_layout().spectrum_bytes()
                             : load_groups * group_spectra * layout.spectrum_bytes();
}

Index FeedShape::device_bytes() const {
  return cleaning != nullptr
             ? BlockCleaner::device_bytes(*cleaning) + cleaned_rows(*this) * layout.spectrum_bytes()
             : piece_bytes();
}

RawFeed::RawFeed(const Resources& resources, const WorkerContext& context, const FeedShape& shape,
                 const FilledSource& source, RemovalTally& tally, Index first_spectrum)
    : shape_(shape),
      tally_(tally),
      loader_(resources, context.worker, context.threads, source, shape.piece_bytes()),
      next_spectrum_(first_spectrum) {
  if (shape.cleaning == nullptr) {
    buffer_ = DeviceBuffer<std::byte>(context.worker, 1, shape.piece_bytes());
    return;
  }
  cleaner_ = BlockCleaner::make(*shape.cleaning, loader_);
  buffer_ =
      DeviceBuffer<std::byte>(context.worker, cleaned_rows(shape), shape.layout.spectrum_bytes());
  append_cleaned_block();
  waiting_.begin = first_spectrum % shape.cleaning->block_spectra();
}

DeviceRows<const std::byte> RawFeed::next(Index max_groups) {
  const Index group = shape_.group_spectra;
  if (!cleaner_) {
    return read_uncleaned(std::min(max_groups, shape_.load_groups) * group);
  }
  while (waiting_.size() < group) {
    append_cleaned_block();
  }
  const Index first = waiting_.begin;
  waiting_.begin += std::min(max_groups, waiting_.size() / group) * group;
  return buffer_.view().take_rows({first, waiting_.begin});
}

DeviceRows<const std::byte> RawFeed::read_uncleaned(Index count) {
  const DeviceRows<std::byte> rows(buffer_.data(), count, shape_.layout.spectrum_bytes());
  loader_.load({next_spectrum_, next_spectrum_ + count}, rows);
  next_spectrum_ += count;
  return rows;
}

void RawFeed::append_cleaned_block() {
  const DeviceRows<std::byte> rows = buffer_.view();
  if (waiting_.begin >= shape_.group_spectra) {
    const Range front{0, waiting_.size()};
    if (!front.empty()) {
      loader_.worker().copy(rows.take_rows(waiting_), rows.take_rows(front));
    }
    waiting_ = front;
  }
  const Index length = shape_.cleaning->block_spectra();
  const Index block = next_spectrum_ / length;
  tally_.add(block, cleaner_->clean(block, rows.take_rows({waiting_.end, waiting_.end + length})));
  next_spectrum_ += length;
  waiting_.end += length;
}

}  // namespace stretto
