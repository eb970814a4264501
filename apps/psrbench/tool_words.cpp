#include "psrbench/tool_words.hpp"

#include <fmt/format.h>

namespace stretto {

using fmt::to_string;

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Words backend_options(const Bench& bench, const Resources& resources, int threads) {
  const BackendInfo& info = resources.backend.info();
  return Words{"--backend", info.name, "-ncpus", to_string(threads)} +
         (info.is_host ? Words{} : Words{"--device", to_string(bench.device)});
}

Words search_backend_options(const Bench& bench, const Resources& resources, int threads) {
  return backend_options(bench, resources, threads) + Words{"--method", bench.method};
}

Words simulation_options(Index samples, double sample_time_s,
                         const std::vector<SimulatedPulsar>& pulsars) {
  Words options = {"-nsamp", to_string(samples), "-dt", to_string(sample_time_s)};
  for (const SimulatedPulsar& pulsar : pulsars) {
    options.push_back(fmt::format("--pulsar=period={},duty={},snr={},accel={}{}", pulsar.period_s,
                                  pulsar.duty_cycle, pulsar.snr, pulsar.acceleration_m_s2,
                                  pulsar.dm > 0.0 ? fmt::format(",dm={}", pulsar.dm) : ""));
  }
  return options;
}

}  // namespace stretto
