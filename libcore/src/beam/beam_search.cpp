#include "stretto/beam/beam_search.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <future>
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

  std::atomic<std::size_t> next = 0;
  run_threads(static_cast<int>(devices.size()), [&](int device, const FirstFailure& failure) {
    // A GPU starts its next pass while the sink takes the last one.
    std::future<void> sinking = std::async(std::launch::deferred, [] {});
    for (std::size_t i = next++; i < passes.size() && !failure.happened(); i = next++) {
      PassResult pass =
          run_pass(devices[device], plan, passes[passes.size() - 1 - i], source, preview);
      if (devices[device].backend.info().is_host) {
        sink(std::move(pass));
        continue;
      }
      sinking.get();
      sinking = std::async(std::launch::async, [&sink, own = std::move(pass)]() mutable {
        unbind_thread();
        sink(std::move(own));
      });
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
