#include "stretto/spectrum/spectrum_filters.hpp"

#include "series/row_pipeline.hpp"
#include "stretto/spectrum/spectrum_stages.hpp"

namespace stretto {
namespace {

Index count_bins(const SeriesShape& shape) {
  require(shape.domain == Domain::frequency && shape.first_bin == 0,
          "only a spectrum from bin 0 on is cleaned");
  return shape.values / 2;
}

/// Schedules whitening or zapping, with a stage that needs `workspace_bytes` on each worker.
TransformSchedule schedule_filter(const Resources& resources, Index bins, Index workspace_bytes,
                                  Index items) {
  const Index item_bytes = bins * kBytes<Complex>;
  return schedule_rows(resources, "the spectrum", item_bytes, items,
                       [&](int) { return item_bytes + workspace_bytes; });
}

}  // namespace

void whiten(const Resources& resources, const WhiteningSettings& settings,
            const SeriesSource& source, TransformSink& sink) {
  rewrite_rows(resources, "whiten", source, sink, [&](const SeriesShape& shape, Index items) {
    const Index bins = count_bins(shape);
    const WhiteningPlan plan = plan_whitening(settings, bins, shape.duration_s);
    const auto prepare = [plan](Worker& worker) -> RowWork {
      return [whitener = std::shared_ptr(worker.make<Whitener>(plan))](DeviceRows<float> rows) {
        whitener->run(rows.as<Complex>());
      };
    };
    return RowPlan{schedule_filter(resources, bins, plan.workspace_bytes(), items), prepare};
  });
}

void zap(const Resources& resources, const ZapSettings& settings, const SeriesSource& source,
         TransformSink& sink) {
  rewrite_rows(resources, "zap", source, sink, [&](const SeriesShape& shape, Index items) {
    const Index bins = count_bins(shape);
    const ZapPlan plan = plan_zapping(settings, {0, bins}, shape.duration_s);
    const auto prepare = [plan](Worker& worker) -> RowWork {
      return [zapper = Zapper(worker, plan)](DeviceRows<float> rows) mutable {
        zapper.run(rows.as<Complex>());
      };
    };
    return RowPlan{schedule_filter(resources, bins, 0, items), prepare};
  });
}

}  // namespace stretto
