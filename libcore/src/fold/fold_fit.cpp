#include "fold/fold_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/order_statistics.hpp"
#include "fold/maximise.hpp"
#include "fold/scintillation.hpp"
#include "stretto/search/gaussian_pulse.hpp"

namespace stretto {
namespace {

// A search's candidate is within these offsets of its signal.
constexpr double kReachInR = 1.0;
constexpr double kReachInZ = 4.0;
constexpr int kCoarseHarmonics = 12;
/// For a sinusoid: the root of 3, over pi.
constexpr double kRErrorTimesSnr = std::numbers::sqrt3 * std::numbers::inv_pi;

class SpinFitter {
 public:
  explicit SpinFitter(const SubintHarmonics& subints)
      : subints_(subints.whitened(subints.noise())),
        shape_(subints_.sum()),
        fitted_(std::max(2 * shape_.useful_harmonics(subints_.sum()), 4)) {}

  double likelihood(const SpinOffset& offset, Index count = kMaxFoldBins) const {
    const Harmonics sum = subints_.sum(offset, count == kCoarseHarmonics ? count : fitted_);
    return count == kCoarseHarmonics ? pulse_likelihood(sum) : shape_(sum);
  }

  /// The best point of a grid that resolves the low harmonics.
  SpinOffset scan() const {
    constexpr int kStepsInR = 2 * kCoarseHarmonics;
    constexpr int kStepsInZ = kCoarseHarmonics;
    SpinOffset best;
    double highest = likelihood(best, kCoarseHarmonics);
    for (int z = -kStepsInZ; z <= kStepsInZ; ++z) {
      for (int r = -kStepsInR; r <= kStepsInR; ++r) {
        const SpinOffset trial{kReachInR * r / kStepsInR, kReachInZ * z / kStepsInZ};
        if (const double value = likelihood(trial, kCoarseHarmonics); value > highest) {
          best = trial;
          highest = value;
        }
      }
    }
    // The high harmonics of a faint, narrow pulse may say more than the low ones.
    return likelihood(best) > likelihood({}) ? best : SpinOffset{};
  }

  /// Climbs from `start`, by up to `most_z`. A drift is kept only if it is 3 sigma from `still_z`.
  SpinOffset refine(SpinOffset start, double still_z, double most_z) const {
    constexpr double kThreeSigma = 4.5;
    SpinOffset free = start;
    for (int round = 0; round < 2; ++round) {
      free = best_r(free);
      free.z = maximise(
          [&](double z) {
            return likelihood({free.r, z});
          },
          free.z, std::min(8.0 * kStep, most_z / (2 * kSteps)), kSteps);
    }
    const SpinOffset still = best_r({free.r, still_z});
    return likelihood(still) > likelihood(free) - kThreeSigma ? still : free;
  }

 private:
  static constexpr double kStep = 1.0 / 128.0;
  static constexpr int kSteps = 8;

  SpinOffset best_r(const SpinOffset& start) const {
    return {maximise(
                [&](double r) {
                  return likelihood({r, start.z});
                },
                start.r, kStep, kSteps),
            start.z};
  }

  SubintHarmonics subints_;
  PulseShape shape_;
  Index fitted_;  // Higher harmonics hold only noise, which would pull the fit to its own peaks.
};

SubbandHarmonics whitened_subbands(const FoldHarmonics& fold, const FoldFit& fit) {
  SubbandHarmonics subbands = fold.by_subband(fit.offset);
  subbands.values = whitened(std::move(subbands.values), fit.subints.noise());
  return subbands;
}

Harmonics whitened_sum(const SubintHarmonics& subints) {
  return whitened(subints.sum(), subints.noise());
}

/// The candidate may be a sidelobe in DM, far from its signal. But the noise is higher at the DM of
/// a bright pulsar, so a distant DM must fit better against its own noise. If that noise is the
/// signal's own, from pulses that vary, a sidelobe fits about as well, and the stronger one wins.
Alignment find_dm(const FoldHarmonics& fold, const FoldFit& fit, const PulseShape& shape,
                  double folded_dm, double lowest_dm) {
  constexpr double kLuck = 8.0;
  constexpr double kClear = 50.0;  // An S/N of 10.
  constexpr double kAboutAsWell = 0.25;
  const SubbandHarmonics subbands = whitened_subbands(fold, fit);
  const DispersionEvidence first = weigh_dispersion(subbands, folded_dm, lowest_dm, shape);
  if (first.is_interference()) {
    return align_subbands(subbands, 0.0, shape, DmReach::pulse);
  }
  const auto likelihood = [&](const Alignment& one) {
    return shape(whitened_sum(fold.by_subint(one.estimate.dm, one.weights).turned(fit.offset)));
  };
  const Alignment near = align_subbands(subbands, folded_dm, shape, DmReach::pulse);
  const Alignment far = align_subbands(subbands, first.best_dm, shape, DmReach::half_a_turn);
  const auto strength = [&](const Alignment& one) {
    return shape(subbands.sum_at(one.estimate.dm, one.weights));
  };
  const double of_near = likelihood(near);
  const double of_far = likelihood(far);
  const bool is_sidelobe =
      of_far > std::max(kClear, kAboutAsWell * of_near) && strength(far) > 2.0 * strength(near);
  return of_far > of_near + kLuck || is_sidelobe ? far : near;
}

/// Sets the S/N and the width of the pulse.
void measure_pulse(FoldFit& fit) {
  const Harmonics sum = fit.subints.sum();
  const Harmonics pulse = whitened(sum, fit.subints.noise());
  const PulseShape shape(pulse);
  const int count = shape.useful_harmonics(pulse);
  double power = 0.0;
  double excess = 0.0;
  double moment = 0.0;
  for (int k = 1; k <= count; ++k) {
    power += std::norm(pulse[k - 1]);
    // Where the noise is a bright pulsar's own, whitening would distort the pulse's width.
    const double own = std::norm(sum[k - 1]) * std::max(0.0, 1.0 - 1.0 / std::norm(pulse[k - 1]));
    excess += own;
    moment += own * k * k;
  }
  fit.sigma = shape.sigma(pulse);
  fit.mean_harmonic = excess > 0.0 ? std::sqrt(moment / excess) : 1.0;
  constexpr double kGaussianDutyTimesHarmonic = 0.265;
  fit.evidence.snr = std::sqrt(2.0 * std::max(power - count, 0.0));
  if (const std::optional<int> width = shape.width()) {
    fit.mean_harmonic = kGaussianDutyTimesHarmonic / duty_cycle_of(*width);
    fit.evidence.snr = fit_gaussian_pulse(pulse, *width).snr;
  }
  fit.evidence.duty_cycle = kGaussianDutyTimesHarmonic / fit.mean_harmonic;
  for (const std::complex<double> harmonic : sum) {
    fit.evidence.harmonic_powers.push_back(std::norm(harmonic));
  }
}

/// Sets how the flux is spread over the subints.
void measure_steadiness(const SubintHarmonics& fold, SourceEvidence& evidence) {
  const SubintHarmonics subints = fold.whitened(fold.noise());
  const Harmonics pulse = subints.sum();
  const std::vector<double> shares = signal_shares(pulse);
  double variance = 0.0;
  std::vector<double> strengths(subints.subints.size());
  for (std::size_t k = 0; k < pulse.size(); ++k) {
    variance += 0.5 * std::norm(shares[k] * pulse[k]) / static_cast<double>(strengths.size());
    for (std::size_t i = 0; i < strengths.size(); ++i) {
      strengths[i] += shares[k] * (subints.subints[i][k] * std::conj(pulse[k])).real();
    }
  }
  if (!(variance > 0.0) || strengths.size() < 2) {
    return;
  }
  std::ranges::transform(strengths, strengths.begin(),
                         [&](double one) { return one / std::sqrt(variance); });
  evidence.time_fraction = filled_fraction(strengths);
  evidence.scatter = std::max(1.0, moments_of(strengths).deviation);
  const double total = std::accumulate(strengths.begin(), strengths.end(), 0.0);
  for (std::size_t i = 1; i < strengths.size(); ++i) {
    evidence.brightest_moment =
        std::max(evidence.brightest_moment, (strengths[i - 1] + strengths[i]) / total);
  }
}

Nature nature_of(const DispersionEvidence& dispersion, const SourceEvidence& evidence,
                 Index subints) {
  constexpr Index kMinSubints = 8;
  constexpr double kMostOfTheFlux = 0.75;
  constexpr double kNarrowBand = 0.2;
  // In a sliver of the band, a slight misfit of any kind can pass for a DM of a few.
  const bool is_barely_dispersed =
      dispersion.band_fraction < 0.75 * kNarrowBand && evidence.dm < 5.0 * evidence.dm_error;
  if (dispersion.is_interference() || is_barely_dispersed) {
    return dispersion.band_fraction < kNarrowBand ? Nature::narrow_band : Nature::undispersed;
  }
  if (subints >= kMinSubints && evidence.brightest_moment > kMostOfTheFlux) {
    return Nature::brief;
  }
  return dispersion.is_dispersed() && evidence.dm > evidence.dm_error ? Nature::dispersed
                                                                      : Nature::undecided;
}

}  // namespace

FoldFit fit_fold(const FoldGeometry& geometry, const FoldCube& fold, const FoldedSpin& spin,
                 double lowest_dm) {
  const FoldHarmonics harmonics(geometry, fold);
  FoldFit fit;
  fit.alignment = {{fold.spec.dm, HUGE_VAL}, std::vector(harmonics.subbands(), 1.0)};
  SubintHarmonics subints = harmonics.by_subint(fold.spec.dm, fit.alignment.weights);
  fit.subints = subints;
  fit.evidence.dm = fold.spec.dm;
  if (harmonics.subbands() == 0 || subints.subints.front().empty()) {
    return fit;
  }
  // A drift could line up any few pulses of a slow pulsar, but no orbit changes its speed by more.
  constexpr double kMostSpeedChange = 0.005;  // v / c
  const double most_z = kMostSpeedChange * harmonics.fundamental_hz() * geometry.duration_s();
  const auto fit_spin = [&](const SpinOffset& start) {
    const SpinFitter fitter(subints.turned(start));
    const SpinOffset step = fitter.refine({}, -spin.z - start.z, most_z);
    fit.offset = {start.r + step.r, start.z + step.z};
    fit.subints = subints.turned(fit.offset);
  };
  fit_spin(spin.is_rough ? SpinFitter(subints).scan() : SpinOffset{});
  const Harmonics as_folded = whitened_sum(fit.subints);
  const PulseShape shape(as_folded);
  fit.sigma_as_folded = shape.sigma(as_folded);

  fit.alignment = find_dm(harmonics, fit, shape, fold.spec.dm, lowest_dm);
  subints = harmonics.by_subint(fit.alignment.estimate.dm, fit.alignment.weights);
  fit_spin(fit.offset);
  const SubbandHarmonics subbands = whitened_subbands(harmonics, fit);
  fit.alignment = align_subbands(subbands, fit.alignment.estimate.dm, shape, DmReach::pulse);

  measure_pulse(fit);
  SourceEvidence& evidence = fit.evidence;
  measure_steadiness(fit.subints, evidence);
  evidence.scintles =
      measure_scintles(harmonics, fit, harmonics.fundamental_hz() * geometry.duration_s());
  // A pulsar that is on for part of the time may span only that part.
  fit.r_error = std::min(
      kReachInR, kRErrorTimesSnr / (evidence.snr * fit.mean_harmonic * evidence.time_fraction));
  // Whatever fits much better than the DM that was chosen is another source.
  const double highest =
      1.3 *
          std::max(shape(subbands.sum_at(fit.alignment.estimate.dm, fit.alignment.weights)), 0.0) +
      4.0;
  const DispersionEvidence dispersion = weigh_dispersion(
      subbands, fit.alignment.estimate.dm, lowest_dm, [&](PulseShape::Harmonics sum) {
        const double likelihood = shape(sum);
        return likelihood > highest ? 0.0 : std::max(likelihood, 0.0);
      });
  const ScatteredDm corrected = allow_for_scattering(subbands, fit.alignment, geometry);
  // Rounding the channels' delays to whole samples limits the accuracy for a bright pulsar.
  constexpr double kRoundingError = 0.03;
  evidence.dm = std::max(corrected.estimate.dm, 0.0);
  // A signal that is uneven within a subband is not at the subband's centre. That leaves part of
  // any change from the folded DM unknown, and more so the fewer subbands it fills.
  fit.dm_error_of_folding = std::abs(evidence.dm - fold.spec.dm) /
                            std::pow(dispersion.band_fraction * harmonics.subbands(), 1.5);
  evidence.dm_error =
      std::hypot(corrected.estimate.error, fit.dm_error_of_folding,
                 kRoundingError * geometry.sample_time_s / geometry.delay_per_dm_s.front());
  evidence.scattering_s = corrected.scattering_s;
  evidence.log10_odds_dm_zero = dispersion.log_odds_dm_zero / std::numbers::ln10;
  evidence.band_fraction = dispersion.band_fraction;
  evidence.nature = nature_of(dispersion, evidence, fold.subints);
  return fit;
}

}  // namespace stretto
