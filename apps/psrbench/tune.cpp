// --tune: finds the fastest settings for a backend.
#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "psrbench/workloads.hpp"

namespace stretto {
namespace {

/// A choice must take less than this fraction of the best time. A smaller gain is timing noise.
constexpr double kMaxTimeRatio = 0.98;

const Workload& workload_named(const std::string& name) {
  const auto found = std::ranges::find(all_workloads(), name, &Workload::name);
  require(found != all_workloads().end() && found->prepare,
          "a tunable must name a workload of one row");
  return *found;
}

}  // namespace

Tuning find_tuning(const Bench& full_bench) {
  // With under 12 GiB of memory, use a quarter of each workload. That fits, and still keeps a GPU
  // busy.
  Bench bench = full_bench.brief();
  bench.shrink *= bench.chosen.memory_bytes < 12 * kGibibyte ? 4 : 1;
  Tuning tuning;
  const Workload* prepared = nullptr;
  PreparedCase timed_case;
  for (const Tunable& tunable : bench.chosen.backend.tunables()) {
    const Workload& workload = workload_named(tunable.workload);
    if (std::exchange(prepared, &workload) != &workload) {
      timed_case = nullptr;  // Frees the previous input first.
      timed_case = workload.prepare(bench);
    }
    const Resources& resources = workload.uses_cufft ? *bench.cufft : bench.chosen;
    double best_s = std::numeric_limits<double>::infinity();
    for (const Index choice : tunable.choices) {
      Tuning tried = tuning;
      tried[tunable.name] = choice;
      resources.backend.tune(tried);
      Measurement measurement = timed_case(resources);
      measurement.workload = workload.name;
      measurement.variant = fmt::format("{} = {}", tunable.name, choice);
      measurement.stages.clear();
      bench.report(measurement);
      if (measurement.median_s() < kMaxTimeRatio * best_s) {
        best_s = measurement.median_s();
        tuning = tried;
      }
    }
  }
  return tuning;
}

}  // namespace stretto
