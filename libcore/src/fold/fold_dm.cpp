// A DM rotates each harmonic of each sub-band by a known phase, which need not be whole bins. The
// estimate is the DM at which their sums have most power. Its error follows from the curvature
// there and from the scatter of the sub-bands' phases.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "fold/profile_harmonics.hpp"
#include "stretto/fold/fold_summary.hpp"

namespace stretto {
namespace {

constexpr double kTwoPi = 2.0 * std::numbers::pi;

struct Subband {
  double turns_per_dm = 0.0;                    // The mean lag of its channels.
  double turns_removed = 0.0;                   // The part that the fold's own delays removed.
  double variance = 0.0;                        // Of a harmonic. All sub-bands add up to 1.
  std::vector<std::complex<double>> harmonics;  // [k - 1]

  std::complex<double> turn(double dm) const {
    return std::polar(1.0, kTwoPi * (dm * turns_per_dm - turns_removed));
  }
};

std::vector<Subband> transform(const FoldGeometry& geometry, const FoldSpec& spec,
                               std::span<const double> profiles, std::span<const double> variances,
                               double total_variance) {
  const ProfileHarmonics harmonics(spec.bins);
  const std::vector<int> delays = geometry.delays(spec.dm);
  const double scale = 1.0 / std::sqrt(spec.bins * total_variance);
  const double mean_hz = spec.spin.turns(geometry.duration_s()) / geometry.duration_s();
  std::vector<Subband> subbands;
  for (int i = 0; i < geometry.subbands; ++i) {
    if (variances[i] <= 0.0) {
      continue;
    }
    Subband& subband = subbands.emplace_back();
    const Range own = geometry.channels_of(i);
    const double share_hz = mean_hz / static_cast<double>(own.size());
    for (Index channel = own.begin; channel < own.end; ++channel) {
      subband.turns_per_dm += share_hz * geometry.delay_per_dm_s[channel];
      subband.turns_removed += share_hz * delays[channel] * geometry.sample_time_s;
    }
    subband.variance = variances[i] / total_variance;
    const std::span<const double> profile = profiles.subspan(Index{i} * spec.bins, spec.bins);
    for (int k = 1; k <= harmonics.count(); ++k) {
      subband.harmonics.push_back(scale * harmonics.of(profile, k));
    }
  }
  return subbands;
}

/// [k - 1]: the first `count` harmonics, summed over the band at this DM.
std::vector<std::complex<double>> sum_at(const std::vector<Subband>& subbands, double dm,
                                         Index count) {
  std::vector<std::complex<double>> sums(count);
  for (const Subband& subband : subbands) {
    const std::complex<double> turn = subband.turn(dm);
    std::complex<double> turned = turn;
    for (Index k = 0; k < count; ++k, turned *= turn) {
      sums[k] += subband.harmonics[k] * turned;
    }
  }
  return sums;
}

double power_at(const std::vector<Subband>& subbands, double dm, Index count) {
  double power = 0.0;
  for (const std::complex<double> sum : sum_at(subbands, dm, count)) {
    power += std::norm(sum);
  }
  return power;
}

/// De Jager's H-test: a harmonic is worth having if it adds twice the power of noise.
Index useful_harmonics(const std::vector<Subband>& subbands, double dm) {
  std::vector<double> gains;
  for (const std::complex<double> sum :
       sum_at(subbands, dm, std::ssize(subbands.front().harmonics))) {
    gains.push_back((gains.empty() ? 0.0 : gains.back()) + std::norm(sum) - 2.0);
  }
  return std::ranges::max_element(gains) - gains.begin() + 1;
}

/// Searches within `range` of `start` on a grid that resolves every peak, then on finer grids.
double strongest_dm(const std::vector<Subband>& subbands, Index count, double start, double range) {
  constexpr int kZooms = 12;
  constexpr int kZoom = 3;
  double best = start;
  double best_power = power_at(subbands, start, count);
  for (Index zoom = 0, steps = 4 * count; zoom <= kZooms; ++zoom, steps = kZoom) {
    const double centre = best;
    range /= static_cast<double>(steps);
    for (Index step = -steps; step <= steps; ++step) {
      const double dm = centre + range * static_cast<double>(step);
      if (const double power = power_at(subbands, dm, count); power > best_power) {
        best = dm;
        best_power = power;
      }
    }
  }
  return best;
}

/// The DM's error: the standard deviation of the power's slope, divided by its curvature. That
/// deviation comes from the sub-bands' own slopes if they scatter more than white noise would.
double error_at(const std::vector<Subband>& subbands, Index count, double dm, double small_dm) {
  const std::vector<std::complex<double>> sums = sum_at(subbands, dm, count);
  double steepness = 0.0;
  for (Index k = 1; k <= count; ++k) {
    steepness += std::norm(kTwoPi * static_cast<double>(k) * sums[k - 1]);
  }
  std::vector<std::complex<double>> terms;  // Real: share of the signal. Imaginary: phase lead.
  double centre = 0.0;
  for (const Subband& subband : subbands) {
    std::complex<double>& term = terms.emplace_back();
    const std::complex<double> turn = subband.turn(dm);
    std::complex<double> turned = turn;
    for (Index k = 1; k <= count; ++k, turned *= turn) {
      const double rate = kTwoPi * static_cast<double>(k);
      const std::complex<double> product =
          subband.harmonics[k - 1] * turned * std::conj(sums[k - 1]);
      term += std::complex(rate * rate * product.real() / steepness, 2.0 * rate * product.imag());
    }
    centre += term.real() * subband.turns_per_dm;
  }
  double white = 0.0;
  double observed = 0.0;
  for (std::size_t i = 0; i < subbands.size(); ++i) {
    const double lag_offset = subbands[i].turns_per_dm - centre;
    white += 2.0 * steepness * lag_offset * lag_offset * subbands[i].variance;
    observed += std::pow(lag_offset * terms[i].imag(), 2);
  }
  const double curvature =
      (2.0 * power_at(subbands, dm, count) - power_at(subbands, dm - small_dm, count) -
       power_at(subbands, dm + small_dm, count)) /
      (small_dm * small_dm);
  return curvature > 0.0 ? std::sqrt(std::max(white, observed)) / curvature : HUGE_VAL;
}

}  // namespace

DmEstimate refine_dm(const FoldGeometry& geometry, const FoldSpec& spec,
                     std::span<const double> profiles, std::span<const double> variances,
                     double start_dm) {
  const double total_variance = std::accumulate(variances.begin(), variances.end(), 0.0);
  const std::vector<Subband> subbands =
      transform(geometry, spec, profiles, variances, total_variance);
  if (subbands.size() < 2 || subbands.front().harmonics.empty()) {
    return {start_dm, HUGE_VAL};
  }
  const double turn_dm = 1.0 / (subbands.front().turns_per_dm - subbands.back().turns_per_dm);
  const Index count = useful_harmonics(subbands, start_dm);
  const double dm = strongest_dm(subbands, count, start_dm, 0.5 * turn_dm);
  return {dm, error_at(subbands, count, dm, 0.01 * turn_dm / static_cast<double>(count))};
}

}  // namespace stretto
