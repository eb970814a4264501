#include "stretto/transform.hpp"

#include "row_pipeline.hpp"

namespace stretto {

void transform(const Resources& resources, const SeriesSource& source, TransformSink& sink) {
  rewrite_rows(resources, "transform", source, sink, [&](const SeriesShape& shape, Index items) {
    const auto prepare = [shape](Lane& lane) -> RowWork {
      const std::shared_ptr<RealFft> fft = lane.make_real_fft(shape.values);
      return [fft, shape](DeviceRows<float> rows) {
        shape.domain == Domain::time ? fft->forward(rows) : fft->inverse(rows);
      };
    };
    return RowPlan{schedule_transform(resources, shape.values, items), prepare};
  });
}

}  // namespace stretto
