#include "stretto/spectrum/transform.hpp"

#include "series/row_pipeline.hpp"
#include "stretto/spectrum/spectrum_stages.hpp"

namespace stretto {
namespace {

TransformSchedule schedule_transform(const Resources& resources, Index samples, Index items) {
  const Index item_bytes = samples * kBytes<float>;
  const auto worker_bytes = [&](int threads) {
    return item_bytes + resources.backend.footprint<RealFft>({samples}, threads).least;
  };
  return schedule_rows(resources, "the transform", item_bytes, items, worker_bytes);
}

}  // namespace

void transform(const Resources& resources, const SeriesSource& source, TransformSink& sink) {
  rewrite_rows(resources, "transform", source, sink, [&](const SeriesShape& shape, Index items) {
    const auto prepare = [shape](Worker& worker) -> RowWork {
      const std::shared_ptr<RealFft> fft = worker.make<RealFft>({shape.values});
      return [fft, shape](DeviceRows<float> rows) {
        shape.domain == Domain::time ? fft->forward(rows) : fft->inverse(rows);
      };
    };
    return RowPlan{schedule_transform(resources, shape.values, items), prepare};
  });
}

}  // namespace stretto
