// Clustering has two steps. First, events that touch form hills of S/N, which are joined unless a
// deep valley separates them (persistence-based clustering). Then each hill absorbs the weaker
// hills that its own pulse, smeared to their DM, would explain.
#include "stretto/single_pulse/pulse_clusters.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "stretto/single_pulse/burst_sources.hpp"

namespace stretto {
namespace {

/// A weak pulse may fall below the threshold in a trial or two.
constexpr Index kTrialReach = 3;
/// A difference in DM lets neighbouring events lie up to this many widths further apart.
constexpr double kMaxDriftWidths = 4.0;
/// The most that noise and the sampling of a pulse can add to an S/N.
constexpr double kNoiseSnr = 3.0;
constexpr double kValleyRatio = 1.25;
/// A pulse that fills only part of the band is smeared less, by up to this factor.
constexpr double kNarrowBand = 3.0;
/// A smeared pulse with a lower S/N than this is not taken as the cause of an event.
constexpr double kMinEchoSnr = 1.5;
/// An error in a baseline shows only in wide boxcars, and only far below the pulse that causes it.
constexpr int kNarrowestGhost = 20;
constexpr double kGhostRatio = 4.0;
constexpr double kMostWidthRatio = 3.0;
constexpr double kUndispersedRatio = 0.9;
/// If the lowest trial DM is under this fraction of the highest, that trial counts as DM 0.
constexpr double kNearZeroFraction = 0.02;

/// A union-find structure over the events, which are ranked by falling S/N in a total order.
class Groups {
 public:
  explicit Groups(std::span<const PulseEvent> events)
      : indices_(events.size()), parents_(events.size()) {
    std::iota(indices_.begin(), indices_.end(), 0);
    std::iota(parents_.begin(), parents_.end(), 0);
    std::ranges::sort(indices_, {}, [&](Index index) {
      const PulseEvent& event = events[index];
      return std::tuple(-event.snr, event.dm, event.time_s, event.width_s, event.sample);
    });
    ranked_.reserve(events.size());
    for (const Index index : indices_) {
      ranked_.push_back(events[index]);
    }
  }

  Index size() const { return std::ssize(ranked_); }
  const PulseEvent& operator[](Index rank) const { return ranked_[rank]; }
  Index index_of(Index rank) const { return indices_[rank]; }

  bool is_peak(Index rank) const { return parents_[rank] == rank; }
  /// The strongest event of an event's group.
  Index peak_of(Index rank) {
    while (!is_peak(rank)) {
      rank = parents_[rank] = parents_[parents_[rank]];
    }
    return rank;
  }
  void join(Index weaker_peak, Index stronger) { parents_[weaker_peak] = stronger; }

 private:
  std::vector<Index> indices_;
  std::vector<PulseEvent> ranked_;
  std::vector<Index> parents_;
};

struct TimedRank {
  double time_s = 0.0;
  Index rank = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 in what the compiler generates.
  friend auto operator<=>(const TimedRank&, const TimedRank&) = default;
};

std::vector<double> all_trials(std::span<const PulseEvent> events, std::span<const double> dms) {
  std::vector<double> trials(dms.begin(), dms.end());
  for (const PulseEvent& event : events) {
    if (trials.empty() || trials.back() != event.dm) {
      trials.push_back(event.dm);
    }
  }
  std::ranges::sort(trials);
  trials.erase(std::unique(trials.begin(), trials.end()), trials.end());
  return trials;
}

bool touch(const PulseEvent& a, const PulseEvent& b, double sweep_s_per_dm) {
  const double widest_s = std::max(a.width_s, b.width_s);
  const double drift_s =
      std::min(std::abs(a.dm - b.dm) * sweep_s_per_dm, kMaxDriftWidths * widest_s);
  // The reach is 1.5 mean widths, not 1, so that rounding cannot separate boxcars that abut.
  return std::abs(a.time_s - b.time_s) <= 0.75 * (a.width_s + b.width_s) + drift_s;
}

/// How far an event lies outside the times to which its DM would smear a pulse. Series keep the
/// time of the top of the band, so too high a DM smears a pulse towards earlier times, and too low
/// a DM towards later ones.
double distance_s(const PulseEvent& event, const PulseEvent& pulse, double sweep_s_per_dm) {
  const double shift_s = (pulse.dm - event.dm) * sweep_s_per_dm;
  const double after_s = event.time_s - pulse.time_s;
  return std::max(std::min(shift_s, 0.0) - after_s, after_s - std::max(shift_s, 0.0)) -
         (pulse.width_s + event.width_s);
}

/// Finds an event's neighbours: in each nearby trial, the events just before and after it.
class Neighbourhood {
 public:
  Neighbourhood(const Groups& groups, const std::vector<double>& trials)
      : trials_(trials), events_(trials.size()) {
    for (Index rank = 0; rank < groups.size(); ++rank) {
      events_[trial_of(groups[rank])].push_back({groups[rank].time_s, rank});
    }
    for (std::vector<TimedRank>& events : events_) {
      std::ranges::sort(events);
    }
  }

  template <class Visit>
  void visit(const PulseEvent& event, Index rank, const Visit& visit) const {
    const Index own = trial_of(event);
    const Range near =
        intersect({own - kTrialReach, own + kTrialReach + 1}, {0, std::ssize(trials_)});
    for (Index trial = near.begin; trial < near.end; ++trial) {
      const std::vector<TimedRank>& events = events_[trial];
      const auto next = std::ranges::lower_bound(events, TimedRank{event.time_s, rank});
      if (next != events.begin()) {
        visit(next[-1].rank);
      }
      if (const auto after = next + (trial == own ? 1 : 0); after != events.end()) {
        visit(after->rank);
      }
    }
  }

 private:
  Index trial_of(const PulseEvent& event) const {
    return std::ranges::lower_bound(trials_, event.dm) - trials_.begin();
  }

  const std::vector<double>& trials_;
  std::vector<std::vector<TimedRank>> events_;  // [trial], by time.
};

/// By falling S/N, each event joins the highest hill that it touches. Any other hill that it
/// touches is merged too, if that hill's peak is barely above the event. A pulse's smear at one
/// DM may touch a second pulse at another, so across DMs a hill takes only what it can reach.
void form_hills(Groups& groups, const std::vector<double>& trials, double sweep_s_per_dm) {
  const Neighbourhood neighbourhood(groups, trials);
  std::vector<Index> peaks;
  for (Index rank = 0; rank < groups.size(); ++rank) {
    const PulseEvent& event = groups[rank];
    peaks.assign(1, rank);
    neighbourhood.visit(event, rank, [&](Index other) {
      if (other < rank && touch(event, groups[other], sweep_s_per_dm) &&
          !stands_out(event.snr, event.width_s, groups[other].snr, groups[other].width_s)) {
        if (const Index peak = groups.peak_of(other);
            event.dm == groups[other].dm || sweep_s_per_dm == 0.0 ||
            distance_s(event, groups[peak], sweep_s_per_dm) <= 0.0) {
          peaks.push_back(peak);
        }
      }
    });
    const Index highest = std::ranges::min(peaks);
    for (const Index peak : peaks) {
      const PulseEvent& top = groups[peak];
      const auto stands_on = [&](const PulseEvent& wide) {
        return stands_out(top.snr, top.width_s, wide.snr, wide.width_s);
      };
      if (peak == rank || (top.snr < kValleyRatio * event.snr + kNoiseSnr && !stands_on(event) &&
                           !stands_on(groups[highest]))) {
        groups.join(peak, highest);
      }
    }
  }
}

/// The S/N in a boxcar of `width_s` of a pulse that is spread over `spread_s`.
double spread_snr(const PulseEvent& pulse, double width_s, double spread_s) {
  return pulse.snr * std::sqrt(pulse.width_s * width_s) /
         std::max({spread_s, pulse.width_s, width_s});
}

double block_s(const PulseEvent& event, const ClusterSettings& settings) {
  return event.width_s / event.width * settings.block_samples;
}

/// Whether an event is a pulse seen at the wrong DM, or the ghost that such a pulse leaves
/// elsewhere in its block by tilting the baseline.
bool is_echo(const PulseEvent& event, const PulseEvent& pulse, const ClusterSettings& settings) {
  const double outside_s = distance_s(event, pulse, settings.sweep_s_per_dm);
  double spread_s = std::abs(pulse.dm - event.dm) * settings.sweep_s_per_dm / kNarrowBand;
  if (outside_s > 0.0) {
    if (event.width < kNarrowestGhost || kGhostRatio * event.snr > pulse.snr ||
        outside_s > block_s(event, settings)) {
      return false;
    }
    spread_s = std::max(spread_s, block_s(event, settings));
  }
  const double echo_snr = spread_snr(pulse, event.width_s, spread_s);
  return echo_snr >= kMinEchoSnr && event.snr <= 2.0 * echo_snr + kNoiseSnr;
}

/// The peaks whose widths lie within an octave.
struct Octave {
  std::vector<TimedRank> peaks;  // By time.
  double widest_s = 0.0;
  double longest_block_s = 0.0;
  double least_snr = HUGE_VAL;

  /// The peaks for which is_echo() can hold, if no DM smears the pulse by more than `smear_s`.
  std::span<const TimedRank> near(const PulseEvent& pulse, double smear_s) const {
    const double fades_s =
        kNarrowBand * pulse.snr * std::sqrt(pulse.width_s * widest_s) / kMinEchoSnr;
    const double reach_s = std::min(fades_s, smear_s) + pulse.width_s + widest_s +
                           (kGhostRatio * least_snr > pulse.snr ? 0.0 : longest_block_s);
    return {std::ranges::lower_bound(peaks, pulse.time_s - reach_s, {}, &TimedRank::time_s),
            std::ranges::upper_bound(peaks, pulse.time_s + reach_s, {}, &TimedRank::time_s)};
  }
};

std::map<int, Octave> sort_peaks(const Groups& groups, const ClusterSettings& settings) {
  std::map<int, Octave> octaves;
  for (Index rank = 0; rank < groups.size(); ++rank) {
    if (const PulseEvent& peak = groups[rank]; groups.is_peak(rank)) {
      Octave& octave = octaves[std::ilogb(peak.width_s)];
      octave.peaks.push_back({peak.time_s, rank});
      octave.widest_s = std::max(octave.widest_s, peak.width_s);
      octave.longest_block_s = std::max(octave.longest_block_s, block_s(peak, settings));
      octave.least_snr = peak.snr;
    }
  }
  for (auto& [exponent, octave] : octaves) {
    std::ranges::sort(octave.peaks);
  }
  return octaves;
}

void absorb_echoes(Groups& groups, double dm_span, const ClusterSettings& settings) {
  const std::map<int, Octave> octaves = sort_peaks(groups, settings);
  for (Index rank = 0; rank < groups.size(); ++rank) {
    if (!groups.is_peak(rank)) {
      continue;
    }
    for (const auto& [exponent, octave] : octaves) {
      for (const TimedRank& other : octave.near(groups[rank], dm_span * settings.sweep_s_per_dm)) {
        if (other.rank > rank && groups.is_peak(other.rank) &&
            is_echo(groups[other.rank], groups[rank], settings)) {
          groups.join(other.rank, rank);
        }
      }
    }
  }
}

Candidate start_candidate(const PulseEvent& peak) {
  return {.dm = peak.dm,
          .stretch = {peak.time_s, peak.time_s},
          .scores = {.snr = peak.snr},
          .detail = PulseCluster{peak, peak.dm, peak.dm}};
}

void include(const PulseEvent& event, double undispersed_dm, Candidate& candidate) {
  auto& cluster = std::get<PulseCluster>(candidate.detail);
  ++candidate.scores.hits;
  cluster.low_dm = std::min(cluster.low_dm, event.dm);
  cluster.high_dm = std::max(cluster.high_dm, event.dm);
  candidate.stretch.start_s = std::min(candidate.stretch.start_s, event.time_s);
  candidate.stretch.end_s = std::max(candidate.stretch.end_s, event.time_s);
  if (event.dm <= undispersed_dm) {
    cluster.undispersed_snr = std::max(cluster.undispersed_snr, event.snr);
    if (cluster.undispersed_snr >= kUndispersedRatio * cluster.peak.snr) {
      candidate.verdict = Verdict::low_dm;
    }
  }
}

void list_interference_last(PulseClusters& clusters) {
  const std::vector<Candidate> found = std::exchange(clusters.candidates, {});
  std::vector<Index> order(found.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index index) {
    return std::tuple(is_interference(found[index]), !is_dispersed_burst(found[index]),
                      -found[index].scores.snr);
  });
  std::vector<Index> numbers(found.size());
  for (const Index index : order) {
    numbers[index] = std::ssize(clusters.candidates);
    clusters.candidates.push_back(found[index]);
  }
  for (Index& number : clusters.candidate_of) {
    number = numbers[number];
  }
}

/// Whether two fits are of about one width, and overlap in the middle of the band.
bool is_same_pulse(const PulseEvent& a, const PulseEvent& b, double sweep_s_per_dm) {
  const auto [narrower_s, wider_s] = std::minmax(a.width_s, b.width_s);
  const double sweep_s = (a.dm - b.dm) * sweep_s_per_dm;
  return wider_s <= kMostWidthRatio * narrower_s && std::abs(sweep_s) <= 2.0 * wider_s &&
         std::abs(a.time_s - b.time_s + 0.5 * sweep_s) < 0.5 * wider_s;
}

void absorb(const Candidate& weaker, Candidate& stronger) {
  auto& cluster = std::get<PulseCluster>(stronger.detail);
  stronger.scores.hits += weaker.scores.hits;
  stronger.scores.expected_noise =
      std::min(stronger.scores.expected_noise, weaker.scores.expected_noise);
  stronger.stretch = {std::min(stronger.stretch.start_s, weaker.stretch.start_s),
                      std::max(stronger.stretch.end_s, weaker.stretch.end_s)};
  cluster.low_dm = std::min(cluster.low_dm, weaker.pulse().low_dm);
  cluster.high_dm = std::max(cluster.high_dm, weaker.pulse().high_dm);
  cluster.undispersed_snr = std::max(cluster.undispersed_snr, weaker.pulse().undispersed_snr);
}

PulseClusters list_candidates(Groups& groups, double undispersed_dm) {
  PulseClusters clusters{{}, std::vector<Index>(groups.size())};
  for (Index rank = 0; rank < groups.size(); ++rank) {
    const PulseEvent& event = groups[rank];
    Index& number = clusters.candidate_of[groups.index_of(rank)];
    if (groups.is_peak(rank)) {
      number = std::ssize(clusters.candidates);
      clusters.candidates.push_back(start_candidate(event));
    }
    number = clusters.candidate_of[groups.index_of(groups.peak_of(rank))];
    include(event, undispersed_dm, clusters.candidates[number]);
  }
  list_interference_last(clusters);
  return clusters;
}

}  // namespace

PulseClusters cluster_pulses(std::span<const PulseEvent> events, std::span<const double> trial_dms,
                             const ClusterSettings& settings) {
  if (events.empty()) {
    return {};
  }
  const std::vector<double> trials = all_trials(events, trial_dms);
  Groups groups(events);
  form_hills(groups, trials, settings.sweep_s_per_dm);
  absorb_echoes(groups, trials.back() - trials.front(), settings);
  const bool starts_near_zero =
      settings.low_dm >= 0.0 && trials.front() < kNearZeroFraction * trials.back();
  return list_candidates(
      groups, starts_near_zero ? std::max(settings.low_dm, trials.front()) : settings.low_dm);
}

void settle_judged(PulseClusters& clusters, double sweep_s_per_dm) {
  list_interference_last(clusters);
  std::vector<Candidate> found = std::exchange(clusters.candidates, {});
  std::vector<Index> numbers;
  std::multimap<double, Index> judged;  // The candidates so far, by time.
  for (Candidate& candidate : found) {
    const PulseCluster& own = candidate.pulse();
    const double reach_s = 2.0 * kMostWidthRatio * kMostWidthRatio * own.peak.width_s;
    const auto last = judged.upper_bound(own.peak.time_s + reach_s);
    const auto same =
        std::find_if(judged.lower_bound(own.peak.time_s - reach_s), last, [&](const auto& entry) {
          return own.evidence && is_same_pulse(clusters.candidates[entry.second].pulse().peak,
                                               own.peak, sweep_s_per_dm);
        });
    if (same != last) {
      numbers.push_back(same->second);
      absorb(candidate, clusters.candidates[same->second]);
      continue;
    }
    numbers.push_back(std::ssize(clusters.candidates));
    if (own.evidence) {
      judged.emplace(own.peak.time_s, numbers.back());
    }
    clusters.candidates.push_back(std::move(candidate));
  }
  for (Index& number : clusters.candidate_of) {
    number = numbers[number];
  }
}

}  // namespace stretto
