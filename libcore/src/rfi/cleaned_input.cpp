#include "rfi/cleaned_input.hpp"

#include <algorithm>
#include <utility>

namespace stretto {
namespace {

/// Before a block stand the spectra left from the last, which are under a group, and under a group
/// of spent rows: with more of those, what is left can move to the front without overlapping.
Index buffer_rows(const CleaningPlan& plan, int group_spectra) {
  return plan.block_spectra() + 2 * Index{group_spectra - 1};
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

Index CleanedInput::device_bytes(const CleaningPlan& plan, int group_spectra) {
  return BlockCleaner::device_bytes(plan) +
         buffer_rows(plan, group_spectra) * plan.cleaned_layout().spectrum_bytes();
}

CleanedInput::CleanedInput(const CleaningPlan& plan, BlockCleaner cleaner, Worker& worker,
                           RemovalTally& tally, int group_spectra, Index first_spectrum)
    : plan_(plan),
      cleaner_(std::move(cleaner)),
      worker_(worker),
      tally_(tally),
      group_spectra_(group_spectra),
      buffer_(worker, buffer_rows(plan, group_spectra), plan.cleaned_layout().spectrum_bytes()),
      next_block_(first_spectrum / plan.block_spectra()) {
  append_block();
  waiting_.begin = first_spectrum % plan.block_spectra();
}

DeviceRows<const std::byte> CleanedInput::next(Index max_groups) {
  while (waiting_.size() < group_spectra_) {
    append_block();
  }
  const Index first = waiting_.begin;
  waiting_.begin += std::min(max_groups, waiting_.size() / group_spectra_) * group_spectra_;
  return buffer_.view().take_rows({first, waiting_.begin});
}

void CleanedInput::append_block() {
  const DeviceRows<std::byte> rows = buffer_.view();
  if (waiting_.begin >= group_spectra_) {
    const Range front{0, waiting_.size()};
    if (!front.empty()) {
      worker_.copy(rows.take_rows(waiting_), rows.take_rows(front));
    }
    waiting_ = front;
  }
  const Range place{waiting_.end, waiting_.end + plan_.block_spectra()};
  tally_.add(next_block_, cleaner_.clean(next_block_, rows.take_rows(place)));
  ++next_block_;
  waiting_.end = place.end;
}

}  // namespace stretto
