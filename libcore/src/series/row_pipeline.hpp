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

/// Schedules work in place on whole items of `item_bytes`. `worker_bytes` is for a batch of one
/// item. Throws DeviceError, naming `work`, if that does not fit.
TransformSchedule schedule_rows(const Resources& resources, const char* work, Index item_bytes,
                                Index items, const WorkerBytes& worker_bytes);

/// Changes a batch of rows, one row per item.
using RowWork = std::function<void(DeviceRows<float> rows)>;

/// The plan that all items of one shape share.
struct RowPlan {
  TransformSchedule schedule;
  /// Makes a worker's stages, which may refer to what this function object has captured.
  std::function<RowWork(Worker& worker)> prepare;
};

/// Throws InputError or DeviceError to refuse the items of that shape.
using RowPlanner = std::function<RowPlan(const SeriesShape& shape, Index items)>;

/// Runs the pipeline. The monitor lists the time of the work under `step`.
void rewrite_rows(const Resources& resources, const char* step, const SeriesSource& source,
                  TransformSink& sink, const RowPlanner& planner);

}  // namespace stretto
