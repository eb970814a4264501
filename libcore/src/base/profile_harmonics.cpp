#include "base/profile_harmonics.hpp"

#include <algorithm>
#include <bit>
#include <numbers>
#include <utility>

namespace stretto {

ProfileHarmonics::ProfileHarmonics(int bins) {
  for (int bin = 0; bin < bins; ++bin) {
    roots_.push_back(std::polar(1.0, -2.0 * std::numbers::pi * bin / bins));
  }
}

std::complex<double> ProfileHarmonics::of(std::span<const double> profile, int harmonic) const {
  std::complex<double> sum;
  std::size_t root = 0;
  for (const double value : profile) {
    sum += value * roots_[root];
    root += harmonic;
    root -= root >= roots_.size() ? roots_.size() : 0;
  }
  return sum;
}

void ProfileHarmonics::first(std::span<const double> profile,
                             std::span<std::complex<double>> harmonics) const {
  const std::size_t bins = roots_.size();
  if (!std::has_single_bit(bins)) {
    for (std::size_t k = 1; k <= harmonics.size(); ++k) {
      harmonics[k - 1] = of(profile, static_cast<int>(k));
    }
    return;
  }
  const std::vector<std::complex<double>> all = transform({profile.begin(), profile.end()});
  std::copy_n(all.begin() + 1, harmonics.size(), harmonics.begin());
}

std::vector<double> ProfileHarmonics::profile(
    std::span<const std::complex<double>> harmonics) const {
  std::vector<std::complex<double>> values(roots_.size());
  std::ranges::transform(harmonics, values.begin() + 1, [](auto one) { return std::conj(one); });
  std::vector<double> profile(roots_.size());
  std::ranges::transform(transform(std::move(values)), profile.begin(),
                         [](auto one) { return one.real(); });
  return profile;
}

/// Stockham's FFT. Each step joins pairs of the 2 * `count` interleaved transforms.
std::vector<std::complex<double>> ProfileHarmonics::transform(
    std::vector<std::complex<double>> from) const {
  const std::size_t bins = roots_.size();
  std::vector<std::complex<double>> to(bins);
  for (std::size_t count = bins / 2; count > 0; count /= 2, from.swap(to)) {
    for (std::size_t start = 0; start < bins / 2; start += count) {
      for (std::size_t i = start; i < start + count; ++i) {
        const std::complex<double> odd = roots_[start] * from[start + count + i];
        to[i] = from[start + i] + odd;
        to[i + bins / 2] = from[start + i] - odd;
      }
    }
  }
  return from;
}

void ProfileHarmonics::add(std::span<double> profile, int harmonic,
                           std::complex<double> amount) const {
  amount *= 2.0 / static_cast<double>(profile.size());
  for (std::size_t bin = 0; bin < profile.size(); ++bin) {
    profile[bin] += (amount * std::conj(roots_[bin * harmonic % roots_.size()])).real();
  }
}

}  // namespace stretto
