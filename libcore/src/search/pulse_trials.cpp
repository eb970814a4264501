#include "stretto/search/pulse_trials.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "stretto/base/significance.hpp"
#include "stretto/search/gaussian_pulse.hpp"

namespace stretto {
namespace {

/// Sigma is the Gaussian deviate whose tail is one series' false alarms over this.
constexpr double kAlarmsPerTail = 64.0;
constexpr double kRootTwoPi = std::numbers::sqrt2 / std::numbers::inv_sqrtpi;

/// Minus the logarithm of the Gaussian tail, for an S/N well over 1.
double depth_of_tail(double snr) {
  return 0.5 * snr * snr + std::log(kRootTwoPi * std::max(snr, 1.0));
}

/// A pulse's weights, cut to the harmonics that the spectrum holds and scaled to a length of 1.
std::vector<double> unit_weights(int width, int harmonics) {
  const auto weights = pulse_weights(width).first(std::min(harmonics, harmonics_of(width)));
  const double length =
      std::sqrt(std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0));
  std::vector<double> unit(weights.size());
  std::ranges::transform(weights, unit.begin(), [=](double weight) { return weight / length; });
  return unit;
}

}  // namespace

double NoisePeak::trials_in(double length, double variance_of_unit) const {
  return length * std::sqrt(variance_of_unit) * kRootTwoPi * rms_harmonic * snr;
}

/// What is added to the square of the S/N.
double PulseTrials::credit(double r, double duty_cycle) const {
  // The trials in an octave of period go as r over the square of the duty cycle. Two thirds of
  // their logarithm is made up.
  constexpr double kNeutral = 3e6;
  constexpr double kMost = 11.0;
  return shares_ == Shares::by_kind
             ? std::clamp(4.0 / 3.0 * std::log(kNeutral * duty_cycle * duty_cycle / r), 0.0, kMost)
             : 0.0;
}

double PulseTrials::ranked_snr(double snr, double r, double duty_cycle) const {
  return std::sqrt(std::pow(std::max(snr, 0.0), 2) + credit(r, duty_cycle));
}

void PulseTrials::add(double low_r, double high_r, double end_r, const Coverage& coverage) {
  constexpr double kBandRatio = 1.25;
  while (low_r < high_r) {
    const double next_r = std::min(high_r, low_r * kBandRatio);
    const double r = 0.5 * (low_r + next_r);
    const auto harmonics = static_cast<int>(std::clamp(end_r / r, 1.0, 1.0 * kMaxPulseHarmonics));
    std::vector<double> wider;
    for (int width = 0; width < widths_for(harmonics); ++width) {
      const std::vector<double> weights = unit_weights(width, harmonics);
      std::vector<double> shares;
      double moment = 0.0;
      for (const double weight : weights) {
        shares.push_back((shares.empty() ? 0.0 : shares.back()) + weight * weight);
        moment += std::pow(weight * static_cast<double>(shares.size()), 2);
      }
      const double angle = std::acos(
          std::min(1.0, std::inner_product(wider.begin(), wider.end(), weights.begin(), 0.0)));
      for (int node = 0; node < kNodes; ++node) {
        const double ranked = snr_of_node(node);
        const double snr = std::sqrt(ranked * ranked - credit(r, duty_cycle_of(width)));
        const NoisePeak peak{snr, r, duty_cycle_of(width), std::sqrt(moment), shares};
        // A width that is close to the one before finds mostly the same peaks.
        const double own = std::erf(0.5 * angle * std::sqrt(peak.depth()));
        trials_[node] += std::exp(depth_of_tail(ranked) - depth_of_tail(snr)) * own *
                         peak.trials_in(1.0, 1.0) * peak.trials_in(next_r - low_r, kVarianceOfR) *
                         coverage(peak);
      }
      wider = weights;
    }
    low_r = next_r;
  }
}

double PulseTrials::trials(double snr) const {
  const double place =
      std::clamp((snr - snr_of_node(0)) / (snr_of_node(1) - snr_of_node(0)), 0.0, kNodes - 1.0);
  const int node = std::min(static_cast<int>(place), kNodes - 2);
  return std::max(1.0, std::lerp(trials_[node], trials_[node + 1], place - node));
}

double PulseTrials::sigma_of(double snr) const {
  return sigma_of_power(depth_of_tail(snr), 1, trials(snr) / kAlarmsPerTail);
}

double PulseTrials::snr_of(double sigma) const {
  double low = 0.0;
  double high = sigma + 10.0;
  for (int step = 0; step < 40; ++step) {
    const double middle = 0.5 * (low + high);
    (sigma_of(middle) <= sigma ? low : high) = middle;
  }
  return high;
}

FalseAlarms PulseTrials::false_alarms(const PulseTrials& one_series) const {
  FalseAlarms::LogCounts log_counts;
  for (int node = 0; node < FalseAlarms::kNodes; ++node) {
    const double snr = one_series.snr_of(FalseAlarms::sigma_of_node(node));
    log_counts[node] = std::log(trials(snr)) - depth_of_tail(snr);
  }
  return FalseAlarms(log_counts);
}

}  // namespace stretto
