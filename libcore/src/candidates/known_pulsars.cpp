#include "stretto/candidates/known_pulsars.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace stretto {
namespace {

constexpr int kHighestHarmonic = 32;
constexpr int kLowestSubharmonic = 16;
constexpr int kHighestFractionTerm = 5;
constexpr double kEarthSpeed = 1.1e-4;  // v / c.
constexpr double kMinDmTolerance = 2.0;
constexpr double kDmToleranceFraction = 0.1;

bool is_near(const CataloguePulsar& pulsar, const std::optional<SkyPosition>& beam,
             double radius_deg) {
  return !pulsar.position || !beam || !beam->is_set() ||
         separation_deg(*pulsar.position, *beam) <= radius_deg;
}

/// A DM error also passes if it smears the top harmonic by up to half a turn, which loses little.
bool has_same_dm(const CataloguePulsar& pulsar, const Candidate& candidate) {
  if (!pulsar.dm) {
    return true;
  }
  const double error = std::abs(candidate.best_dm() - *pulsar.dm);
  const double highest_hz = candidate.fourier().harmonics * candidate.phase.mean.freq_hz;
  return error <= std::max(kMinDmTolerance, kDmToleranceFraction * *pulsar.dm) ||
         error * candidate.sweep_s_per_dm * highest_hz <= 0.5;
}

/// A young pulsar slows by more than the tolerance within a year or two of its catalogue's epoch.
double frequency_seen_hz(const CataloguePulsar& pulsar, const Stretch& stretch) {
  const double then_hz = stretch.epoch ? pulsar.freq_hz_at(stretch.epoch->days()) : 0.0;
  return then_hz > 0.0 && std::isfinite(then_hz) ? then_hz : pulsar.spin.freq_hz;
}

int highest_numerator(int denominator) {
  if (denominator == 1) {
    return kHighestHarmonic;
  }
  return denominator <= kHighestFractionTerm ? kHighestFractionTerm : 1;
}

}  // namespace

std::optional<KnownMatch> identify(const KnownPulsars& known, const Candidate& candidate,
                                   const std::optional<SkyPosition>& beam) {
  // The frequency on the search's grid is wrong by less than one step.
  const double grid_error = candidate.fourier().r_error() / candidate.fourier().r;
  std::optional<KnownMatch> best;
  std::pair<int, double> best_rank;
  for (const CataloguePulsar& pulsar : known.pulsars) {
    if (!is_near(pulsar, beam, known.radius_deg) || !has_same_dm(pulsar, candidate)) {
      continue;
    }
    const double doppler = pulsar.orbital_speed > 0.0 ? pulsar.orbital_speed + kEarthSpeed : 0.0;
    const double tolerance = std::max(known.period_tolerance, doppler) + grid_error;
    const double ratio =
        candidate.best_phase().mean.freq_hz / frequency_seen_hz(pulsar, candidate.stretch);
    for (int denominator = 1; denominator <= kLowestSubharmonic; ++denominator) {
      const auto numerator = static_cast<int>(
          std::clamp<double>(std::round(ratio * denominator), 1, highest_numerator(denominator)));
      const double error = std::abs(ratio * denominator / numerator - 1.0);
      const std::pair rank{numerator + denominator, error};
      if (error <= tolerance && std::gcd(numerator, denominator) == 1 &&
          (!best || rank < best_rank)) {
        best = {pulsar.names.front(), numerator, denominator};
        best_rank = rank;
      }
    }
  }
  return best;
}

void label_known(const KnownPulsars& known, CandidateList& list) {
  const auto placed = std::ranges::find_if(list.searches, [](const SearchedSeries& series) {
    return series.position && series.position->is_set();
  });
  const std::optional<SkyPosition> beam =
      placed != list.searches.end() ? placed->position : std::nullopt;
  for (const Index index : list.ranking) {
    list.all[index].known = identify(known, list.all[index], beam);
  }
}

}  // namespace stretto
