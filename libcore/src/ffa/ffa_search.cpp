#include "stretto/ffa/ffa_search.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <iterator>
#include <memory>
#include <numeric>
#include <optional>
#include <ranges>
#include <utility>

#include "backend/workers.hpp"
#include "series/series_groups.hpp"
#include "spectrum/spectrum_loader.hpp"
#include "stretto/accel/rescoring.hpp"
#include "stretto/ffa/ffa_finder.hpp"

namespace stretto {
namespace {

/// A bright pulsar or burst raises every cell, so each band nominates only its best peaks.
constexpr std::size_t kMaxPeaksPerBand = 32;

int width_of(const FfaPeak& peak) {
  int width = 1;
  for (int boxcar = 0; boxcar < peak.boxcar; ++boxcar) {
    width = next_boxcar(width);
  }
  return width;
}

/// Neighbouring cells share one peak if it lies near the edge between them.
bool is_top(std::span<const FfaPeak> cells, Index cell) {
  return std::ranges::all_of(std::array{cell - 1, cell + 1}, [&](Index other) {
    return other < 0 || other == std::ssize(cells) || cells[cell].snr >= cells[other].snr ||
           std::abs((other - cell) * kFfaCellTrials + cells[other].trial - cells[cell].trial) >
               kFfaCellTrials / 2;
  });
}

void nominate(const FfaPlan& plan, const FfaBand& band, std::span<const FfaPeak> cells,
              std::vector<Nomination>& nominations) {
  constexpr float kLeastSnr = 3.5F;  // It spares most cells the ranking.
  std::vector<std::pair<double, Nomination>> peaks;
  for (Index i = 0; i < std::ssize(cells); ++i) {
    if (cells[i].snr < kLeastSnr) {
      continue;
    }
    const double r = band.grid.r_of(band.first_trial() + i * kFfaCellTrials + cells[i].trial);
    const double duty = 1.0 * width_of(cells[i]) / band.grid.bins;
    if (const double snr = plan.trials.ranked_snr(cells[i].snr, r, duty);
        snr > plan.screen_snr && is_top(cells, i)) {
      // These harmonics resolve a pulse of half the boxcar's width.
      peaks.push_back({snr, {{r}, 2 + static_cast<int>(1.5 / duty)}});
    }
  }
  std::ranges::stable_sort(peaks, std::greater<>(), [](const auto& peak) { return peak.first; });
  peaks.resize(std::min(peaks.size(), kMaxPeaksPerBand));
  std::ranges::copy(std::views::values(peaks), std::back_inserter(nominations));
}

/// The plans that all items of one shape share.
struct GroupPlan {
  FfaPlan ffa;
  std::optional<WhiteningPlan> whitening = {};
  ZapPlan zapping = {};
  int workers = 1;
  Index workspace_bytes = 0;
};

GroupPlan plan_group(const Resources& resources, const FfaSettings& settings,
                     const ZapSettings& zapping, const SeriesGroup& group) {
  GroupPlan plan{plan_ffa(settings, group.shape)};
  if (plan.ffa.bands.empty()) {
    return plan;
  }
  plan.whitening = plan_wide_whitening(plan.ffa.spectrum_bins);
  plan.zapping = plan_zapping(zapping, {0, plan.ffa.spectrum_bins}, group.shape.duration_s);
  const Backend& backend = resources.backend;
  plan.workers = fit_series_workers(resources, std::ssize(group.items), [&](int threads) {
    return ffa_worker_bytes(backend, plan.ffa, threads).preferred;
  });
  const int threads = threads_per_worker(resources, plan.workers);
  const Footprint worker = ffa_worker_bytes(backend, plan.ffa, threads);
  const Index spare =
      std::min(resources.memory_bytes / plan.workers, worker.preferred) - worker.least;
  if (spare < 0) {
    throw_too_large("the search for slow pulsars", worker.least, resources.memory_bytes);
  }
  plan.workspace_bytes = backend.footprint<FfaFinder>({plan.ffa}, threads).least + spare;
  return plan;
}

/// One worker's buffers and stages, which take an item from its source to its candidates.
class WorkerSearch {
 public:
  WorkerSearch(const Resources& resources, const WorkerContext& context, const SeriesShape& shape,
               const GroupPlan& plan)
      : plan_(plan.ffa),
        monitor_(resources.monitor),
        loader_(resources, context.worker, shape, plan.whitening, plan.zapping),
        sums_(context.worker, 1, plan_.samples),
        fft_(context.worker.make<RealFft>({plan_.samples})),
        finder_(context.worker.make<FfaFinder>({plan_, plan.workspace_bytes})),
        rescorer_(context.worker,
                  {plan_.trials, plan_.settings.sigma, false, false, context.threads}) {}

  std::vector<FourierCandidate> run(const SeriesSource& source, Index item, Index bands) {
    const DeviceRows<const Complex> spectrum = loader_.load(source, item);
    const std::vector<Nomination> nominations =
        monitor_.time("fast folding", [&] { return screen(spectrum, bands); });
    return monitor_.time("score", [&] { return rescorer_.run(spectrum, nominations); });
  }

 private:
  std::vector<Nomination> screen(DeviceRows<const Complex> spectrum, Index count) {
    const std::span<const FfaBand> bands = std::span(plan_.bands).first(count);
    cells_.resize(std::transform_reduce(bands.begin(), bands.end(), Index{0}, std::plus<>(),
                                        [](const FfaBand& band) { return band.cells(); }));
    finder_->integrate(spectrum, sums_.view().as<Complex>());
    fft_->inverse(sums_.view());
    finder_->run(sums_.view(), count, cells_);
    std::vector<Nomination> nominations;
    std::span<const FfaPeak> rest = cells_;
    for (const FfaBand& band : bands) {
      nominate(plan_, band, rest.first(band.cells()), nominations);
      rest = rest.subspan(band.cells());
    }
    return nominations;
  }

  const FfaPlan& plan_;
  Monitor& monitor_;
  SpectrumLoader loader_;
  DeviceBuffer<float> sums_;
  std::unique_ptr<RealFft> fft_;
  std::unique_ptr<FfaFinder> finder_;
  Rescorer rescorer_;
  std::vector<FfaPeak> cells_;
};

}  // namespace

Footprint ffa_worker_bytes(const Backend& backend, const FfaPlan& plan, int threads) {
  if (plan.bands.empty()) {
    return {};
  }
  const Index fixed = plan.spectrum_bins * kBytes<Complex> + plan.samples * kBytes<float> +
                      plan_wide_whitening(plan.spectrum_bins).workspace_bytes() +
                      backend.footprint<RealFft>({2 * plan.spectrum_bins}, threads).least +
                      backend.footprint<RealFft>({plan.samples}, threads).least +
                      backend.footprint<PulseScorer>({}, threads).least;
  const Footprint workspace = backend.footprint<FfaFinder>({plan}, threads);
  return {fixed + workspace.least, fixed + workspace.preferred};
}

void ffa_search(const Resources& resources, const FfaSettings& settings, const SeriesSource& source,
                FfaSink& sink, const ZapSettings& zapping,
                std::span<const double> period_limits_s) {
  settings.validate();
  Monitor& monitor = resources.monitor;
  for (const SeriesGroup& group : group_by_shape(source, sink)) {
    GroupPlan plan;
    if (!attempt_plan(group, sink, [&] {
          plan =
              monitor.time("plan", [&] { return plan_group(resources, settings, zapping, group); });
        })) {
      continue;
    }
    ItemQueue queue(group);
    run_workers(resources, plan.workers, [&](const WorkerContext& context) {
      std::optional<WorkerSearch> worker;  // Made only if some item has a band to search.
      for (auto item = queue.take(); item && !context.should_stop(); item = queue.take()) {
        const Index bands =
            plan.ffa.bands_below(period_limits_s.empty() ? HUGE_VAL : period_limits_s[*item]);
        if (bands > 0 && !worker) {
          worker.emplace(resources, context, group.shape, plan);
        }
        attempt(*item, sink, [&] {
          std::vector<FourierCandidate> found =
              bands > 0 ? worker->run(source, *item, bands) : std::vector<FourierCandidate>();
          monitor.time("write", [&] { sink.write(*item, plan.ffa, std::move(found)); });
        });
        monitor.advance(1.0 / static_cast<double>(source.items()));
      }
    });
  }
}

}  // namespace stretto
