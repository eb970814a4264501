#include "stretto/timing/spin.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace stretto {
namespace {

/// The map between (p, p', p'') and (f, f', f'') is its own inverse.
std::array<double, 3> reciprocal(double value, double first, double second) {
  const double square = value * value;
  return {1.0 / value, first == 0.0 ? 0.0 : -first / square,
          second == 0.0 ? 0.0 : (2.0 * first * first / value - second) / square};
}

}  // namespace

Spin Spin::from_period(const SpinPeriod& period) {
  const auto [freq, fdot, fddot] = reciprocal(period.period_s, period.pdot, period.pddot_s);
  return {freq, fdot, fddot};
}

SpinPeriod Spin::period() const {
  const auto [period, pdot, pddot] = reciprocal(freq_hz, fdot_hz_s, fddot_hz_s2);
  return {period, pdot, pddot};
}

double Spin::lowest_freq_hz(double duration_s) const {
  const double turning_s =
      fddot_hz_s2 > 0.0 ? std::clamp(-fdot_hz_s / fddot_hz_s2, 0.0, duration_s) : 0.0;
  return std::min({freq_hz, at(turning_s).freq_hz, at(duration_s).freq_hz});
}

double Spin::highest_freq_hz(double duration_s) const {
  return -scaled(-1.0).lowest_freq_hz(duration_s);
}

double barycentric_time_s(const BarycentricTrack& track, double time_s) {
  const double place = time_s / track.step_s;
  const Index point =
      std::clamp<Index>(static_cast<Index>(place), 0, std::ssize(track.drift_s) - 2);
  return time_s + std::lerp(track.drift_s[point], track.drift_s[point + 1],
                            place - static_cast<double>(point));
}

Spin seen_from_site(const Spin& barycentric, const BarycentricTrack& track, double start_s,
                    double duration_s) {
  // The fit uses the track's own points, where the drift is known, and at least four of them.
  const auto first = static_cast<Index>(start_s / track.step_s);
  const Index last =
      std::min(std::ssize(track.drift_s) - 1,
               std::max(first + 3, static_cast<Index>((start_s + duration_s) / track.step_s) + 1));
  const double span_s = static_cast<double>(last - first) * track.step_s;
  const double origin_s = barycentric_time_s(track, start_s);

  // The normal equations for the turns that the site's motion adds, in powers of time / span.
  constexpr int kTerms = 4;
  std::array<std::array<double, kTerms + 1>, kTerms> rows{};
  for (Index point = first; point <= last; ++point) {
    const double site_s = static_cast<double>(point) * track.step_s;
    const double x = (site_s - start_s) / span_s;
    const std::array<double, kTerms + 1> terms = {
        1.0, x, x * x, x * x * x,
        barycentric.turns(site_s + track.drift_s[point] - origin_s) -
            barycentric.turns(site_s - start_s)};
    for (int i = 0; i < kTerms; ++i) {
      for (int j = 0; j <= kTerms; ++j) {
        rows[i][j] += terms[i] * terms[j];
      }
    }
  }
  for (int pivot = 0; pivot < kTerms; ++pivot) {
    for (int i = 0; i < kTerms; ++i) {
      const double factor = i == pivot ? 0.0 : rows[i][pivot] / rows[pivot][pivot];
      for (int j = 0; j <= kTerms; ++j) {
        rows[i][j] -= factor * rows[pivot][j];
      }
    }
  }
  const auto term = [&](int i) { return rows[i][kTerms] / rows[i][i] / std::pow(span_s, i); };
  return {barycentric.freq_hz + term(1), barycentric.fdot_hz_s + 2.0 * term(2),
          barycentric.fddot_hz_s2 + 6.0 * term(3)};
}

}  // namespace stretto
