#include "series/row_pipeline.hpp"

#include <algorithm>

#include "backend/workers.hpp"
#include "series/series_groups.hpp"
#include "stretto/backend/buffer.hpp"

namespace stretto {
namespace {

constexpr Index kBatchBytes = 64 * kMebibyte;

/// One worker's loop over a group: read a batch, change it in place, and write it.
class WorkerRows {
 public:
  WorkerRows(const Resources& resources, Worker& worker, const char* step, const SeriesShape& shape,
             const RowPlan& plan)
      : monitor_(resources.monitor),
        step_(step),
        transfers_(resources, worker, transfer_bytes(shape)),
        rows_(worker, plan.schedule.batch, shape.values),
        work_(monitor_.time("prepare", [&] { return plan.prepare(worker); })) {}

  /// Returns false once the queue is empty.
  bool run_batch(ItemQueue& queue, const SeriesSource& source, TransformSink& sink) {
    const std::vector<Index> items = read_batch(queue, source, sink);
    if (items.empty()) {
      return false;
    }
    const DeviceRows<float> rows = rows_.view().take_rows({0, std::ssize(items)});
    monitor_.time(step_, [&] { work_(rows); });
    for (Index row = 0; row < rows.rows(); ++row) {
      attempt(items[row], sink, [&] {
        transfers_.write(rows.take_row(row),
                         [&](Index, Index first, std::span<const float> values) {
                           sink.write(items[row], first, values);
                         });
        monitor_.time("write", [&] { sink.finish(items[row]); });
      });
      monitor_.advance(1.0 / static_cast<double>(source.items()));
    }
    return true;
  }

 private:
  std::vector<Index> read_batch(ItemQueue& queue, const SeriesSource& source, FailureSink& sink) {
    std::vector<Index> items;
    while (std::ssize(items) < rows_.view().rows()) {
      const std::optional<Index> item = queue.take();
      if (!item) {
        break;
      }
      const DeviceRows<float> row = rows_.view().take_row(std::ssize(items));
      if (attempt(*item, sink, [&] { read_item(source, *item, transfers_, row); })) {
        items.push_back(*item);
      }
    }
    return items;
  }

  Monitor& monitor_;
  const char* step_;
  TransferBuffer transfers_;
  DeviceBuffer<float> rows_;
  RowWork work_;
};

}  // namespace

TransformSchedule schedule_rows(const Resources& resources, const char* work, Index item_bytes,
                                Index items, const WorkerBytes& worker_bytes) {
  const int workers = fit_series_workers(resources, items, worker_bytes);
  const Index least = worker_bytes(threads_per_worker(resources, workers));
  if (least > resources.memory_bytes) {
    throw_too_large(work, least, resources.memory_bytes);
  }
  const Index spare = std::min(kBatchBytes, resources.memory_bytes / workers - least);
  const Index batch = resources.backend.info().is_host ? 1 : 1 + spare / item_bytes;
  return {workers, std::min(batch, ceil_div(items, workers))};
}

void rewrite_rows(const Resources& resources, const char* step, const SeriesSource& source,
                  TransformSink& sink, const RowPlanner& planner) {
  for (const SeriesGroup& group : group_by_shape(source, sink)) {
    RowPlan plan;
    if (!attempt_plan(group, sink, [&] { plan = planner(group.shape, std::ssize(group.items)); })) {
      continue;
    }
    ItemQueue queue(group);
    run_workers(resources, plan.schedule.workers, [&](const WorkerContext& context) {
      WorkerRows worker(resources, context.worker, step, group.shape, plan);
      while (!context.should_stop() && worker.run_batch(queue, source, sink)) {
      }
    });
  }
}

}  // namespace stretto
