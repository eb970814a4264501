#include "stretto/transform.hpp"

#include "lanes.hpp"
#include "series_groups.hpp"
#include "stretto/buffer.hpp"
#include "stretto/schedule.hpp"

namespace stretto {
namespace {

/// One lane's way through a group: read a batch, transform it, write it.
class LaneTransform {
 public:
  LaneTransform(const Resources& resources, Lane& lane, const SeriesShape& shape, Index batch)
      : monitor_(resources.monitor),
        domain_(shape.domain),
        staging_(resources, lane, staging_bytes(shape)),
        rows_(lane, batch, shape.values),
        fft_(monitor_.time("prepare", [&] { return lane.make_real_fft(shape.values); })) {}

  /// Returns false once the queue is empty.
  bool run_batch(ItemQueue& queue, const SeriesSource& source, TransformSink& sink) {
    const std::vector<Index> items = read_batch(queue, source, sink);
    if (items.empty()) {
      return false;
    }
    const DeviceRows<float> rows = rows_.view().take_rows({0, std::ssize(items)});
    monitor_.time("transform",
                  [&] { domain_ == Domain::time ? fft_->forward(rows) : fft_->inverse(rows); });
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
  Domain domain_;
  Staging staging_;
  DeviceBuffer<float> rows_;
  std::unique_ptr<RealFft> fft_;
};

}  // namespace

void transform(const Resources& resources, const SeriesSource& source, TransformSink& sink) {
  for (const SeriesGroup& group : group_by_shape(source, sink)) {
    TransformSchedule schedule;
    if (!attempt_plan(group, sink, [&] {
          schedule = schedule_transform(resources, group.shape.values, std::ssize(group.items));
        })) {
      continue;
    }
    ItemQueue queue(group);
    run_lanes(resources, schedule.lanes, [&](const LaneContext& context) {
      LaneTransform lane(resources, context.lane, group.shape, schedule.batch);
      while (!context.should_stop() && lane.run_batch(queue, source, sink)) {
      }
    });
  }
}

}  // namespace stretto
