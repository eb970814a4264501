#include "reference/ffa/fast_folding.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace reference {
namespace {

/// Each merge makes up, at the middle of each part, for the difference between the frequency of its
/// parts and its own. Times are fractions of the series.
Index total_delay(const Folding& folding, Index segments, Index trial, Index segment) {
  const auto frequency = [&](Index trials_each) {
    const Index number = trial / trials_each;
    return (static_cast<double>(number) + 0.5) *
           static_cast<double>(trials_each * folding.drift_step);
  };
  Index delay = 0;
  for (const int radix : folding.radices) {
    const double middle = (static_cast<double>(segment) + 0.5) / static_cast<double>(segments);
    const double bins = (frequency(segments / radix) - frequency(segments)) * middle;
    delay += static_cast<Index>(std::floor(bins + 0.5 + 1e-7));
    segments /= radix;
    segment /= radix;
  }
  return delay;
}

}  // namespace

Series fast_fold(const Series& samples, const Folding& folding, Index trial) {
  const Index bins = folding.bins;
  const Index segments =
      std::reduce(folding.radices.begin(), folding.radices.end(), Index{1}, std::multiplies<>());
  const Index coarse = trial / segments;
  const double turns_in_segment =
      (static_cast<double>(coarse) + 0.5) * folding.drift_step / folding.bins;
  const double period =
      static_cast<double>(samples.size()) / (turns_in_segment * static_cast<double>(segments));
  const auto to_16_bits = [](double value) { return std::floor(value * 65536.0) / 65536.0; };
  Series profile(bins);
  for (Index turn = 0;; ++turn) {
    const auto segment =
        static_cast<Index>((static_cast<double>(turn) + 0.5) / turns_in_segment + 1e-9);
    if (segment >= segments) {
      return profile;
    }
    const auto edge = [&](Index bin) {
      const double place = to_16_bits(static_cast<double>(turn) * period) +
                           static_cast<double>(bin) * to_16_bits(period / folding.bins);
      return samples.begin() + std::min(static_cast<Index>(place), std::ssize(samples) - 1);
    };
    const Index delay = total_delay(folding, segments, trial, segment);
    for (Index bin = 0; bin < bins; ++bin) {
      profile[((bin + delay) % bins + bins) % bins] += std::reduce(edge(bin), edge(bin + 1));
    }
  }
}

double best_boxcar(const Series& profile) {
  const Index bins = std::ssize(profile);
  const double mean = std::reduce(profile.begin(), profile.end()) / static_cast<double>(bins);
  double best = 0.0;
  for (Index width = 1; 10 * width <= 3 * bins; width = std::max(width + 1, 3 * width / 2)) {
    const double share = static_cast<double>(width) / static_cast<double>(bins);
    double sum =
        std::reduce(profile.begin(), profile.begin() + width) - static_cast<double>(width) * mean;
    for (Index first = 0; first < bins; ++first) {
      best = std::max(best, sum / std::sqrt(share * (1.0 - share)));
      sum += profile[(first + width) % bins] - profile[first];
    }
  }
  return best;
}

}  // namespace reference
