#include "row_pipeline.hpp"

#include "lanes.hpp"
#include "series_groups.hpp"
#include "stretto/buffer.hpp"

namespace stretto {
namespace {

/// One lane's way through a group: read a batch, change it, write it.
class LaneRows {
 public:
  LaneRows(const Resources& resources, Lane& lane, const char* stage, const SeriesShape& shape,
           const RowPlan& plan)
      : monitor_(resources.monitor),
        stage_(stage),
        staging_(resources, lane, staging_bytes(shape)),
        rows_(lane, plan.schedule.batch, shape.values),
        work_(monitor_.time("prepare", [&] { return plan.prepare(lane); })) {}

  /// Returns false once the queue is empty.
  bool run_batch(ItemQueue& queue, const SeriesSource& source, TransformSink& sink) {
    const std::vector<Index> items = read_batch(queue, source, sink);
    if (items.empty()) {
      return false;
    }
    const DeviceRows<float> rows = rows_.view().take_rows({0, std::ssize(items)});
    monitor_.time(stage_, [&] { work_(rows); });
    for (Index row = 0; row < rows.rows(); ++row) {
      attempt(items[row], sink, [&] {
        staging_.write(rows.take_row(row), [&](Index, Index first, std::span<const float> values) {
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
      if (attempt(*item, sink, [&] { read_item(source, *item, staging_, row); })) {
        items.push_back(*item);
      }
    }
    return items;
  }

  Monitor& monitor_;
  const char* stage_;
  Staging staging_;
  DeviceBuffer<float> rows_;
  RowWork work_;
};

}  // namespace

void rewrite_rows(const Resources& resources, const char* stage, const SeriesSource& source,
                  TransformSink& sink, const RowPlanner& planner) {
  for (const SeriesGroup& group : group_by_shape(source, sink)) {
    RowPlan plan;
    if (!attempt_plan(group, sink, [&] { plan = planner(group.shape, std::ssize(group.items)); })) {
      continue;
    }
    ItemQueue queue(group);
    run_lanes(resources, plan.schedule.lanes, [&](const LaneContext& context) {
      LaneRows lane(resources, context.lane, stage, group.shape, plan);
      while (!context.should_stop() && lane.run_batch(queue, source, sink)) {
      }
    });
  }
}

}  // namespace stretto
