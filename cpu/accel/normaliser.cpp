#include "accel/normaliser.hpp"

#include <algorithm>
#include <array>

#include "backend/arithmetic.hpp"
#include "backend/parallel.hpp"

namespace stretto::cpu {
namespace {

constexpr Index kWindowsPerPiece = 32;
constexpr Index kBinsPerPiece = 2048;

Index scratch_size(const AccelPlan& plan) {
  Index longest = 0;
  for (const NormalisationWindow& window : plan.windows) {
    longest = std::max(longest, window.measured.size());
  }
  return median_scratch_size(longest);
}

void divide(const Complex* spectrum, Range bins, double level, Complex* normalised) {
  if (!(level > 0.0)) {
    std::fill(normalised + bins.begin, normalised + bins.end, Complex{});
    return;
  }
  const double factor = 1.0 / std::sqrt(level);
  const auto* from = reinterpret_cast<const float*>(spectrum);
  auto* to = reinterpret_cast<float*>(normalised);
  for (Index part = 2 * bins.begin; part < 2 * bins.end; ++part) {
    to[part] = std::clamp(static_cast<float>(from[part] * factor), -AccelPlan::kLargestAmplitude,
                          AccelPlan::kLargestAmplitude);
  }
}

}  // namespace

Normaliser::Normaliser(const Context& context, const AccelPlan& plan)
    : threads_(context.threads), plan_(plan), scratch_(context, scratch_size(plan)) {}

Index Normaliser::bytes(const AccelPlan& plan, int threads) {
  return PerThread<MedianKey>::bytes(threads, scratch_size(plan));
}

void Normaliser::run(const Complex* spectrum, Complex* normalised) const {
  std::fill(normalised, normalised + plan_.used_bins.begin, Complex{});
  std::fill(normalised + plan_.used_bins.end, normalised + plan_.spectrum.bins.end, Complex{});
  switch (plan_.settings.normalisation) {
    case Normalisation::median:
      by_median(spectrum, normalised);
      break;
    case Normalisation::local_power:
      parallel_pieces(threads_, plan_.used_bins, kBinsPerPiece,
                      [&](Range bins, int) { by_local_power(spectrum, bins, normalised); });
      break;
    case Normalisation::photon:
      by_one_level(spectrum, spectrum[0].real(), normalised);
      break;
    case Normalisation::whitened:
      by_one_level(spectrum, 1.0, normalised);
      break;
  }
}

void Normaliser::by_one_level(const Complex* spectrum, double level, Complex* normalised) const {
  parallel_pieces(threads_, plan_.used_bins, kBinsPerPiece,
                  [&](Range bins, int) { divide(spectrum, bins, level, normalised); });
}

void Normaliser::by_median(const Complex* spectrum, Complex* normalised) const {
  const Range windows{0, std::ssize(plan_.windows)};
  parallel_pieces(threads_, windows, kWindowsPerPiece, [&](Range piece, int thread) {
    for (Index index = piece.begin; index < piece.end; ++index) {
      const auto [scaled, measured] = plan_.windows[index];
      const std::span bins(spectrum + measured.begin, spectrum + measured.end);
      divide(spectrum, scaled, median_level(bins, scratch_[thread]), normalised);
    }
  });
}

void Normaliser::by_local_power(const Complex* spectrum, Range bins, Complex* normalised) const {
  constexpr int kNear = AccelPlan::kLocalPowerNear;
  constexpr int kFar = AccelPlan::kLocalPowerFar;
  const auto centre_of = [this](Index bin) {
    return std::max(plan_.local_power_bins.begin, std::min(bin, plan_.local_power_bins.end - 1));
  };
  const Range read{centre_of(bins.begin) - kFar, centre_of(bins.end - 1) + kFar + 1};
  std::array<double, kBinsPerPiece + 2 * Index{kFar}> powers{};
  for (Index bin = read.begin; bin < read.end; ++bin) {
    powers[bin - read.begin] = plan_.spectrum.bins.contains(bin) ? power_of(spectrum[bin]) : 0.0;
  }
  for (Index bin = bins.begin; bin < bins.end; ++bin) {
    // A running sum would carry a bright bin's rounding error into later bins.
    const Index centre = centre_of(bin) - read.begin;
    double sum = 0.0;
    for (int offset = kNear; offset <= kFar; ++offset) {
      sum += powers[centre - offset] + powers[centre + offset];
    }
    divide(spectrum, {bin, bin + 1}, sum * plan_.local_power_factor, normalised);
  }
}

}  // namespace stretto::cpu
