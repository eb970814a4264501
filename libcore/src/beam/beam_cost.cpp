#include "stretto/beam/beam_cost.hpp"

#include <algorithm>

namespace stretto {

ProcessorSpeed gpu_speed() {
  return {.raw_bytes_s = 1.5e10, .additions_s = 5.8e13, .samples_s = 9.1e9, .powers_s = 3.3e11};
}

ProcessorSpeed cpu_speed(int threads) {
  const double gain = 1.0 + 0.6 * (threads - 1);
  return {.raw_bytes_s = 1e9 * gain,
          .additions_s = 1.3e11 * gain,
          .samples_s = 2.4e7 * gain,
          .powers_s = 7e8 * gain};
}

double sample_search_time_s(const AccelSettings& settings, const ProcessorSpeed& speed) {
  const double templates = (2.0 * settings.max_z_index() + 1) * (2.0 * settings.max_w_index() + 1);
  const double summing = 0.6 + 0.05 * settings.harmonics;
  return 1.0 / speed.samples_s + templates * summing / speed.powers_s;
}

double trial_time_s(const BeamPlan& plan, Index row, const ProcessorSpeed& speed) {
  const DedispersionPlan& dedispersion = plan.rows.at(row);
  const AccelPlan search = plan.search_plan(row);
  const double widening = dedispersion.sum_type() == SumType::packed ? 1.0 : 2.0;
  const auto searches = static_cast<double>(std::max<Index>(1, search.resample_trials.size()));
  return static_cast<double>(dedispersion.output_samples()) *
         (widening * dedispersion.layout().channels / speed.additions_s +
          searches * sample_search_time_s(search.settings, speed));
}

}  // namespace stretto
