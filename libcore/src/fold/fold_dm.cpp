// A DM rotates each harmonic of each subband by a known phase. Scattering delays low frequencies as
// well, and would pass for a higher DM. So the DM is fitted for each of many scattering times, and
// the results are averaged by their probabilities.
#include "fold/fold_dm.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "fold/fold_harmonics.hpp"
#include "fold/maximise.hpp"
#include "stretto/base/phasor.hpp"

namespace stretto {
namespace {

constexpr double kTwoPi = 2.0 * std::numbers::pi;
constexpr double kChanceOfScattering = 0.5;
constexpr int kScatteringTimes = 16;

/// The DM that delays the lowest subband by a turn more than the highest.
double dm_of_a_turn(const SubbandHarmonics& signal) {
  return 1.0 /
         (signal.fundamental_hz * (signal.delay_per_dm_s.front() - signal.delay_per_dm_s.back()));
}

SubbandHarmonics first_harmonics(const SubbandHarmonics& signal, int count) {
  SubbandHarmonics first{signal.fundamental_hz, std::min(count, signal.harmonics)};
  for (int subband = 0; subband < signal.subbands(); ++subband) {
    std::ranges::copy(signal.of(subband).first(first.harmonics),
                      first.add_subband(signal.delay_per_dm_s[subband]).begin());
  }
  return first;
}

/// Smearing within a channel turns the harmonics beyond its first null upside down, in some
/// subbands and not others. This leaves those out, unless they are so strong that there can be no
/// smearing.
int unsmeared_harmonics(const SubbandHarmonics& signal, const Alignment& fit,
                        const FoldGeometry& geometry) {
  constexpr double kMostInSidelobes = 0.1;
  const double smear_s = 2.0 * std::abs(fit.estimate.dm) * signal.delay_per_dm_s.front() *
                         geometry.channel_width_mhz / geometry.freq_mhz.front();
  const auto count = static_cast<int>(
      std::clamp<double>(1.0 / (smear_s * signal.fundamental_hz), 1, signal.harmonics));
  const Harmonics pulse = signal.sum_at(fit.estimate.dm, fit.weights);
  const bool is_smeared = pulse_likelihood(std::span(pulse).first(count)) >
                          (1.0 - kMostInSidelobes) * pulse_likelihood(pulse);
  return is_smeared ? count : signal.harmonics;
}

/// Whether a pulse is symmetric is a clue to scattering, though some pulses are lopsided by nature.
/// Returns the logarithm of the likelihood that it is, down to a floor.
double log_symmetry(const Harmonics& pulse) {
  constexpr double kFloor = -3.0;
  // However bright it is, sampling and the steps in scattering time leave its phases this uneven.
  constexpr double kUnevenness_rad = 0.015;
  std::vector<double> shares = signal_shares(pulse);
  const double noise = 0.5 * std::accumulate(shares.begin(), shares.end(), 0.0);
  for (std::size_t i = 0; i < shares.size(); ++i) {
    shares[i] /= 1.0 + 2.0 * kUnevenness_rad * kUnevenness_rad * std::norm(pulse[i]);
  }
  const auto symmetry = [&](double phase) {
    const std::complex<double> turn = phasor(phase);
    std::complex<double> turned = turn;
    double sum = 0.0;
    for (std::size_t i = 0; i < pulse.size(); ++i, turned *= turn) {
      sum -= shares[i] * std::pow((pulse[i] * turned).imag(), 2);
    }
    return sum;
  };
  const int steps = 2 * static_cast<int>(pulse.size());
  return std::max(symmetry(maximise(symmetry, 0.0, 0.25 / steps, steps)) + noise,
                  kFloor - std::sqrt(noise));
}

/// The model of a pulse that has one shape in all subbands, apart from scattering. Only the phases
/// that scattering gives are used. It also widens the pulse, but so do smearing within a channel
/// and the pulsar itself.
class PulseModel {
 public:
  /// `scattering_turns` is at the centre of the band, and goes as frequency to the power -4.
  PulseModel(SubbandHarmonics signal, double scattering_turns, const Alignment& alignment)
      : signal_(std::move(signal)), weights_(alignment.weights), shape_(alignment.shape) {
    const double centre_s = signal_.delay_per_dm_s[signal_.subbands() / 2];
    auto value = signal_.values.begin();
    for (const double delay_s : signal_.delay_per_dm_s) {
      const double turns = scattering_turns * std::pow(delay_s / centre_s, 2);
      for (int k = 1; k <= signal_.harmonics; ++k) {
        const std::complex<double> response(1.0, kTwoPi * k * turns);
        *value++ *= response / std::sqrt(std::norm(response));
      }
    }
  }

  /// Fits the DM from a grid of `steps` steps around `dm`.
  double fit_dm(double dm, int steps) const {
    const double step = dm_of_a_turn(signal_) / (4.0 * signal_.harmonics);
    return maximise([this](double trial) { return likelihood(trial); }, dm, step, steps);
  }

  Harmonics pulse(double dm) const { return signal_.sum_at(dm, weights_); }
  double likelihood(double dm) const { return shape_(pulse(dm)); }

  /// How much more the subbands' arrival times scatter than their noise explains: a ratio of
  /// variances, and at least 1.
  double misfit(double dm) const {
    Harmonics slope = signal_.template_at(dm, weights_);
    for (int k = 1; k <= signal_.harmonics; ++k) {
      slope[k - 1] *= std::complex(0.0, 1.0 * k);
    }
    const std::vector<double> leads = signal_.overlaps(dm, slope);
    const double freedom = std::max(signal_.subbands() - 2, 1);
    return std::max(1.0,
                    std::inner_product(leads.begin(), leads.end(), leads.begin(), 0.0) / freedom -
                        std::sqrt(2.0 / freedom));
  }

  /// From the curvature of the likelihood, and the misfit.
  double error(double dm) const {
    const double step = 0.01 * dm_of_a_turn(signal_) / signal_.harmonics;
    const double curvature =
        (2.0 * likelihood(dm) - likelihood(dm - step) - likelihood(dm + step)) / (step * step);
    return curvature > 0.0 ? std::sqrt(misfit(dm) / curvature) : HUGE_VAL;
  }

 private:
  SubbandHarmonics signal_;
  std::vector<double> weights_;  // [subband]
  PulseShape shape_;
};

struct Hypothesis {
  double scattering_turns;
  DmEstimate estimate;
  double log_likelihood;
  double log_prior;  // With what the symmetry says.
  double misfit;
  double log_probability = 0.0;
};

/// Sets the probabilities, and returns the best. A misfit that none of them removes is further
/// noise, which weakens the evidence for one over another.
Hypothesis weigh(std::vector<Hypothesis>& tried) {
  const double misfit = std::ranges::min(tried, {}, &Hypothesis::misfit).misfit;
  for (Hypothesis& one : tried) {
    one.log_probability = one.log_likelihood / misfit + one.log_prior;
  }
  return std::ranges::max(tried, {}, &Hypothesis::log_probability);
}

Hypothesis try_scattering(const SubbandHarmonics& signal, const Alignment& plain, double turns,
                          double near_dm, double prior) {
  const PulseModel model(signal, turns, plain);
  const double dm = model.fit_dm(near_dm, 4);
  return {turns,
          {dm, model.error(dm)},
          model.likelihood(dm),
          std::log(prior) + log_symmetry(model.pulse(dm)),
          model.misfit(dm)};
}

/// Tries no scattering, and times from far under the pulse's width to well over it.
std::vector<Hypothesis> try_scattering_times(const SubbandHarmonics& signal,
                                             const Alignment& plain) {
  constexpr double kRatio = 1.5;
  constexpr double kPrior = kChanceOfScattering / kScatteringTimes;
  std::vector<Hypothesis> tried = {
      try_scattering(signal, plain, 0.0, plain.estimate.dm, 1.0 - kChanceOfScattering)};
  for (int i = 0; i < kScatteringTimes; ++i) {
    const double turns = 0.005 * std::pow(kRatio, i) / signal.harmonics;
    tried.push_back(try_scattering(signal, plain, turns, tried.back().estimate.dm, kPrior));
  }
  // A bright pulsar's likelihood peaks between two of those times.
  const Hypothesis best = weigh(tried);
  if (best.scattering_turns > 0.0) {
    constexpr int kFine = 8;
    std::erase_if(tried, [&](const Hypothesis& one) {
      return std::abs(std::log(one.scattering_turns / best.scattering_turns)) <
             1.5 * std::log(kRatio);
    });
    for (int i = -3 * kFine / 2; i < 3 * kFine / 2; ++i) {
      const double turns = best.scattering_turns * std::pow(kRatio, (i + 0.5) / kFine);
      tried.push_back(try_scattering(signal, plain, turns, best.estimate.dm, kPrior / kFine));
    }
  }
  return tried;
}

/// The scattering time is known only to a step of the fine grid, and to how well it follows its
/// law. This share of the DM's correction covers both.
constexpr double kErrorOfCorrection = 0.15;

ScatteredDm average(std::vector<Hypothesis> tried, const Alignment& fit, double fundamental_hz) {
  std::erase_if(tried, [](const Hypothesis& one) { return !std::isfinite(one.estimate.error); });
  if (tried.empty()) {
    return {fit.estimate};
  }
  const Hypothesis best = weigh(tried);
  double total = 0.0;
  double unscattered = 0.0;
  double sum = 0.0;
  double squares = 0.0;
  for (const Hypothesis& one : tried) {
    const DmEstimate& estimate = one.estimate;
    const double weight = std::exp(one.log_probability - best.log_probability);
    const double shift = estimate.dm - fit.estimate.dm;
    total += weight;
    unscattered += one.scattering_turns == 0.0 ? weight : 0.0;
    sum += weight * shift;
    squares += weight * (shift * shift + estimate.error * estimate.error);
  }
  const double shift = sum / total;
  const double variance = squares / total - shift * shift + std::pow(kErrorOfCorrection * shift, 2);
  return {{fit.estimate.dm + shift, std::sqrt(variance)},
          unscattered < 0.001 * total ? best.scattering_turns / fundamental_hz : 0.0};
}

/// The harmonics that hold the pulse, and some more.
SubbandHarmonics useful_part(const SubbandHarmonics& signal, const Alignment& alignment,
                             int least) {
  const int count =
      alignment.shape.useful_harmonics(signal.sum_at(alignment.estimate.dm, alignment.weights));
  return first_harmonics(signal, std::max(count + count / 2 + 1, least));
}

}  // namespace

Alignment align_subbands(const SubbandHarmonics& signal, double start_dm, const PulseShape& shape,
                         DmReach reach) {
  Alignment best{{start_dm, HUGE_VAL}, std::vector(signal.subbands(), 1.0), shape};
  if (signal.subbands() < 2 || signal.harmonics == 0) {
    return best;
  }
  // A wrong DM smears the pulse, so more harmonics may be useful once it has been put right.
  double& dm = best.estimate.dm;
  const SubbandHarmonics rough = useful_part(signal, best, 8);
  dm = PulseModel(rough, 0.0, best).fit_dm(dm, reach == DmReach::pulse ? 8 : 2 * rough.harmonics);
  const SubbandHarmonics useful = useful_part(signal, best, 1);
  best.weights = matched_weights(useful.overlaps(dm, useful.template_at(dm, best.weights)));
  const PulseModel model(useful, 0.0, best);
  dm = model.fit_dm(dm, 4);
  best.estimate.error = model.error(dm);
  return best;
}

ScatteredDm allow_for_scattering(const SubbandHarmonics& signal, const Alignment& alignment,
                                 const FoldGeometry& geometry) {
  if (!std::isfinite(alignment.estimate.error)) {
    return {alignment.estimate};
  }
  SubbandHarmonics useful = useful_part(signal, alignment, 1);
  useful = first_harmonics(useful, unsmeared_harmonics(useful, alignment, geometry));
  return average(try_scattering_times(useful, alignment), alignment, signal.fundamental_hz);
}

DmEstimate refine_dm(const FoldGeometry& geometry, const FoldSpec& spec,
                     std::span<const double> profiles, std::span<const double> variances,
                     double start_dm) {
  return align_subbands(transform_subbands(geometry, spec, profiles, variances), start_dm).estimate;
}

}  // namespace stretto
