#include "psrbench/tune.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "psrbench/workloads.hpp"

namespace stretto {
namespace {

/// A smaller gain than this is within the noise of the timing.
constexpr double kClearlyFaster = 0.98;

const Workload& workload_named(const std::string& name) {
  const std::vector<Workload>& all = all_workloads();
  const auto found = std::find_if(all.begin(), all.end(),
                                  [&](const Workload& workload) { return workload.name == name; });
  require(found != all.end() && found->prepare, "a tunable must name a workload of one row");
  return *found;
}

}  // namespace

Tuning find_tuning(const Bench& full_bench) {
  // A quarter of a workload still fills a GPU, and fits on a small one.
  Bench bench = full_bench.brief();
  bench.shrink *= bench.chosen.memory_bytes < 12 * kGibibyte ? 4 : 1;
  Tuning tuning;
  const Workload* prepared = nullptr;
  Trial trial;
  for (const Tunable& tunable : bench.chosen.backend.tunables()) {
    const Workload& workload = workload_named(tunable.workload);
    if (std::exchange(prepared, &workload) != &workload) {
      trial = nullptr;  // Frees the last input first.
      trial = workload.prepare(bench);
    }
    const Resources& resources = workload.uses_cufft ? *bench.cufft : bench.chosen;
    double best_s = std::numeric_limits<double>::infinity();
    for (const Index choice : tunable.choices) {
      Tuning tried = tuning;
      tried[tunable.name] = choice;
      resources.backend.tune(tried);
      Measurement measurement = trial(resources);
      measurement.workload = workload.name;
      measurement.variant = fmt::format("{} = {}", tunable.name, choice);
      measurement.stages.clear();
      bench.report(measurement);
      if (measurement.median_s() < kClearlyFaster * best_s) {
        best_s = measurement.median_s();
        tuning = tried;
      }
    }
  }
  return tuning;
}

}  // namespace stretto
