#include "reference/accel/matched_filter.hpp"

#include <algorithm>
#include <numeric>

namespace reference {

Spectrum limit_stray_lines(Spectrum harmonics) {
  const Spectrum given = harmonics;
  for (Index i = 1; i < std::ssize(given); ++i) {
    double limit = 10.0;
    for (const Index other : {i - 2, i - 1, i + 1, i + 2}) {
      if (other >= 0 && other < std::ssize(given)) {
        limit = std::max(limit, 4.0 * std::norm(given[other]));
      }
    }
    harmonics[i] *= std::min(1.0, std::sqrt(limit) / std::abs(given[i]));
  }
  return harmonics;
}

double gaussian_snr(const Spectrum& harmonics, double duty, int phases) {
  const double deviation = duty / std::sqrt(8.0 * std::numbers::ln2);
  const Index count = std::min(std::ssize(harmonics), static_cast<Index>(0.8 / duty) + 1);
  double best = 0.0;
  for (int phase = 0; phase < phases; ++phase) {
    double sum = 0.0;
    double variance = 0.0;
    for (Index i = 0; i < count; ++i) {
      const auto k = static_cast<double>(i + 1);
      const double weight = std::exp(-2.0 * std::pow(std::numbers::pi * k * deviation, 2));
      sum += weight * (harmonics[i] * phasor(k * phase / phases)).real();
      variance += 0.5 * weight * weight;
    }
    best = std::max(best, sum / std::sqrt(variance));
  }
  return best;
}

Series pulse_train(Index samples, double r, double z, double duty, double phase) {
  const auto count = static_cast<double>(samples);
  Series train;
  for (Index n = 0; n < samples; ++n) {
    const double u = static_cast<double>(n) / count;
    const double turns = std::remainder(r * u + 0.5 * z * u * (u - 1.0) + phase, 1.0);
    train.push_back(std::exp2(-4.0 * std::pow(turns / duty, 2)));
  }
  const double mean = std::reduce(train.begin(), train.end()) / count;
  std::ranges::transform(train, train.begin(), [=](double value) { return value - mean; });
  const double length =
      std::sqrt(std::inner_product(train.begin(), train.end(), train.begin(), 0.0));
  std::ranges::transform(train, train.begin(), [=](double value) { return value / length; });
  return train;
}

}  // namespace reference
