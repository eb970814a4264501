#include "stretto/beam/beam_search.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <optional>
#include <set>
#include <utility>

#include "stretto/backend/buffer.hpp"
#include "stretto/base/parallel.hpp"
#include "stretto/beam/beam_schedule.hpp"
#include "stretto/dedisp/dedisperse.hpp"

namespace stretto {
namespace {

PassResult run_pass(Resources resources, const BeamPlan& plan, const BeamPass& pass,
                    const RawSource& source, const PassPreview& preview) {
  const DedispersionPlan& range = plan.ranges[pass.range];
  const Index first = pass.trials.begin - plan.trials_of(pass.range).begin;
  const std::unique_ptr<Worker> owner = resources.backend.make_worker(1);
  const DeviceBuffer<float> rows(*owner, pass.trials.size(), range.output_samples());
  resources.memory_bytes -= pass.block_bytes;

  PassResult result;
  result.trials = pass.trials;
  result.device = resources.backend.info().device;
  Monitor timer;
  result.removed = timer.time("dedisperse", [&] {
    return dedisperse(resources, range, {first, first + pass.trials.size()}, source, rows.view());
  });
  const DedispersedBlock block(range, first, rows.view());
  const auto run_searches = [&](bool periodic) {
    for (const auto& search : plan.searches) {
      if ((dynamic_cast<const PeriodicSearch*>(search.get()) != nullptr) == periodic) {
        const Method method = search->method();
        result.sections[method.name] = {method.version, timer.time(search->step_name(), [&] {
                                          return search->run(resources, block);
                                        })};
      }
    }
  };
  run_searches(false);
  if (preview) {
    preview(result);
  }
  run_searches(true);
  result.times = timer.times();
  return result;
}

/// Hands out the passes, from the last to the first. Those that share a device wait for their
/// memory.
class PassQueue {
 public:
  using Run = std::function<PassResult(const Resources&, const BeamPass&)>;

  PassQueue(const BeamPlan& plan, std::vector<BeamPass> passes, bool is_shared, Run run)
      : plan_(plan), passes_(std::move(passes)), is_shared_(is_shared), run_(std::move(run)) {}

  /// Returns nothing if no pass is left, or if the search has failed.
  std::optional<PassResult> run_next(const Resources& device, const FirstFailure& failure) {
    std::unique_lock lock(mutex_);
    if (passes_.empty()) {
      return std::nullopt;
    }
    const BeamPass pass = passes_.back();
    passes_.pop_back();
    const Resources own =
        is_shared_ ? share_of_device(device, plan_, pass, passes_.empty()) : device;
    const Reservation memory(held_bytes_, is_shared_ ? own.memory_bytes : 0, device.memory_bytes);
    lock.unlock();
    return failure.happened() ? std::nullopt : std::optional(run_(own, pass));
  }

 private:
  /// Holds some bytes of a budget, once they are free. Only one may be waiting at a time.
  class Reservation {
   public:
    Reservation(std::atomic<Index>& held, Index bytes, Index budget) : held_(held), bytes_(bytes) {
      for (Index seen = held; seen > budget - bytes; seen = held) {
        held.wait(seen);
      }
      held += bytes;
    }
    Reservation(const Reservation&) = delete;
    Reservation& operator=(const Reservation&) = delete;
    ~Reservation() {
      held_ -= bytes_;
      held_.notify_all();
    }

   private:
    std::atomic<Index>& held_;
    Index bytes_;
  };

  const BeamPlan& plan_;
  std::vector<BeamPass> passes_;
  bool is_shared_;
  Run run_;
  std::mutex mutex_;
  std::atomic<Index> held_bytes_ = 0;
};

std::pair<Index, Index> order_of(Range trials) {
  return {trials.begin, trials.end};
}

}  // namespace

void search_beam(std::span<const Resources> devices, const BeamPlan& plan,
                 std::span<const Range> trials, const RawSource& source, const PassSink& sink,
                 const PassPreview& preview) {
  require(!devices.empty(), "a search needs a device");
  Monitor& monitor = devices.front().monitor;
  const std::vector<BeamPass> passes =
      monitor.time("plan", [&] { return schedule_beam(devices, plan, trials); });
  monitor.expect_pipelines(static_cast<double>((1 + plan.searches.size()) * passes.size()));

  const int at_once = passes_at_once(devices, passes);
  PassQueue queue(plan, passes, at_once > 1, [&](const Resources& resources, const BeamPass& pass) {
    return run_pass(resources, plan, pass, source, preview);
  });
  run_threads(at_once * static_cast<int>(devices.size()), [&](int i, const FirstFailure& failure) {
    const Resources& device = devices[i / at_once];
    // A GPU starts its next pass while the sink takes the last one.
    std::future<void> sinking = std::async(std::launch::deferred, [] {});
    while (std::optional<PassResult> pass = queue.run_next(device, failure)) {
      if (device.backend.info().is_host) {
        sink(*std::move(pass));
        continue;
      }
      sinking.get();
      sinking = run_beside(device.threads,
                           [&sink, own = *std::move(pass)]() mutable { sink(std::move(own)); });
    }
    sinking.get();
  });
}

std::vector<Range> missing_trials(Range wanted, std::span<const PassResult> passes) {
  std::vector<Range> done(passes.size());
  std::ranges::transform(passes, done.begin(), &PassResult::trials);
  std::ranges::sort(done, {}, order_of);
  std::vector<Range> missing;
  for (const Range& trials : done) {
    if (const Range gap = intersect(wanted, {0, trials.begin}); !gap.empty()) {
      missing.push_back(gap);
    }
    wanted.begin = std::max(wanted.begin, trials.end);
  }
  if (!wanted.empty()) {
    missing.push_back(wanted);
  }
  return missing;
}

PassResult join_passes(std::vector<PassResult> passes) {
  std::ranges::sort(passes, {}, [](const PassResult& pass) { return order_of(pass.trials); });
  PassResult all;
  all.removed = passes.at(0).removed;  // Every pass cleans the same data in the same way.
  std::set<std::string> devices;
  for (PassResult& pass : passes) {
    require(pass.trials.begin <= all.trials.end, "the passes leave no trial out");
    const Index overlap = std::min(all.trials.end, pass.trials.end) - pass.trials.begin;
    for (auto& [name, section] : pass.sections) {
      Section& joined = all.sections[name];
      joined.version = section.version;
      std::move(section.trials.begin() + overlap, section.trials.end(),
                std::back_inserter(joined.trials));
    }
    all.trials.end = std::max(all.trials.end, pass.trials.end);
    add_times(all.times, pass.times);
    devices.insert(pass.device);
  }
  all.device = fmt::format("{}", fmt::join(devices, "; "));
  return all;
}

}  // namespace stretto
