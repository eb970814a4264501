#include "stretto/spectrum/transform.hpp"

#include "series/row_pipeline.hpp"
#include "stretto/spectrum/spectrum_stages.hpp"

namespace stretto {

void transform(const Resources& resources, const SeriesSource& source, TransformSink& sink) {
  rewrite_rows(resources, "transform", source, sink, [&](const SeriesShape& shape, Index items) {
    const auto prepare = [shape](Worker& worker) -> RowWork {
      const std::shared_ptr<RealFft> fft = worker.make<RealFft>({shape.values});
      return [fft, shape](DeviceRows<float> rows) {
        shape.domain == Domain::time ? fft->forward(rows) : fft->inverse(rows);
      };
    };
    const Index item_bytes = shape.values * kBytes<float>;
    const auto worker_bytes = [&](int threads) {
      return item_bytes + resources.backend.footprint<RealFft>({shape.values}, threads).least;
    };
    return RowPlan{schedule_rows(resources, "the transform", item_bytes, items, worker_bytes),
                   prepare};
  });
}

}  // namespace stretto
