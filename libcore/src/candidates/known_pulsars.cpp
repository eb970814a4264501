#include "stretto/candidates/known_pulsars.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace stretto {
namespace {

constexpr int kHighestHarmonic = 32;
constexpr int kLowestSubharmonic = 16;
constexpr int kHighestFractionTerm = 5;
constexpr double kMinDmTolerance = 2.0;
constexpr double kDmToleranceFraction = 0.1;

double separation_deg(const SkyPosition& a, const SkyPosition& b) {
  constexpr double kRadians = std::numbers::pi / 180.0;
  const auto haversine = [](double angle_deg) {
    return std::pow(std::sin(0.5 * kRadians * angle_deg), 2);
  };
  const double sum = haversine(a.dec_deg - b.dec_deg) + std::cos(kRadians * a.dec_deg) *
                                                            std::cos(kRadians * b.dec_deg) *
                                                            haversine(a.ra_deg - b.ra_deg);
  return 2.0 * std::asin(std::sqrt(std::clamp(sum, 0.0, 1.0))) / kRadians;
}

bool is_near(const KnownPulsar& pulsar, const SearchedSeries& series, double radius_deg) {
  const std::optional<SkyPosition>& beam = series.position;
  return !pulsar.position || !beam || (beam->ra_deg == 0.0 && beam->dec_deg == 0.0) ||
         separation_deg(*pulsar.position, *beam) <= radius_deg;
}

/// An error that smears the highest harmonic over half a turn costs little, so noise may choose it.
bool has_same_dm(const KnownPulsar& pulsar, const SearchedSeries& series,
                 const Candidate& candidate) {
  if (!pulsar.dm) {
    return true;
  }
  const double error = std::abs(series.dm - *pulsar.dm);
  const double highest_hz = candidate.harmonics * candidate.r / series.duration_s;
  return error <= std::max(kMinDmTolerance, kDmToleranceFraction * *pulsar.dm) ||
         error * series.sweep_s_per_dm * highest_hz <= 0.5;
}

int highest_numerator(int denominator) {
  if (denominator == 1) {
    return kHighestHarmonic;
  }
  return denominator <= kHighestFractionTerm ? kHighestFractionTerm : 1;
}

}  // namespace

std::optional<KnownMatch> identify(const KnownPulsars& known, const SearchedSeries& series,
                                   const Candidate& candidate) {
  // The grid's own error is under a step of the fundamental.
  const double tolerance = known.period_tolerance + candidate.r_error() / candidate.r;
  std::optional<KnownMatch> best;
  std::pair<int, double> best_rank;
  for (const KnownPulsar& pulsar : known.pulsars) {
    if (!is_near(pulsar, series, known.radius_deg) || !has_same_dm(pulsar, series, candidate)) {
      continue;
    }
    const double ratio = candidate.r / series.duration_s * pulsar.period_s;
    for (int denominator = 1; denominator <= kLowestSubharmonic; ++denominator) {
      const auto numerator = static_cast<int>(
          std::clamp<double>(std::round(ratio * denominator), 1, highest_numerator(denominator)));
      const double error = std::abs(ratio * denominator / numerator - 1.0);
      const std::pair rank{numerator + denominator, error};
      if (error <= tolerance && std::gcd(numerator, denominator) == 1 &&
          (!best || rank < best_rank)) {
        best = {pulsar.name, numerator, denominator};
        best_rank = rank;
      }
    }
  }
  return best;
}

}  // namespace stretto
