// The pipeline that reads each item into a device row, changes it in place, and writes it.
#pragma once

#include <functional>

#include "stretto/backend/schedule.hpp"
#include "stretto/series/series_source.hpp"

namespace stretto {

struct TransformSchedule {
  int workers = 1;
  Index batch = 1;  ///< Items that a worker transforms at once.
};

/// For work in place on whole items of `item_bytes`. `worker_bytes` is for a batch of one item.
/// Throws DeviceError, naming `work`, if that does not fit.
TransformSchedule schedule_rows(const Resources& resources, const char* work, Index item_bytes,
                                Index items, const WorkerBytes& worker_bytes);

/// Changes a batch of rows, one to an item.
using RowWork = std::function<void(DeviceRows<float> rows)>;

/// All that is fixed for the items of one shape.
struct RowPlan {
  TransformSchedule schedule;
  /// Makes a worker's stages. They may borrow what this function holds.
  std::function<RowWork(Worker& worker)> prepare;
};

/// Throws InputError or DeviceError to refuse the items of that shape.
using RowPlanner = std::function<RowPlan(const SeriesShape& shape, Index items)>;

/// The time of the work is charged to `stage`.
void rewrite_rows(const Resources& resources, const char* step, const SeriesSource& source,
                  TransformSink& sink, const RowPlanner& planner);

}  // namespace stretto
