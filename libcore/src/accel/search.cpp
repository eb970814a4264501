#include "stretto/accel/search.hpp"

#include <fmt/format.h>

#include <functional>
#include <utility>

#include "accel/coherent_search.hpp"
#include "accel/finder_pool.hpp"
#include "backend/workers.hpp"
#include "series/series_groups.hpp"
#include "spectrum/spectrum_loader.hpp"
#include "stretto/accel/coherent_plan.hpp"
#include "stretto/accel/noise_model.hpp"
#include "stretto/accel/refinement.hpp"
#include "stretto/accel/search_schedule.hpp"
#include "stretto/accel/selection.hpp"
#include "stretto/backend/buffer.hpp"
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
  std::optional<WhiteningPlan> whitening;
  ZapPlan zapping;
  SearchSchedule schedule;
  std::optional<PulseTrials> coherent_trials = {};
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
  if (settings.coherent || shape.domain == Domain::time) {
    plan.whitening = whitening_for(plan.search);
  }
  if (settings.coherent) {
    plan.coherent_trials = count_coherent_trials(plan.search);
  }
  plan.search.false_alarms = std::make_shared<const FalseAlarms>(
      plan.coherent_trials
          ? plan.coherent_trials->false_alarms(*plan.coherent_trials)
          : count_false_alarms(search_extent(plan.search, plan.whitening.has_value())));
  plan.schedule =
      schedule_search(resources, plan.search, plan.whitening.has_value(), std::ssize(group.items));
  return plan;
}

/// Makes what takes one worker's spectra to their candidates.
std::function<SearchResult(DeviceRows<const Complex>)> make_search(
    const WorkerContext& context, const GroupPlan& plan, Monitor& monitor,
    const std::shared_ptr<PeakFinder>& shared_finder) {
  if (plan.coherent_trials) {
    return std::bind_front(
        &CoherentSearch::run,
        std::make_shared<CoherentSearch>(context.worker, plan.search, *plan.coherent_trials,
                                         plan.schedule, context.threads, monitor, shared_finder));
  }
  return std::bind_front(
      &SpectrumSearch::run,
      std::make_shared<SpectrumSearch>(context.worker, plan.search, plan.schedule.workspace_bytes,
                                       context.threads, monitor, shared_finder));
}

}  // namespace

SpectrumSearch::SpectrumSearch(Worker& worker, const AccelPlan& plan, Index workspace_bytes,
                               int threads, Monitor& monitor, std::shared_ptr<PeakFinder> finder)
    : worker_(worker),
      plan_(plan),
      threads_(threads),
      monitor_(monitor),
      peak_finder_(std::move(finder)) {
  monitor.time("prepare", [&] {
    if (plan.settings.resample) {
      std::unique_ptr<ResampleFinder> own = worker.make<ResampleFinder>({plan});
      resample_finder_ = own.get();
      peak_finder_ = std::move(own);
    } else if (!peak_finder_) {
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
    std::shared_ptr<PeakFinder> shared_finder;
    if (plan.schedule.finders < plan.schedule.workers) {
      const PeakFinder::Spec spec{plan.search, plan.schedule.workspace_bytes};
      shared_finder = monitor.time("prepare", [&] {
        return std::make_shared<FinderPool>(resources.backend, spec, plan.schedule.finders);
      });
    }
    ItemQueue queue(group);
    run_workers(resources, plan.schedule.workers, [&](const WorkerContext& context) {
      SpectrumLoader loader(resources, context.worker, group.shape, plan.whitening, plan.zapping);
      const auto find = make_search(context, plan, monitor, shared_finder);
      for (auto item = queue.take(); item && !context.should_stop(); item = queue.take()) {
        attempt(*item, sink, [&] {
          const SearchResult result = find(loader.load(source, *item));
          monitor.time("write", [&] { sink.write(*item, plan.search, result); });
        });
        monitor.advance(1.0 / static_cast<double>(source.items()));
      }
    });
  }
}

}  // namespace stretto
