#include "stretto/single_pulse/pulse_search.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>
#include <utility>

#include "backend/workers.hpp"
#include "series/series_groups.hpp"
#include "single_pulse/pulse_baselines.hpp"
#include "single_pulse/pulse_pruning.hpp"
#include "stretto/backend/buffer.hpp"
#include "stretto/backend/schedule.hpp"
#include "stretto/single_pulse/pulse_finder.hpp"

namespace stretto {
namespace {

/// Items that can share a plan.
struct PulseGroup {
  SeriesGroup series;
  std::vector<Range> recorded;
};

/// Groups items in order of first appearance. One that cannot be searched is reported and skipped.
std::vector<PulseGroup> group_items(const SeriesSource& source, FailureSink& sink) {
  std::vector<PulseGroup> groups;
  for (Index item = 0; item < source.items(); ++item) {
    attempt(item, sink, [&] {
      const SeriesShape shape = source.shape(item);
      if (shape.domain != Domain::time) {
        throw InputError("is a spectrum, and single pulses are found in a time series");
      }
      std::vector<Range> recorded = source.recorded(item);
      const auto group = std::find_if(groups.rbegin(), groups.rend(), [&](const PulseGroup& known) {
        return known.series.shape == shape && known.recorded == recorded;
      });
      if (group == groups.rend()) {
        groups.push_back({{shape, {item}}, std::move(recorded)});
      } else {
        group->series.items.push_back(item);
      }
    });
  }
  return groups;
}

PulsePlan plan_for(const PulseSettings& settings, const SeriesShape& shape,
                   const std::vector<Range>& recorded) {
  return plan_pulse_search(settings, shape.values,
                           shape.duration_s / static_cast<double>(shape.values), recorded);
}

Index ladder_bytes(const Backend& backend, const PulsePlan& plan, int threads) {
  const PulsePlan* next = plan.next_rung.get();
  return backend.footprint<PulseFinder>(plan, threads).least +
         (next != nullptr ? next->samples * kBytes<float> + ladder_bytes(backend, *next, threads)
                          : 0);
}

/// The most workers that are useful and fit the budget, if each also holds `series_bytes`.
int count_workers(const Resources& resources, const PulsePlan& plan, Index series_bytes,
                  Index items) {
  const Backend& backend = resources.backend;
  const auto worker_bytes = [&](int threads) {
    return series_bytes + ladder_bytes(backend, plan, threads);
  };
  const int workers = fit_series_workers(resources, items, worker_bytes);
  if (const Index bytes = worker_bytes(threads_per_worker(resources, workers));
      bytes > resources.memory_bytes) {
    throw_too_large("the search for pulses", bytes, resources.memory_bytes);
  }
  return workers;
}

/// One worker's buffers and stage, which take an item from its source to its events.
class WorkerPulses {
 public:
  WorkerPulses(const Resources& resources, Worker& worker, const SeriesShape& shape,
               const PulsePlan& plan, bool all_resident)
      : monitor_(resources.monitor), plan_(plan) {
    if (!all_resident) {
      transfers_.emplace(resources, worker, transfer_bytes(shape));
      series_ = DeviceBuffer<float>(worker, 1, plan.samples);
    }
    monitor_.time("prepare", [&] {
      for (const PulsePlan* rung = &plan; rung != nullptr; rung = rung->next_rung.get()) {
        rungs_.push_back({rung, worker.make<PulseFinder>(*rung), {}});
        if (rung->next_rung) {
          rungs_.back().means = DeviceBuffer<float>(worker, 1, rung->next_rung->samples);
        }
      }
    });
  }

  PulseResult run(const SeriesSource& source, Index item, const PulseSink& sink) {
    DeviceRows<const float> series = load(source, item);
    PulseResult result;
    std::vector<Crossing> found;
    double white_deviation = 0.0;
    for (const Rung& rung : rungs_) {
      const Baselines baselines = monitor_.time("detrend", [&] {
        return choose_baselines(*rung.plan, *rung.finder, series, white_deviation);
      });
      white_deviation = baselines.typical_deviation / std::sqrt(kRungSamples);
      result.bad_blocks += baselines.bad_blocks;
      result.refitted_blocks += rung.plan == &plan_ ? baselines.refitted_blocks : 0;
      monitor_.time("boxcars", [&] {
        PulsePruner pruner(*rung.plan, baselines.fits);
        rung.finder->find(series, baselines.fits, [&](auto crossings) { pruner.add(crossings); });
        std::ranges::copy(std::move(pruner).finish(), std::back_inserter(found));
      });
      if (!rung.plan->next_rung || !sink.wants(item, *rung.plan->next_rung)) {
        break;
      }
      monitor_.time("boxcars", [&] { rung.finder->average_runs(series, rung.means.view()); });
      series = rung.means.view();
    }
    if (plan_.settings.wide) {
      drop_overlapping(found);
    }
    result.dropped_events = std::ssize(found);
    keep_strongest(found, plan_.settings.max_events);
    result.dropped_events -= std::ssize(found);
    result.events.reserve(found.size());
    for (const auto& [sample, width, snr] : found) {
      result.events.push_back({sink.dm(item), static_cast<double>(sample) * plan_.sample_time_s,
                               width * plan_.sample_time_s, sample, width, snr});
    }
    return result;
  }

 private:
  struct Rung {
    const PulsePlan* plan;
    std::unique_ptr<PulseFinder> finder;
    DeviceBuffer<float> means;  // The next rung's series.
  };

  DeviceRows<const float> load(const SeriesSource& source, Index item) {
    if (const auto resident = source.resident(item)) {
      return *resident;
    }
    read_item(source, item, transfers_.value(), series_.view());
    return series_.view();
  }

  Monitor& monitor_;
  const PulsePlan& plan_;
  std::optional<TransferBuffer> transfers_;
  DeviceBuffer<float> series_;
  std::vector<Rung> rungs_;
};

void search_group(const Resources& resources, const PulseSettings& settings,
                  const SeriesSource& source, const PulseGroup& group, PulseSink& sink) {
  const auto& [shape, items] = group.series;
  const bool all_resident =
      std::ranges::all_of(items, [&](Index item) { return source.resident(item).has_value(); });
  const PulsePlan plan = plan_for(settings, shape, group.recorded);
  const Index series_bytes = all_resident ? 0 : plan.samples * kBytes<float>;
  int workers = 1;
  if (!attempt_plan(group.series, sink, [&] {
        if (plan.blocks.empty()) {
          throw InputError("has no recorded samples");
        }
        workers = count_workers(resources, plan, series_bytes, std::ssize(group.series.items));
      })) {
    return;
  }
  Monitor& monitor = resources.monitor;
  ItemQueue queue(group.series);
  run_workers(resources, workers, [&](const WorkerContext& context) {
    WorkerPulses worker(resources, context.worker, group.series.shape, plan, all_resident);
    for (auto item = queue.take(); item && !context.should_stop(); item = queue.take()) {
      attempt(*item, sink, [&] {
        PulseResult result = worker.run(source, *item, sink);
        monitor.time("write", [&] { sink.write(*item, plan, std::move(result)); });
      });
      monitor.advance(1.0 / static_cast<double>(source.items()));
    }
  });
}

}  // namespace

void find_pulses(const Resources& resources, const PulseSettings& settings,
                 const SeriesSource& source, PulseSink& sink) {
  settings.validate();
  for (const PulseGroup& group : group_items(source, sink)) {
    search_group(resources, settings, source, group, sink);
  }
}

Index pulse_search_bytes(const Resources& resources, const PulseSettings& settings,
                         const SeriesShape& shape, const std::vector<Range>& recorded) {
  return ladder_bytes(resources.backend, plan_for(settings, shape, recorded), resources.threads);
}

}  // namespace stretto
