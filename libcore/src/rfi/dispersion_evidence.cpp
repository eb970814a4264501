#include "stretto/rfi/dispersion_evidence.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "base/order_statistics.hpp"
#include "base/rotation_kernels.hpp"
#include "stretto/base/phasor.hpp"
#include "stretto/base/significance.hpp"

namespace stretto {
namespace {

using Harmonics = std::span<const std::complex<double>>;

constexpr double kInterferenceOdds = 100.0;
constexpr double kDispersedOdds = 1000.0;
constexpr double kHighestDm = 5000.0;
constexpr double kDmRatio = 1.06;
constexpr double kMedianPulsarDm = 100.0;
/// Among so many DMs, noise alone makes one fit this much better than the true one.
constexpr double kLuckOfTheGrid = 8.0;

/// Calls visit(harmonics, mean power) for k = 1, 2 to 3, 4 to 7 and so on.
template <class Visit>
void for_each_octave(Harmonics harmonics, const Visit& visit) {
  for (Index first = 1; first <= std::ssize(harmonics); first *= 2) {
    const Range octave{first - 1, std::min(2 * first - 1, std::ssize(harmonics))};
    double power = 0.0;
    for (Index i = octave.begin; i < octave.end; ++i) {
      power += std::norm(harmonics[i]);
    }
    visit(octave, power / static_cast<double>(octave.size()));
  }
}

/// The shift that aligns a subband's profile with the highest subband's.
double dedispersing_turns(const SubbandHarmonics& signal, int subband, double dm) {
  const double lag_s = dm * (signal.delay_per_dm_s[subband] - signal.delay_per_dm_s.back());
  return signal.fundamental_hz * lag_s;
}

std::vector<double> strengths_at(const SubbandHarmonics& signal, double dm,
                                 std::span<const double> weights) {
  return signal.overlaps(dm, signal.template_at(dm, weights));
}

DispersionEvidence scan_dms(const SubbandHarmonics& signal, std::span<const double> weights,
                            std::optional<double> likely_dm, double lowest_dm,
                            const PulseLikelihood& likelihood_of) {
  const double at_zero = likelihood_of(signal.sum_at(0.0, weights));
  DispersionEvidence evidence;
  double best = at_zero;
  double dispersed = -HUGE_VAL;
  const auto weigh = [&](double dm, double prior, double handicap) {
    const double likelihood = likelihood_of(signal.sum_at(dm, weights));
    dispersed = log_of_sum(dispersed, likelihood + std::log(prior));
    if (likelihood - handicap > best) {
      best = likelihood - handicap;
      evidence.best_dm = dm;
    }
  };
  const auto prior_of = [&](double dm) {
    return (share_of_pulsars_above(dm) - share_of_pulsars_above(dm * kDmRatio)) /
           share_of_pulsars_above(lowest_dm);
  };
  const auto steps = static_cast<int>(std::log(kHighestDm / lowest_dm) / std::log(kDmRatio));
  for (int step = 0; step <= std::max(steps, 0); ++step) {
    const double dm = lowest_dm * std::pow(kDmRatio, step);
    weigh(dm, prior_of(dm), kLuckOfTheGrid);
  }
  if (likely_dm && *likely_dm > lowest_dm) {
    weigh(*likely_dm, prior_of(*likely_dm), 0.0);
  }
  evidence.log_odds_dm_zero = at_zero - dispersed;
  return evidence;
}

/// Compares the power of the sum at DM 0 with the power in all the subbands, less its noise.
bool fits_dm_zero(const SubbandHarmonics& signal, std::span<const double> weights) {
  constexpr double kLeastShare = 0.6;
  const std::vector<std::complex<double>> sum = signal.sum_at(0.0, weights);
  const std::vector<double> shares = signal_shares(sum);
  double summed = 0.0;
  double separate = 0.0;
  double variance = 0.0;
  for (int i = 0; i < signal.harmonics; ++i) {
    summed += shares[i] * (std::norm(sum[i]) - 1.0);
    variance += shares[i] * shares[i] * signal.subbands();
    for (int subband = 0; subband < signal.subbands(); ++subband) {
      separate += shares[i] * (std::norm(signal.of(subband)[i]) - 1.0);
    }
  }
  return summed > std::max(0.0, kLeastShare * (separate - 2.0 * std::sqrt(variance)));
}

}  // namespace

double share_of_pulsars_above(double dm) {
  return kMedianPulsarDm / (kMedianPulsarDm + dm);
}

std::span<std::complex<double>> SubbandHarmonics::add_subband(double delay_s) {
  delay_per_dm_s.push_back(delay_s);
  values.resize(values.size() + harmonics);
  return std::span(values).last(harmonics);
}

std::vector<std::complex<double>> SubbandHarmonics::sum_at(double dm,
                                                           std::span<const double> weights) const {
  const double norm =
      std::sqrt(std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0));
  std::vector<ShiftedProfile> profiles(subbands());
  for (int subband = 0; subband < subbands(); ++subband) {
    profiles[subband] = {of(subband).data(), dedispersing_turns(*this, subband, dm),
                         weights[subband] / norm};
  }
  return sum_shifted(profiles, harmonics);
}

std::vector<std::complex<double>> SubbandHarmonics::template_at(
    double dm, std::span<const double> weights) const {
  std::vector<std::complex<double>> pulse = sum_at(dm, weights);
  std::ranges::transform(pulse, signal_shares(pulse), pulse.begin(), std::multiplies<>());
  return pulse;
}

std::vector<double> SubbandHarmonics::overlaps(double dm, Harmonics shape) const {
  const double power = std::accumulate(shape.begin(), shape.end(), 0.0, [](double sum, auto value) {
    return sum + std::norm(value);
  });
  std::vector<double> sums(subbands());
  for (int subband = 0; subband < subbands() && power > 0.0; ++subband) {
    const std::complex<double> turn = phasor(dedispersing_turns(*this, subband, dm));
    std::complex<double> turned = turn * std::sqrt(2.0 / power);
    const Harmonics own = of(subband);
    for (int i = 0; i < harmonics; ++i, turned *= turn) {
      sums[subband] += (own[i] * turned * std::conj(shape[i])).real();
    }
  }
  return sums;
}

double pulse_likelihood(Harmonics harmonics) {
  double likelihood = 0.0;
  for_each_octave(harmonics, [&](Range octave, double power) {
    if (power > 1.0) {
      likelihood += static_cast<double>(octave.size()) * (power - 1.0 - std::log(power));
    }
  });
  return likelihood;
}

std::vector<double> signal_shares(Harmonics harmonics) {
  std::vector<double> shares;
  for_each_octave(harmonics, [&](Range octave, double power) {
    shares.resize(octave.end, power > 1.0 ? 1.0 - 1.0 / power : 0.0);
  });
  return shares;
}

std::vector<double> matched_weights(std::span<const double> strengths) {
  // Those that stand clear of the rest speak for themselves. The rest are pooled, because a weight
  // that followed their noise would favour whatever DM or period it was measured at.
  constexpr double kClear = 3.5;
  std::vector<double> rest(strengths.begin(), strengths.end());
  const double limit = median(rest) + kClear;
  std::erase_if(rest, [=](double strength) { return strength > limit; });
  const auto count = static_cast<double>(rest.size());
  const Moments pooled = moments_of(rest);
  // Noise alone gives a variance of 1, with this much scatter.
  const double noise = 1.0 + 2.0 * std::sqrt(2.0 / count);
  const double trust = std::max(0.0, 1.0 - noise / (pooled.deviation * pooled.deviation));
  std::vector<double> weights(strengths.size(), 1.0);
  if (rest.size() < strengths.size() ? limit > 0.0 : trust > 0.0 && pooled.mean > 0.0) {
    const bool is_empty = rest.size() < strengths.size() && pooled.mean * std::sqrt(count) < kClear;
    std::ranges::transform(strengths, weights.begin(), [&](double strength) {
      const double shrunk = is_empty ? 0.0 : pooled.mean + trust * (strength - pooled.mean);
      return strength > limit ? strength : std::max(0.0, shrunk);
    });
  }
  return weights;
}

double filled_fraction(std::span<const double> strengths) {
  const Moments moments = moments_of(strengths);
  const auto count = static_cast<double>(strengths.size());
  const double spread = (moments.deviation * moments.deviation - 1.0) * (count - 1.0) / count;
  const double level = moments.mean * moments.mean;
  return spread > 0.0 ? std::max(level / (level + spread), 1.0 / count) : 1.0;
}

bool DispersionEvidence::is_interference() const {
  // Scintillation fills about half of the band. It leaves under a quarter in a few cases in a
  // hundred, and under a sixth in one.
  const double log_chance_so_narrow = std::min(0.0, 5.0 * std::log(band_fraction / 0.4));
  return fits_dm_zero && log_odds_dm_zero - log_chance_so_narrow > std::log(kInterferenceOdds);
}

bool DispersionEvidence::is_dispersed() const {
  return log_odds_dm_zero < -std::log(kDispersedOdds);
}

DispersionEvidence weigh_dispersion(const SubbandHarmonics& signal, std::optional<double> likely_dm,
                                    double lowest_dm, const PulseLikelihood& likelihood) {
  if (signal.subbands() < 2 || signal.harmonics == 0) {
    return {};
  }
  const double first_dm = lowest_dm > 0.0 ? lowest_dm : kLowestPulsarDm;
  std::vector<double> weights(signal.subbands(), 1.0);
  DispersionEvidence evidence = scan_dms(signal, weights, likely_dm, first_dm, likelihood);
  if (auto matched = matched_weights(strengths_at(signal, evidence.best_dm, weights));
      matched != weights) {
    weights = std::move(matched);
    evidence = scan_dms(signal, weights, likely_dm, first_dm, likelihood);
  }
  evidence.band_fraction = filled_fraction(strengths_at(signal, evidence.best_dm, weights));
  evidence.fits_dm_zero = lowest_dm > 0.0 && fits_dm_zero(signal, weights);
  return evidence;
}

}  // namespace stretto
