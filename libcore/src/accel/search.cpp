#include "stretto/accel/search.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "backend/workers.hpp"
#include "series/series_groups.hpp"
#include "stretto/accel/noise_model.hpp"
#include "stretto/accel/refinement.hpp"
#include "stretto/accel/search_schedule.hpp"
#include "stretto/accel/selection.hpp"
#include "stretto/backend/buffer.hpp"
#include "stretto/spectrum/spectrum_stages.hpp"
#include "stretto/spectrum/whitening_plan.hpp"

namespace stretto {
namespace {

double count_photons(Worker& worker, DeviceRows<const Complex> spectrum) {
  Complex first;
  download(worker, spectrum.take_columns({0, 1}), HostRows<Complex>(&first, 1, 1));
  if (!(first.real() > 0.0F)) {
    throw InputError(fmt::format("photon normalisation needs counts, but the samples add up to {}",
                                 first.real()));
  }
  return first.real();
}

/// The plans that all items of one shape share.
struct GroupPlan {
  AccelPlan search;
  std::optional<WhiteningPlan> whitening;  // For time series.
  ZapPlan zapping;
  SearchSchedule schedule;
};

GroupPlan plan_group(const Resources& resources, const AccelSettings& settings,
                     const ZapSettings& zapping, const std::shared_ptr<const TemplateBank>& bank,
                     const SeriesGroup& group) {
  const SeriesShape& shape = group.shape;
  const Range bins{shape.first_bin, shape.first_bin + shape.values / 2};
  GroupPlan plan{plan_accel_search(settings, {bins, shape.duration_s}, bank),
                 {},
                 plan_zapping(zapping, bins, shape.duration_s),
                 {}};
  if (shape.domain == Domain::time) {
    require(shape.first_bin == 0, "only a spectrum can be cut");
    plan.whitening = plan_whitening(bins.end);
  }
  plan.search.false_alarms = std::make_shared<const FalseAlarms>(
      count_false_alarms(search_extent(plan.search, plan.whitening.has_value())));
  plan.schedule =
      schedule_search(resources, plan.search, plan.whitening.has_value(), std::ssize(group.items));
  return plan;
}

/// One worker's buffers and stages, which take an item from its source to its candidates.
class WorkerSearch {
 public:
  WorkerSearch(const Resources& resources, const WorkerContext& context, const SeriesShape& shape,
               const GroupPlan& plan)
      : worker_(context.worker),
        monitor_(resources.monitor),
        bins_(plan.search.spectrum.bins),
        transfers_(resources, context.worker, transfer_bytes(shape)),
        spectrum_(context.worker, 1, bins_.end),
        zapper_(context.worker, plan.zapping),
        has_zaps_(!plan.zapping.zaps.empty()),
        search_(context.worker, plan.search, plan.schedule.workspace_bytes, context.threads,
                monitor_) {
    if (bins_.begin > 0) {
      context.worker.fill_rows(floats({0, bins_.begin}), std::array{0.0F});
    }
    if (plan.whitening) {
      monitor_.time("prepare", [&] {
        fft_ = context.worker.make<RealFft>({shape.values});
        whitener_ = context.worker.make<Whitener>(*plan.whitening);
      });
    }
  }

  SearchResult run(const SeriesSource& source, Index item) {
    read_item(source, item, transfers_, floats(bins_));
    if (fft_) {
      monitor_.time("transform", [&] { transform(); });
      monitor_.time("whiten", [&] { whitener_->run(spectrum_.view()); });
    }
    if (has_zaps_) {
      monitor_.time("zap", [&] { zapper_.run(spectrum_.view()); });
    }
    return search_.run(spectrum_.view());
  }

 private:
  void transform() {
    fft_->forward(floats(bins_));
    if (!std::isfinite(worker_.sum_rows(floats(bins_)).front())) {
      throw InputError(
          "its samples are so large that the transform overflows; is its byte order wrong?");
    }
  }

  DeviceRows<float> floats(Range bins) const {
    return spectrum_.view().take_columns(bins).as<float>();
  }

  Worker& worker_;
  Monitor& monitor_;
  Range bins_;
  TransferBuffer transfers_;
  DeviceBuffer<Complex> spectrum_;
  Zapper zapper_;
  bool has_zaps_;
  SpectrumSearch search_;
  std::unique_ptr<RealFft> fft_;
  std::unique_ptr<Whitener> whitener_;
};

}  // namespace

SpectrumSearch::SpectrumSearch(Worker& worker, const AccelPlan& plan, Index workspace_bytes,
                               int threads, Monitor& monitor)
    : worker_(worker), plan_(plan), threads_(threads), monitor_(monitor) {
  monitor.time("prepare", [&] {
    if (plan.settings.resample) {
      std::unique_ptr<ResampleFinder> finder = worker.make<ResampleFinder>({plan});
      resample_finder_ = finder.get();
      peak_finder_ = std::move(finder);
    } else {
      peak_finder_ = worker.make<PeakFinder>({plan, workspace_bytes});
    }
    interpolator_ = worker.make<FourierInterpolator>();
  });
}

SearchResult SpectrumSearch::run(DeviceRows<const Complex> spectrum) {
  require(spectrum.rows() == 1 && spectrum.columns() == plan_.spectrum.bins.end,
          "the spectrum must fit the plan");
  const AccelSettings& settings = plan_.settings;
  RefinementSettings refinement{settings.polish_together, {}, threads_, settings.wmax > 0};
  if (settings.normalisation == Normalisation::photon) {
    refinement.photons = count_photons(worker_, spectrum);
  }

  const std::vector<Peak> peaks =
      monitor_.time("search", [&] { return peak_finder_->run(spectrum); });
  SearchResult result;
  monitor_.time("select", [&] {
    result.merged = merge_peaks(plan_, peaks);
    result.candidates = settings.remove_harmonics && settings.harmonics > 1
                            ? remove_harmonics(result.merged)
                            : result.merged;
  });
  monitor_.time("refine", [&] {
    if (resample_finder_ != nullptr) {
      refine_resampled(*interpolator_, *resample_finder_, {plan_}, refinement, result.candidates);
    } else {
      refine(*interpolator_, spectrum, refinement, result.candidates);
    }
  });
  return result;
}

std::shared_ptr<const TemplateBank> make_template_bank(const AccelSettings& settings, int threads) {
  return std::make_shared<const TemplateBank>(settings.max_z_index(), settings.max_w_index(),
                                              threads);
}

void search(const Resources& resources, const AccelSettings& settings, const SeriesSource& source,
            CandidateSink& sink, const ZapSettings& zapping,
            std::shared_ptr<const TemplateBank> bank) {
  settings.validate();
  Monitor& monitor = resources.monitor;
  if (!bank) {
    bank = monitor.time("plan", [&] { return make_template_bank(settings, resources.threads); });
  }
  for (const SeriesGroup& group : group_by_shape(source, sink)) {
    GroupPlan plan;
    if (!attempt_plan(group, sink, [&] {
          plan = monitor.time(
              "plan", [&] { return plan_group(resources, settings, zapping, bank, group); });
        })) {
      continue;
    }
    ItemQueue queue(group);
    run_workers(resources, plan.schedule.workers, [&](const WorkerContext& context) {
      WorkerSearch worker(resources, context, group.shape, plan);
      for (auto item = queue.take(); item && !context.should_stop(); item = queue.take()) {
        attempt(*item, sink, [&] {
          const SearchResult result = worker.run(source, *item);
          monitor.time("write", [&] { sink.write(*item, plan.search, result); });
        });
        monitor.advance(1.0 / static_cast<double>(source.items()));
      }
    });
  }
}

}  // namespace stretto
