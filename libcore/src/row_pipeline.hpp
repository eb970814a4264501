// The pipeline that reads each item into a device row, changes it in place, and writes it.
#pragma once

#include <functional>

#include "stretto/schedule.hpp"
#include "stretto/transform.hpp"

namespace stretto {

/// Changes a batch of rows, one to an item.
using RowWork = std::function<void(DeviceRows<float> rows)>;

/// All that is fixed for the items of one shape.
struct RowPlan {
  TransformSchedule schedule;
  /// Makes a lane's stages. They may borrow what this function holds.
  std::function<RowWork(Lane& lane)> prepare;
};

/// Throws InputError or DeviceError to refuse the items of that shape.
using RowPlanner = std::function<RowPlan(const SeriesShape& shape, Index items)>;

/// The time of the work is charged to `stage`.
void rewrite_rows(const Resources& resources, const char* stage, const SeriesSource& source,
                  TransformSink& sink, const RowPlanner& planner);

}  // namespace stretto
