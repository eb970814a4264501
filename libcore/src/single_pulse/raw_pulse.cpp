#include "stretto/single_pulse/raw_pulse.hpp"

#include <algorithm>
#include <cmath>

#include "stretto/dedisp/dedispersion_plan.hpp"

namespace stretto {

RawPulse locate_pulse(const DedispersionPlan& plan, const RawShape& raw, const PulseEvent& event) {
  const Index spectra = std::llround(plan.sample_time_s() / raw.sample_time_s);
  const Index sample = plan.sample_map().input_of(
      std::clamp<Index>(event.sample, 0, plan.sample_map().output_samples() - 1));
  const Index first = plan.first_spectrum() + (sample - event.width / 2) * spectra;
  return {event,
          {first, first + event.width * spectra},
          plan.barycentre() ? plan.barycentre()->velocity : 0.0};
}

}  // namespace stretto
