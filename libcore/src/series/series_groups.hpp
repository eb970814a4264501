// Helpers for pipelines over many series. Items of one shape are processed together, and a bad item
// does not stop the others.
#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <vector>

#include "backend/transfer_buffer.hpp"
#include "stretto/series/series_source.hpp"

namespace stretto {

/// Items that can share a plan and its stages.
struct SeriesGroup {
  SeriesShape shape;
  std::vector<Index> items;
};

/// Groups items in order of first appearance. One with an unreadable shape is reported and skipped.
std::vector<SeriesGroup> group_by_shape(const SeriesSource& source, FailureSink& sink);

/// Hands out a group's items to workers. Any thread may call it.
class ItemQueue {
 public:
  explicit ItemQueue(const SeriesGroup& group) : items_(group.items) {}

  std::optional<Index> take() {
    const Index position = next_++;
    return position < std::ssize(items_) ? std::optional(items_[position]) : std::nullopt;
  }

 private:
  std::span<const Index> items_;
  std::atomic<Index> next_ = 0;
};

/// Calls `work`, and reports an InputError or OutputError to the sink. Returns true on success.
template <class Work>
bool attempt(Index item, FailureSink& sink, const Work& work) {
  try {
    work();
    return true;
  } catch (const InputError&) {
    sink.fail(item, std::current_exception());
  } catch (const OutputError&) {
    sink.fail(item, std::current_exception());
  }
  return false;
}

/// Calls `plan`. If the group does not suit the settings or the budget, reports all its items.
template <class Plan>
bool attempt_plan(const SeriesGroup& group, FailureSink& sink, const Plan& plan) {
  std::exception_ptr error;
  try {
    plan();
    return true;
  } catch (const InputError&) {
    error = std::current_exception();
  } catch (const DeviceError&) {
    error = std::current_exception();
  }
  for (const Index item : group.items) {
    sink.fail(item, error);
  }
  return false;
}

/// The size of a TransferBuffer for items of this shape.
Index transfer_bytes(const SeriesShape& shape);

void read_item(const SeriesSource& source, Index item, TransferBuffer& transfers,
               DeviceRows<float> row);

}  // namespace stretto
