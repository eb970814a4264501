// If the parts of a fold are alike, only the harmonics that are multiples of their number hold any
// signal. The others are tested in two ways: for a difference of any shape, and for one of height
// alone, which needs less S/N and is what an interpulse gives.
#include "fold/true_period.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "base/order_statistics.hpp"
#include "fold/maximise.hpp"
#include "fold/pulse_shape.hpp"
#include "stretto/base/phasor.hpp"
#include "stretto/base/significance.hpp"

namespace stretto {
namespace {

constexpr int kMaxPeriods = 32;
constexpr double kMinSigma = 4.0;
/// Interpulses are common, so less evidence is needed for one.
constexpr double kMinSigmaOfInterpulse = 3.0;

double dot(const Harmonics& a, const Harmonics& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus<>(), [](auto x, auto y) {
    return x.real() * y.real() + x.imag() * y.imag();
  });
}

Harmonics multiples_of(const Harmonics& harmonics, int parts) {
  Harmonics multiples;
  for (std::size_t k = parts; k <= harmonics.size(); k += parts) {
    multiples.push_back(harmonics[k - 1]);
  }
  return multiples;
}

/// Paulson's approximation of the F distribution, as a Gaussian sigma.
double sigma_of_f(double f, double freedom, double noise_freedom) {
  const double a = 2.0 / (9.0 * freedom);
  const double b = 2.0 / (9.0 * noise_freedom);
  return ((1.0 - b) * std::cbrt(f) - (1.0 - a)) / std::sqrt(a + b * std::cbrt(f * f));
}

/// Tests whether some measurements of each subint are in proportion to its weight, against their
/// being 0 on average. They may be correlated: their residuals show how many are independent.
double sigma_of_mean(std::vector<Harmonics> subints, std::span<const double> weights) {
  const double norm = std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
  Harmonics mean(subints.front().size());
  double fourths = 0.0;
  for (std::size_t i = 0; i < subints.size(); ++i) {
    fourths += std::pow(weights[i], 4);
    for (std::size_t j = 0; j < mean.size(); ++j) {
      mean[j] += subints[i][j] * (weights[i] / norm);
    }
  }
  const double count = norm * norm / fourths;  // Of the subints that matter.
  double scatter = 0.0;
  double own_squares = 0.0;
  double shared_squares = 0.0;
  for (std::size_t i = 0; i < subints.size(); ++i) {
    for (std::size_t j = 0; j < mean.size(); ++j) {
      subints[i][j] = (subints[i][j] - weights[i] * mean[j]) * (weights[i] / norm);
    }
    scatter += dot(subints[i], subints[i]);
    own_squares += std::pow(dot(subints[i], subints[i]), 2);
    for (std::size_t other = 0; other < i; ++other) {
      shared_squares += 2.0 * std::pow(dot(subints[i], subints[other]), 2);
    }
  }
  if (count < 4.0 || !(shared_squares > 0.0)) {
    return 0.0;
  }
  // Taking out the mean correlates the residuals a little, even if the measurements are
  // independent.
  const double correlation =
      shared_squares / (scatter * scatter - own_squares) - 1.0 / std::pow(count - 1.0, 2);
  const double freedom =
      std::max(1.0, 1.0 / std::max(correlation, 0.5 / static_cast<double>(mean.size())));
  return sigma_of_f(dot(mean, mean) / scatter * (count - 1.0) / count, freedom,
                    freedom * (count - 1.0));
}

/// The pulse of one part of a fold, and the weights that it suggests for the other harmonics.
class PartTest {
 public:
  PartTest(const SubintHarmonics& fold, int parts)
      : fold_(fold),
        parts_(parts),
        noise_(fold.noise()),
        pulse_(multiples_of(whitened(fold.sum(), noise_), parts)) {
    pulse_.resize(
        std::min<std::size_t>(pulse_.size(), PulseShape(pulse_).useful_harmonics(pulse_) + 1));
    shares_ = signal_shares(pulse_);
    count_ = std::min(parts * static_cast<int>(pulse_.size()), static_cast<int>(noise_.size()));
    std::vector<double> strengths;
    strengths.reserve(fold.subints.size());
    const double scale =
        std::sqrt(2.0 * static_cast<double>(fold.subints.size()) / dot(pulse_, pulse_));
    for (const Harmonics& subint : fold.subints) {
      strengths.push_back(scale * dot(pulse_, multiples_of(whitened(subint, noise_), parts)));
    }
    scatter_ = std::max(1.0, moments_of(strengths).deviation);
    weigh_subints(std::move(strengths));
    model_one_pulse();
  }

  double snr() const { return std::sqrt(2.0 * dot(pulse_, pulse_)); }

  /// Pulses that vary make the patterns of heights far noisier than the rest. A few giant ones
  /// would pass for a difference at every harmonic, so the patterns are first scaled down to match.
  double sigma_of_shape() const {
    const Harmonics of_one_pulse = patterns_of(one_pulse_);
    return test([&](const Harmonics& weighted) {
      const Harmonics patterns = patterns_of(weighted);
      Harmonics others;
      for (int k = 1; k <= count_; ++k) {
        if (const int rest = k % parts_; rest != 0) {
          const int i = std::min(rest, parts_ - rest) - 1;
          const std::complex<double> pattern = rest == i + 1 ? patterns[i] : std::conj(patterns[i]);
          const double norm = of_one_pulse[i].real();
          const double removed = norm > 0.0 ? (1.0 - 1.0 / scatter_) / norm : 0.0;
          others.push_back(weighted[k - 1] - removed * pattern * one_pulse_[k - 1]);
        }
      }
      return others;
    });
  }

  double sigma_of_height() const {
    return test([this](const Harmonics& weighted) { return patterns_of(weighted); });
  }

 private:
  /// Harmonics whose numbers differ by a multiple of `parts` measure the same pattern of heights.
  Harmonics patterns_of(const Harmonics& weighted) const {
    Harmonics patterns(parts_ / 2);
    for (int k = 1; k <= count_; ++k) {
      const int rest = k % parts_;
      const std::complex<double> value = weighted[k - 1] * std::conj(one_pulse_[k - 1]);
      if (rest != 0 && 2 * rest <= parts_) {
        patterns[rest - 1] += value;
      }
      if (2 * rest >= parts_) {
        patterns[parts_ - rest - 1] += std::conj(value);
      }
    }
    return patterns;
  }

  /// A few giant pulses may all fall in one part, and must not outvote the rest. So a subint in
  /// which the pulse is clear counts for no more than the one at the upper quartile.
  void weigh_subints(std::vector<double> strengths) {
    constexpr double kClearSnr = 4.0;
    std::vector<double> ranked = strengths;
    std::ranges::sort(ranked, std::greater<>());
    const double limit = std::max(kClearSnr, ranked[ranked.size() / 4]);
    for (double& strength : strengths) {
      scales_.push_back(limit / std::max(strength, limit));
      strength *= scales_.back();
    }
    weights_ = matched_weights(strengths);
  }

  /// Whether the power between the multiples is crowded onto those harmonics that are on a line.
  /// A pulse would raise the others too.
  template <class IsOnLine>
  bool is_stray_signal(const Harmonics& sum, const IsOnLine& is_on_line) const {
    constexpr double kCrowding = 10.0;
    std::array<double, 2> others{};  // [whether on the line]: the power beyond noise.
    std::array<double, 2> multiples{};
    std::array<int, 2> counts{};  // Of the others.
    for (int k = 1; k <= count_; ++k) {
      const int on = is_on_line(k) ? 1 : 0;
      (k % parts_ != 0 ? others : multiples)[on] += std::norm(sum[k - 1]) - 1.0;
      counts[on] += k % parts_ != 0 ? 1 : 0;
    }
    // An interpulse also favours every other harmonic, but the multiples share that pattern.
    return others[1] * counts[0] >
               kCrowding * std::max(others[0], std::sqrt(counts[0])) * counts[1] &&
           multiples[0] > 0.25 * multiples[1] &&
           sigma_of_power(others[1] + counts[1], counts[1], 1.0) > kMinSigma;
  }

  /// [k - 1]: whether it belongs to another signal. One may happen to lie at a harmonic, and its
  /// own harmonics then lie at the multiples of that one.
  std::vector<bool> find_strays() const {
    constexpr std::size_t kMinHarmonics = 4;
    const Harmonics sum = whitened(fold_.sum(), noise_);
    std::vector<bool> is_stray(count_);
    is_stray[0] =
        pulse_.size() >= kMinHarmonics && is_stray_signal(sum, [](int k) { return k == 1; });
    for (int line = 2; line <= count_; ++line) {
      if (is_stray_signal(sum, [=](int k) { return k % line == 0; })) {
        for (int k = line; k <= count_; k += line) {
          is_stray[k - 1] = true;
        }
      }
    }
    return is_stray;
  }

  /// Sets the gain and the pulse at each harmonic from those of the nearest multiple.
  void model_one_pulse() {
    const double peak_turns = peak() / parts_;
    const std::vector<bool> is_stray = find_strays();
    for (int k = 1; k <= count_; ++k) {
      const std::size_t near = nearest(k);
      gains_.push_back(is_stray[k - 1] ? 0.0 : std::sqrt(shares_[near] / noise_[k - 1]));
      one_pulse_.push_back(gains_.back() * std::abs(pulse_[near]) *
                           std::sqrt(noise_[(near + 1) * parts_ - 1]) * phasor(-k * peak_turns));
    }
  }

  /// The index in pulse_ of the multiple nearest to harmonic k.
  std::size_t nearest(int k) const { return std::max((k + parts_ / 2) / parts_, 1) - 1; }

  /// The phase within a part at which the pulse is highest.
  double peak() const {
    const auto height = [this](double turns) {
      double sum = 0.0;
      for (std::size_t i = 0; i < pulse_.size(); ++i) {
        sum += shares_[i] * (pulse_[i] * phasor(static_cast<double>(i + 1) * turns)).real();
      }
      return sum;
    };
    const int steps = 2 * static_cast<int>(pulse_.size());
    return maximise(height, 0.0, 0.5 / steps, steps);
  }

  /// `measure` takes a subint's harmonics, times their gains.
  template <class Measure>
  double test(const Measure& measure) const {
    std::vector<Harmonics> measured;
    measured.reserve(fold_.subints.size());
    Harmonics weighted(count_);
    for (std::size_t i = 0; i < fold_.subints.size(); ++i) {
      for (int k = 0; k < count_; ++k) {
        weighted[k] = scales_[i] * gains_[k] * fold_.subints[i][k];
      }
      measured.push_back(measure(weighted));
    }
    return sigma_of_mean(std::move(measured), weights_);
  }

  const SubintHarmonics& fold_;
  int parts_;
  std::vector<double> noise_;    // [k - 1] of the fold.
  Harmonics pulse_;              // Its useful harmonics, whitened.
  std::vector<double> shares_;   // For each of those.
  std::vector<double> scales_;   // [subint]: below 1 for the brightest.
  std::vector<double> weights_;  // [subint], once it is scaled.
  double scatter_ = 1.0;         // Of the subints' strengths, where noise alone gives 1.
  int count_ = 0;                // The harmonics of the fold that are tested.
  std::vector<double> gains_;    // For each of those: the weight that it deserves.
  Harmonics one_pulse_;          // The pulse, if it were in the first part alone, times the gains.
};

}  // namespace

bool parts_differ(const SubintHarmonics& fold, int parts) {
  if (std::ssize(fold.subints.front()) < parts) {
    return false;
  }
  const PartTest test(fold, parts);
  // In a bright pulsar, a real difference would rarely be so slight that it only just shows.
  const double caution = 3.0 * std::log(std::max(1.0, test.snr() / 10.0));
  const auto exceeds = [&](double sigma, double least) {
    return sigma > std::sqrt(least * least + caution);
  };
  return exceeds(test.sigma_of_height(), parts == 2 ? kMinSigmaOfInterpulse : kMinSigma) ||
         exceeds(test.sigma_of_shape(), kMinSigma);
}

SubintHarmonics without_aliases(SubintHarmonics fold, double period_samples, double turns,
                                int parts, std::span<const double> part_powers) {
  constexpr double kNear_bins = 1.5;  // An alias further from a harmonic averages out.
  constexpr double kLeastPower = 10.0;
  const Index samples = std::lround(period_samples);
  if (std::abs(period_samples - static_cast<double>(samples)) * turns > kNear_bins ||
      samples % parts == 0) {
    return fold;
  }
  // Harmonic k of the pulse has its alias at harmonic samples - k * parts of this fold.
  const auto last = std::find_if(part_powers.rbegin(), part_powers.rend(),
                                 [](double power) { return power > kLeastPower; });
  const Index lowest_alias = samples - parts * (part_powers.rend() - last + 1);
  for (Harmonics& subint : fold.subints) {
    subint.resize(std::clamp<Index>(lowest_alias - 1, 0, std::ssize(subint)));
  }
  return fold;
}

int periods_in(const SubintHarmonics& fold, double turns) {
  const Harmonics pulse = whitened(fold.sum(), fold.noise());
  const auto likelihood = [](const Harmonics& some) {
    return std::max(PulseShape(some)(some), pulse_likelihood(some));
  };
  // A true multiple explains the signal about as well as all the harmonics do, or better. But in a
  // few turns, the differences between single pulses leave much power in the others.
  constexpr double kFewTurns = 24.0;
  constexpr double kClear = 50.0;  // An S/N of 10.
  const double whole = likelihood(pulse);
  const double most = (turns < kFewTurns ? 0.62 : 0.9) * whole;
  for (int periods = std::min<int>(kMaxPeriods, static_cast<int>(pulse.size())); periods > 1;
       --periods) {
    // So do giant pulses that share one of many parts. A clear signal in the multiples then need
    // only exceed what a profile of four components could put there.
    const double least = std::min(most, std::max(4.0 / periods * whole, kClear));
    if (likelihood(multiples_of(pulse, periods)) > least && !parts_differ(fold, periods)) {
      return periods;
    }
  }
  return 1;
}

}  // namespace stretto
