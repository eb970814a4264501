#include "psrbench/bench.hpp"

#include <algorithm>
#include <chrono>

namespace stretto {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

}  // namespace

std::optional<BindingLimit> binding_limit(const Demand& demand, const PeakRates& peak) {
  if (peak.flops <= 0.0) {
    return std::nullopt;
  }
  return std::max(
      {BindingLimit{"memory", demand.memory_bytes / peak.memory_bytes_s},
       BindingLimit{"shared memory", demand.shared_bytes / peak.shared_bytes_s},
       BindingLimit{"FP32", demand.flops / peak.flops}},
      [](const BindingLimit& a, const BindingLimit& b) { return a.seconds < b.seconds; });
}

Index Bench::length(Index full, Index minimum) const {
  return std::max(full / shrink / 2 * 2, std::min(full, minimum));
}

Measurement Bench::time(const Resources& resources, const std::function<void()>& work,
                        const std::function<void()>& set_up) const {
  Backend& backend = resources.backend;
  set_up();
  work();
  resources.monitor.clear_times();
  backend.take_peak_bytes();
  const std::optional<double> energy_before_j = backend.energy_j();
  const double min_s = min_time_s / static_cast<double>(shrink);

  Measurement measurement;
  const Clock::time_point start = Clock::now();
  while (std::ssize(measurement.seconds) < runs || seconds_since(start) < min_s) {
    set_up();
    const Clock::time_point run_start = Clock::now();
    work();
    measurement.seconds.push_back(seconds_since(run_start));
  }
  const auto count = static_cast<double>(measurement.seconds.size());
  if (const std::optional<double> energy_j = backend.energy_j();
      energy_before_j && energy_j && seconds_since(start) >= kEnergyTime_s) {
    measurement.energy_j = (*energy_j - *energy_before_j) / count;
  }
  std::sort(measurement.seconds.begin(), measurement.seconds.end());
  measurement.peak_bytes = backend.take_peak_bytes();
  for (const StepTime& time : resources.monitor.times()) {
    measurement.stages.push_back({time.step, time.seconds / count});
  }
  return measurement;
}

}  // namespace stretto
