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
bool has_same_dm(const CataloguePulsar& pulsar, const PeriodicSignal& signal) {
  if (!pulsar.dm) {
    return true;
  }
  const double error = std::abs(signal.dm - *pulsar.dm);
  return error <= std::max(kMinDmTolerance, kDmToleranceFraction * *pulsar.dm) ||
         error * signal.turns_per_dm <= 0.5;
}

/// A young pulsar slows by more than the tolerance within a year or two of its catalogue's epoch.
double frequency_seen_hz(const CataloguePulsar& pulsar, std::optional<double> mjd) {
  const double then_hz = mjd ? pulsar.freq_hz_at(*mjd) : 0.0;
  return then_hz > 0.0 && std::isfinite(then_hz) ? then_hz : pulsar.spin.freq_hz;
}

int highest_numerator(int denominator) {
  if (denominator == 1) {
    return kHighestHarmonic;
  }
  return denominator <= kHighestFractionTerm ? kHighestFractionTerm : 1;
}

/// A simpler ratio sorts first, and then a nearer period.
std::pair<int, double> rank_of(const KnownMatch& match, const CataloguePulsar& pulsar,
                               const PeriodicSignal& signal) {
  const double ratio = signal.freq_hz / frequency_seen_hz(pulsar, signal.mjd);
  return {match.numerator + match.denominator,
          std::abs(ratio * match.denominator / match.numerator - 1.0)};
}

}  // namespace

std::optional<KnownMatch> identify(const KnownPulsars& known, const Candidate& candidate,
                                   const std::optional<SkyPosition>& beam) {
  // The frequency on the search's grid is wrong by less than one step.
  const FourierCandidate& found = candidate.fourier();
  const std::optional<Mjd>& epoch = candidate.stretch.epoch;
  const PeriodicSignal signal{
      candidate.best_phase().mean.freq_hz, found.r_error() / found.r, candidate.best_dm(),
      candidate.sweep_s_per_dm * found.harmonics * candidate.phase.mean.freq_hz,
      epoch ? std::optional(epoch->days()) : std::nullopt};
  std::optional<KnownMatch> best;
  std::pair<int, double> best_rank;
  for (const CataloguePulsar& pulsar : known.pulsars) {
    const std::optional<KnownMatch> match =
        is_near(pulsar, beam, known.radius_deg)
            ? match_pulsar(pulsar, signal, known.period_tolerance)
            : std::nullopt;
    if (match && (!best || rank_of(*match, pulsar, signal) < best_rank)) {
      best = match;
      best_rank = rank_of(*match, pulsar, signal);
    }
  }
  return best;
}

std::optional<KnownMatch> match_pulsar(const CataloguePulsar& pulsar, const PeriodicSignal& signal,
                                       double period_tolerance) {
  if (!has_same_dm(pulsar, signal)) {
    return std::nullopt;
  }
  const double doppler = pulsar.orbital_speed > 0.0 ? pulsar.orbital_speed + kEarthSpeed : 0.0;
  const double tolerance = std::max(period_tolerance, doppler) + signal.relative_error;
  const double ratio = signal.freq_hz / frequency_seen_hz(pulsar, signal.mjd);
  std::optional<KnownMatch> best;
  for (int denominator = 1; denominator <= kLowestSubharmonic; ++denominator) {
    const auto numerator = static_cast<int>(
        std::clamp<double>(std::round(ratio * denominator), 1, highest_numerator(denominator)));
    if (std::abs(ratio * denominator / numerator - 1.0) <= tolerance &&
        std::gcd(numerator, denominator) == 1) {
      const KnownMatch match{pulsar.names.front(), numerator, denominator};
      if (!best || rank_of(match, pulsar, signal) < rank_of(*best, pulsar, signal)) {
        best = match;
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
