#include "candidates/doppler_track.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace stretto {
namespace {

/// The most by which an orbit changes a frequency. It allows for speeds of 450 km/s.
constexpr double kMaxDoppler = 0.003;
/// Two fits of one signal agree within this, in bins of the shorter.
constexpr double kTolerance_bins = 2.0;
constexpr std::size_t kMaxSeen = 64;

double duration_s(const Candidate& candidate) {
  return candidate.stretch.duration_s();
}

bool is_within_doppler(double freq_hz, const Candidate& source) {
  return std::abs(freq_hz / source.best_phase().mean.freq_hz - 1.0) < kMaxDoppler;
}

/// Whether its phase model holds throughout its stretch. A model that only touches the true track
/// gathers all its power in a moment or two.
bool is_steady(const Candidate& candidate) {
  constexpr double kMostOfTheTime = 0.7;
  if (candidate.evidence) {
    return candidate.evidence->nature != Nature::absent &&
           candidate.evidence->time_fraction > kMostOfTheTime;
  }
  constexpr double kErrors = 2.5;
  const HarmonicFit& fit =
      *std::ranges::max_element(candidate.fourier().fits, {}, &HarmonicFit::power);
  return std::abs(fit.centroid - 0.5) < 0.05 + kErrors * fit.centroid_error() &&
         std::abs(fit.purity - 1.0) < 0.1 + kErrors * fit.purity * fit.purity_error();
}

/// How far a steady drift may be from the curve of the orbit. A tangent to half an orbit ends up
/// this share of its whole sweep away.
double stray_hz(const Candidate& candidate) {
  constexpr double kShare = 0.18;
  const PhaseModel& phase = candidate.best_phase();
  return phase.orbit ? 0.0 : kShare * std::abs(phase.mean.fdot_hz_s) * duration_s(candidate);
}

/// Among the many drifts that a search tries, some join a moment of a stronger source to lucky
/// noise. A faint candidate's steadiness is measured too poorly to rule that out.
bool may_be_chance_drift(const Candidate& candidate) {
  constexpr double kClearSigma = 12.0;
  constexpr double kStill_bins = 2.0;
  return candidate.scores.single_trial_sigma < kClearSigma &&
         std::abs(candidate.phase.mean.fdot_hz_s) * std::pow(duration_s(candidate), 2) +
                 std::abs(candidate.fourier().w) / 4.0 >
             kStill_bins;
}

}  // namespace

/// Times count from the source's epoch.
double DopplerTrack::start_s(const Candidate& candidate) const {
  const std::optional<Mjd>& origin = seen_.front()->stretch.epoch;
  const Stretch& stretch = candidate.stretch;
  return stretch.start_s + (origin && stretch.epoch ? stretch.epoch->seconds_since(*origin) : 0.0);
}

double DopplerTrack::freq_hz_at(const Candidate& candidate, double time_s) const {
  return candidate.best_phase().freq_hz_at(time_s - start_s(candidate), duration_s(candidate));
}

/// Whether the source was mostly seen at another frequency, while `other` times `scale` was there.
bool DopplerTrack::contradicts(const Candidate& other, double scale) const {
  int against = 0;
  for (const Candidate* one : seen_) {
    const double first_s = std::max(start_s(*one), start_s(other));
    const double last_s =
        std::min(start_s(*one) + duration_s(*one), start_s(other) + duration_s(other));
    const double shorter_s = std::min(duration_s(*one), duration_s(other));
    // A long fit that holds for only part of its time must not overrule a short one that holds.
    if (last_s - first_s < 0.25 * shorter_s ||
        (!is_steady(*one) && duration_s(*one) > 1.5 * shorter_s)) {
      continue;
    }
    const double tolerance_hz =
        kTolerance_bins / shorter_s + std::max(stray_hz(*one), scale * stray_hz(other));
    for (const double fraction : {0.25, 0.5, 0.75}) {
      const double time_s = std::lerp(first_s, last_s, fraction);
      const double apart_hz = scale * freq_hz_at(other, time_s) - freq_hz_at(*one, time_s);
      against += std::abs(apart_hz) > tolerance_hz ? 1 : -1;
    }
  }
  return against > 0;
}

/// Whether `other` times `scale` has the source's frequency at some time.
bool DopplerTrack::crosses(const Candidate& other, double scale) const {
  constexpr int kTimes = 16;
  bool is_ever_above = false;
  bool is_ever_below = false;
  for (int i = 0; i <= kTimes; ++i) {
    const double time_s = start_s(other) + duration_s(other) * i / kTimes;
    const double apart_bins =
        (scale * freq_hz_at(other, time_s) - freq_hz_at(*seen_.front(), time_s)) *
        duration_s(other);
    is_ever_above = is_ever_above || apart_bins > -kTolerance_bins;
    is_ever_below = is_ever_below || apart_bins < kTolerance_bins;
  }
  return is_ever_above && is_ever_below;
}

bool DopplerTrack::passes_through(const Candidate& other, double line_hz) const {
  const Candidate& source = *seen_.front();
  const double harmonic = std::round(line_hz / source.best_phase().mean.freq_hz);
  if (harmonic < 1.0) {
    return false;
  }
  // A steep drift may reach the source only at its start or its end.
  const double scale = line_hz / harmonic / other.best_phase().mean.freq_hz;
  const double half_sweep_hz =
      0.5 * scale * std::abs(other.best_phase().mean.fdot_hz_s) * duration_s(other);
  if (!is_within_doppler(
          std::clamp(source.best_phase().mean.freq_hz, line_hz / harmonic - half_sweep_hz,
                     line_hz / harmonic + half_sweep_hz),
          source)) {
    return false;
  }
  const double slack_s = 0.2 * std::min(duration_s(source), duration_s(other));
  const double lead_s = start_s(other) - start_s(source);
  const double lag_s = duration_s(source) - lead_s - duration_s(other);
  if (seen_.size() == 1 && !source.phase.orbit && !other.phase.orbit &&
      std::max(std::abs(lead_s), std::abs(lag_s)) < slack_s) {
    return false;
  }
  if (is_steady(other) && !may_be_chance_drift(other)) {
    return !contradicts(other, scale);
  }
  const bool is_known_then = is_steady(source) && std::min(lead_s, lag_s) > -slack_s;
  return !is_known_then || crosses(other, scale);
}

void DopplerTrack::add(const Candidate& member) {
  const Candidate& source = *seen_.front();
  const bool is_elsewhere =
      std::abs(start_s(member) - start_s(source)) > 0.2 * duration_s(member) ||
      duration_s(member) < 0.7 * duration_s(source);
  if (seen_.size() < kMaxSeen && is_elsewhere && is_steady(member) &&
      is_within_doppler(member.best_phase().mean.freq_hz, source)) {
    seen_.push_back(&member);
  }
}

std::vector<Sighting> sightings_of(const Candidate& source,
                                   std::span<const Candidate* const> members) {
  constexpr double kClearSigma = 6.5;
  // By its middle, in halves of its length, and by its length. Both differ a little between DMs.
  std::map<std::pair<Index, Index>, const Candidate*> best;
  for (const Candidate* member : members) {
    if (member->scores.single_trial_sigma > kClearSigma && is_steady(*member) &&
        is_within_doppler(member->phase.mean.freq_hz, source)) {
      const Candidate*& kept =
          best[{std::llround(2.0 * member->stretch.start_s / duration_s(*member)),
                std::llround(4.0 * std::log2(duration_s(source) / duration_s(*member)))}];
      if (kept == nullptr || member->scores.single_trial_sigma > kept->scores.single_trial_sigma) {
        kept = member;
      }
    }
  }
  std::vector<Sighting> sightings;
  sightings.reserve(best.size());
  for (const auto& [place, one] : best) {
    sightings.push_back({one->stretch.start_s, one->stretch.end_s, one->phase.period_s(),
                         one->phase.acceleration_m_s2(), one->scores.single_trial_sigma});
  }
  std::ranges::stable_sort(sightings, {},
                           [](const Sighting& one) { return one.start_s + one.end_s; });
  return sightings.size() > 1 ? sightings : std::vector<Sighting>();
}

}  // namespace stretto
