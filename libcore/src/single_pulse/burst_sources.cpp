#include "stretto/single_pulse/burst_sources.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include "base/order_statistics.hpp"
#include "stretto/base/phasor.hpp"

namespace stretto {
namespace {

constexpr double kMaxChance = 0.01;
/// A period is sought among this many of a source's brightest bursts.
constexpr std::size_t kMaxTimed = 24;
constexpr double kMaxTurns = 2e5;

/// The chance that, of `count` random phases, `close` lie within `turns` of phase 0.
double chance_of_alignment(Index count, Index close, double turns) {
  double chance = 1.0;
  for (Index i = 1; i <= close; ++i) {
    chance *= 2.0 * turns * static_cast<double>(count - close + i) / static_cast<double>(i);
  }
  return chance;
}

/// Tries the periods that put a whole number of turns between two of the times.
BurstPeriod best_period_between(std::span<const double> times_s, std::size_t first,
                                std::size_t last, double width_s) {
  const double span_s = times_s[last] - times_s[first];
  const auto most_turns = static_cast<int>(std::min(kMaxTurns, span_s / (4.0 * width_s)));
  const Index count = std::ssize(times_s) - 2;
  const Index fewest = (count + 1) / 2;
  BurstPeriod best;
  std::vector<double> misses;
  for (int turns = 1; turns <= most_turns; ++turns) {
    const double period_s = span_s / turns;
    misses.clear();
    for (std::size_t i = 0; i < times_s.size(); ++i) {
      if (const double phase = (times_s[i] - times_s[first]) / period_s; i != first && i != last) {
        misses.push_back(std::max(std::abs(phase - std::rint(phase)), 0.25 * width_s / period_s));
      }
    }
    std::ranges::sort(misses);
    // The trials share the chance out, with more for the longer periods. Some bursts may not fit.
    const double trials =
        turns * (1.0 + std::log(most_turns)) * static_cast<double>(count - fewest + 1);
    for (Index close = fewest; close <= count; ++close) {
      if (const double chance = trials * chance_of_alignment(count, close, misses[close - 1]);
          chance < best.chance) {
        best = {period_s, chance};
      }
    }
  }
  return best;
}

struct Group {
  const Candidate* founder;
  std::vector<Candidate*> bursts;
};

double dm_error_of(const Candidate& burst) {
  const std::optional<BurstEvidence>& evidence = burst.pulse().evidence;
  return evidence ? evidence->dm_error : 0.0;
}

bool have_one_dm(const Candidate& burst, double dm, double dm_error) {
  // A burst's own structure, such as a drift down the band, moves its best DM by more than noise.
  constexpr double kShareOfDm = 0.02;
  // Among many faint bursts, noise moves a few as far as smears them by their own width.
  constexpr double kFaintSnr = 10.0;
  const double smear = burst.pulse().peak.width_s / burst.sweep_s_per_dm *
                       std::min(1.0, kFaintSnr / burst.scores.snr);
  return std::abs(burst.dm - dm) <=
         smear + kShareOfDm * dm + 3.0 * std::hypot(dm_error_of(burst), dm_error);
}

/// Gives each dispersed burst the number of its group, from 1.
std::vector<Group> group_by_dm(std::span<Candidate> pulses) {
  std::vector<Candidate*> dispersed;
  for (Candidate& pulse : pulses) {
    if (is_dispersed_burst(pulse)) {
      dispersed.push_back(&pulse);
    }
  }
  // The best DMs found the sources, so that a vague one cannot join two of them.
  std::ranges::stable_sort(dispersed, {}, [](const Candidate* one) { return dm_error_of(*one); });
  std::vector<Group> groups;
  for (Candidate* burst : dispersed) {
    const auto nearest = std::ranges::min_element(
        groups, {}, [&](const Group& group) { return std::abs(group.founder->dm - burst->dm); });
    if (nearest != groups.end() &&
        have_one_dm(*burst, nearest->founder->dm, dm_error_of(*nearest->founder))) {
      nearest->bursts.push_back(burst);
    } else {
      groups.push_back({burst, {burst}});
    }
  }
  for (Group& group : groups) {
    std::ranges::sort(group.bursts);  // Their addresses are by falling S/N.
  }
  std::ranges::sort(groups, {}, [](const Group& group) { return group.bursts.front(); });
  for (std::size_t i = 0; i < groups.size(); ++i) {
    for (Candidate* burst : groups[i].bursts) {
      std::get<PulseCluster>(burst->detail).source = static_cast<int>(i + 1);
    }
  }
  return groups;
}

/// The power of the bursts' phases at a pulsar's first two harmonics. It averages 1 by chance.
double phase_power(std::span<const Candidate* const> bursts, const Candidate& pulsar) {
  const Spin spin = pulsar.best_phase().at_start(pulsar.stretch.duration_s());
  double highest = 0.0;
  for (const double harmonic : {1.0, 2.0}) {
    std::complex<double> sum;
    for (const Candidate* burst : bursts) {
      const double since_s = burst->pulse().peak.time_s - pulsar.stretch.start_s;
      const std::optional<Orbit>& orbit = pulsar.best_phase().orbit;
      const double turns = spin.turns(orbit ? orbit->pulsar_time_s(since_s) : since_s);
      sum += phasor(harmonic * turns);
    }
    highest = std::max(highest, std::norm(sum) / static_cast<double>(bursts.size()));
  }
  return highest;
}

std::optional<Index> find_pulsar(const Group& group,
                                 std::span<const std::reference_wrapper<const Candidate>> pulsars) {
  const std::span<const Candidate* const> bursts = group.bursts;
  // The bursts must keep in phase, as far as so many can show that.
  double highest = std::min(0.6 * static_cast<double>(bursts.size()), 6.0);
  std::optional<Index> found;
  for (Index i = 0; i < std::ssize(pulsars); ++i) {
    const Candidate& pulsar = pulsars[i];
    const double dm_error = pulsar.evidence ? pulsar.evidence->dm_error : 0.0;
    if (have_one_dm(*group.founder, pulsar.best_dm(), std::isfinite(dm_error) ? dm_error : 0.0) &&
        bursts.front()->pulse().peak.width_s < pulsar.best_phase().period_s()) {
      // An earlier pulsar wins a near tie, as a single burst always gives.
      if (const double power = phase_power(bursts, pulsar); power > highest) {
        found = i;
        highest = 1.1 * power;
      }
    }
  }
  return found;
}

std::optional<BurstPeriod> period_of(std::span<const Candidate* const> bursts) {
  std::vector<double> times_s;
  std::vector<double> widths_s;
  for (const Candidate* burst : bursts.first(std::min(bursts.size(), kMaxTimed))) {
    times_s.push_back(burst->pulse().peak.time_s);
    widths_s.push_back(burst->pulse().peak.width_s);
  }
  std::ranges::sort(times_s);
  // The parts of one burst would fit any long period.
  constexpr double kWidthsApart = 20.0;
  const double width_s = median(widths_s);
  const auto parts = std::ranges::unique(times_s, [=](double earlier, double later) {
    return later - earlier < kWidthsApart * width_s;
  });
  times_s.erase(parts.begin(), parts.end());
  const std::optional<BurstPeriod> period = find_shared_period(times_s, width_s);
  return period && period->chance < kMaxChance ? period : std::nullopt;
}

}  // namespace

std::optional<BurstPeriod> find_shared_period(std::span<const double> times_s, double width_s) {
  const std::size_t count = times_s.size();
  if (count < 3) {
    return std::nullopt;
  }
  // The first or the last may be one that does not fit.
  BurstPeriod best = best_period_between(times_s, 0, count - 1, width_s);
  if (count >= 6) {
    best = std::ranges::min(best, best_period_between(times_s, 1, count - 2, width_s), {},
                            &BurstPeriod::chance);
    best.chance = std::min(1.0, 2.0 * best.chance);
  }
  return best;
}

bool is_burst(const Candidate& pulse) {
  return pulse.verdict == Verdict::kept && pulse.pulse().evidence &&
         pulse.scores.expected_noise.value_or(0.0) <= kMaxBurstNoise;
}

bool is_dispersed_burst(const Candidate& pulse) {
  const std::optional<BurstEvidence>& evidence = pulse.pulse().evidence;
  return is_burst(pulse) && evidence && evidence->nature == Nature::dispersed;
}

void number_burst_sources(std::span<Candidate> pulses) {
  group_by_dm(pulses);
}

std::vector<BurstSource> group_bursts(
    std::span<Candidate> pulses, std::span<const std::reference_wrapper<const Candidate>> pulsars) {
  std::vector<BurstSource> sources;
  for (const Group& group : group_by_dm(pulses)) {
    const std::optional<Index> pulsar = find_pulsar(group, pulsars);
    sources.push_back({group.founder->dm, std::ssize(group.bursts),
                       pulsar ? std::nullopt : period_of(group.bursts), pulsar});
  }
  return sources;
}

}  // namespace stretto
