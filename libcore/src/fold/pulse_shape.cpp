#include "fold/pulse_shape.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "stretto/base/significance.hpp"
#include "stretto/rfi/dispersion_evidence.hpp"
#include "stretto/search/gaussian_pulse.hpp"

namespace stretto {
namespace {

/// The logarithm of the likelihood, less the cost of choosing a phase and a width.
double likelihood_of(const GaussianPulse& pulse) {
  return 0.5 * pulse.snr * pulse.snr - std::log(16.0 * harmonics_of(pulse.width));
}

/// De Jager's H-test: a harmonic is worth having if it adds twice the power of noise.
int count_by_h_test(PulseShape::Harmonics harmonics) {
  int best = 0;
  double best_gain = -HUGE_VAL;
  double gain = 0.0;
  for (int k = 1; k <= std::ssize(harmonics); ++k) {
    gain += std::norm(harmonics[k - 1]) - 2.0;
    if (gain > best_gain) {
      best = k;
      best_gain = gain;
    }
  }
  return best;
}

}  // namespace

PulseShape::PulseShape(Harmonics harmonics) {
  if (harmonics.empty()) {
    return;
  }
  // A bright pulse shows that it is not quite Gaussian. Beside a faint one, the power that does not
  // fit is more likely to be interference.
  constexpr double kBright = 150.0;
  const double any = pulse_likelihood(harmonics);
  if (const GaussianPulse pulse = fit_gaussian_pulse(harmonics);
      likelihood_of(pulse) > (any > kBright ? 1.1 : 0.8) * any) {
    width_ = pulse.width;
  }
}

double PulseShape::operator()(Harmonics harmonics) const {
  return width_ && !harmonics.empty() ? likelihood_of(fit_gaussian_pulse(harmonics, *width_))
                                      : pulse_likelihood(harmonics);
}

int PulseShape::useful_harmonics(Harmonics harmonics) const {
  return std::max(count_by_h_test(harmonics),
                  width_ ? std::min(harmonics_of(*width_), static_cast<int>(harmonics.size())) : 0);
}

double PulseShape::sigma(Harmonics harmonics) const {
  const int count = count_by_h_test(harmonics);
  const double power = std::accumulate(harmonics.begin(), harmonics.begin() + count, 0.0,
                                       [](double sum, auto one) { return sum + std::norm(one); });
  return std::max(sigma_of_power(power, count, 1.0),
                  width_ ? std::sqrt(2.0 * std::max((*this)(harmonics), 0.0)) : 0.0);
}

}  // namespace stretto
