// Scintles that change during an observation give each harmonic sidebands a few Fourier bins away.
// Their phases differ from subband to subband, so they cancel at the pulsar's DM and add up at
// others. The sum of their powers over the subbands bounds what they can give at any DM.
#include "fold/scintillation.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <functional>
#include <numbers>
#include <numeric>
#include <utility>

#include "base/order_statistics.hpp"
#include "stretto/base/phasor.hpp"

namespace stretto {
namespace {

/// [subint][subband]: the S/N of the pulse. White noise gives a subband's sum a variance of 1.
using DynamicSpectrum = std::vector<std::vector<double>>;

DynamicSpectrum measure_strengths(const FoldHarmonics& fold, const FoldFit& fit) {
  Harmonics pulse = fit.subints.sum();
  std::ranges::transform(pulse, signal_shares(pulse), pulse.begin(), std::multiplies<>());
  const SubintHarmonics as_folded =
      SubintHarmonics{std::vector(fit.subints.subints.size(), pulse)}.turned(fit.offset.scaled(-1));
  DynamicSpectrum strengths(as_folded.subints.size());
  for (Index i = 0; i < std::ssize(strengths); ++i) {
    strengths[i] = fold.subint(i).overlaps(fit.alignment.estimate.dm, as_folded.subints[i]);
  }
  return strengths;
}

/// [subband]: the Fourier transform over time, at one bin.
std::vector<std::complex<double>> transform_at(const DynamicSpectrum& strengths, double bin) {
  std::vector<std::complex<double>> sums(strengths.front().size());
  for (Index i = 0; i < std::ssize(strengths); ++i) {
    const std::complex<double> turn = phasor(-bin * time_of_subint(i, std::ssize(strengths)));
    std::ranges::transform(sums, strengths[i], sums.begin(),
                           [=](auto sum, double strength) { return sum + strength * turn; });
  }
  return sums;
}

double total_power(std::span<const std::complex<double>> values) {
  return std::accumulate(values.begin(), values.end(), 0.0,
                         [](double sum, auto value) { return sum + std::norm(value); });
}

/// [bin - 1]: the power of the changes, over that of the mean. Changes that the whole band shares
/// are left out, since they add up only at the pulsar's DM.
std::vector<double> measure_changes(const DynamicSpectrum& strengths, double mean_power) {
  const std::vector<std::complex<double>> mean = transform_at(strengths, 0.0);
  std::vector<double> powers(strengths.size() / 2);
  for (std::size_t bin = 1; bin <= powers.size(); ++bin) {
    const auto change = transform_at(strengths, static_cast<double>(bin));
    const std::complex<double> shared =
        std::inner_product(mean.begin(), mean.end(), change.begin(), std::complex<double>());
    powers[bin - 1] = (total_power(change) - std::norm(shared) / mean_power) / mean_power;
  }
  return powers;
}

}  // namespace

Scintles measure_scintles(const FoldHarmonics& fold, const FoldFit& fit, double turns) {
  constexpr Index kMinSubints = 8;
  const Index subints = std::ssize(fit.subints.subints);
  if (subints < kMinSubints) {
    return {};
  }
  DynamicSpectrum strengths = measure_strengths(fold, fit);
  const double mean_power = total_power(transform_at(strengths, 0.0));
  if (!(mean_power > 0.0)) {
    return {};
  }
  std::vector<double> powers = measure_changes(strengths, mean_power);

  // Three things pass for scintles: white noise; other noise, which is as strong in the fastest
  // changes; and a subint's holding one pulse more in some subbands than in others.
  const double subbands = fold.subbands();
  std::vector<double> fastest(powers.begin() + std::ssize(powers) / 2, powers.end());
  const double least =
      std::max({(subbands + 3.0 * std::sqrt(subbands)) / mean_power, 2.0 * median(fastest),
                std::pow(static_cast<double>(subints) / (std::numbers::pi * turns), 2)});
  // A sideband between two bins can have the power of either. One bin may be low by chance.
  for (std::size_t i = 0; i + 1 < powers.size(); ++i) {
    powers[i] = std::max(powers[i], powers[i + 1]);
  }
  powers.erase(std::ranges::find_if(powers, [=](double power) { return power < least; }),
               powers.end());
  return {std::move(powers), std::move(strengths), fold.subint(0).delay_per_dm_s};
}

}  // namespace stretto
