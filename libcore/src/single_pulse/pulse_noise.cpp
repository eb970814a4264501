// A candidate is a peak of the boxcars' S/N over time, DM and width. Along each axis, neighbouring
// boxcars share most of their samples, and their S/N differ like a random walk. So the peaks above
// S number the Gaussian tail, times the trials, times a share for each axis (Siegmund and Yakir
// 2007, The Statistics of Gene Mapping). No constant is fitted.
#include "single_pulse/pulse_noise.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "stretto/base/significance.hpp"

namespace stretto {
namespace {

/// The share of the trials above `snr` that are peaks, if one step lowers the correlation by
/// `loss`.
double share_of_peaks(double snr, double loss) {
  const double x = snr * std::sqrt(0.5 * std::min(loss, 1.0));
  const double density = std::exp(-0.5 * x * x) / std::sqrt(2.0 * std::numbers::pi);
  return 2.0 * x * (normal_below(x) - 0.5) / (x * normal_below(x) + density);
}

}  // namespace

void PulseNoise::add(const PulsePlan& plan, std::span<const double> rising_dms,
                     double sweep_s_per_dm) {
  double dms = 0.0;
  for (Index trial = 0; trial < std::ssize(rising_dms); ++trial) {
    dms += needs_dm(plan, rising_dms, trial, sweep_s_per_dm) ? 1.0 : 0.0;
  }
  const double sweep_step = (rising_dms.back() - rising_dms.front()) / std::max(dms - 1.0, 1.0) *
                            sweep_s_per_dm / plan.sample_time_s;
  double samples = 0.0;
  for (const Range& stretch : plan.recorded) {
    samples += static_cast<double>(stretch.size());
  }
  for (const int width : std::span(kPulseWidths).first(plan.widths)) {
    if (width >= plan.narrowest() && samples > 0.0) {
      boxcars_.push_back({1.0 * width, samples, dms, sweep_step,
                          std::min<double>(samples, plan.settings.block_samples)});
    }
  }
  if (plan.next_rung) {
    add(*plan.next_rung, rising_dms, sweep_s_per_dm);
  }
}

double PulseNoise::count(double snr) const {
  const double next_width_loss = 1.0 - 1.0 / std::sqrt(1.5);
  double count = 0.0;
  for (const auto& [width, samples, dms, sweep_step, noise_samples] : boxcars_) {
    // A noise level that is measured from few samples gives the tail of Student's t.
    const double gaussian = std::sqrt(noise_samples * std::log1p(snr * snr / noise_samples));
    // About the middle of the band, a step in DM moves a channel by a quarter of its sweep.
    count += normal_below(-gaussian) * samples * share_of_peaks(snr, 1.0 / width) *
             (1.0 + (dms - 1.0) * share_of_peaks(snr, 0.25 * sweep_step / width)) *
             share_of_peaks(snr, next_width_loss);
  }
  return count;
}

}  // namespace stretto
