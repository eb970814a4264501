// Each reading folds a source at its present period, and at several multiples of it. The first fold
// shows whether the true period is shorter, and the others whether it is longer.
#include "stretto/fold/examine_sources.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <future>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include "fold/fold_fit.hpp"
#include "fold/orbit_fit.hpp"
#include "fold/strays/stray_lines.hpp"
#include "fold/true_period.hpp"
#include "stretto/base/parallel.hpp"
#include "stretto/base/significance.hpp"

namespace stretto {
namespace {

constexpr int kMaxReadings = 6;
constexpr int kSubints = 32;
constexpr int kFirstBins = 256;
constexpr int kMaxBins = 1024;
/// A pulse's width at half its height then spans four bins.
constexpr double kBinsPerDuty = 4.0;
/// A search sums up to 32 harmonics, but rarely prefers one with a higher prime factor than these.
constexpr std::array kLongerPeriods = {2, 3, 5, 7, 11, 13};
/// With more sources than this, most are interference, so longer periods wait for the next reading.
constexpr std::size_t kMaxEagerSources = 8;
constexpr Index kMaxSubtracted = 5;
/// In fewer turns, a pulsar's changes from pulse to pulse can repeat by chance.
constexpr double kMinTurns = 12.0;
constexpr double kHopefulSigma = 3.5;

/// A power of two from 16, which gives a sample no more than about two bins.
int bins_for(double wanted, double freq_hz, double sample_time_s) {
  const double bins =
      std::clamp(std::min(wanted, 1.8 / (freq_hz * sample_time_s)), 16.0, 1.0 * kMaxBins);
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(bins)));
}

/// Noise reaches about 4 sigma somewhere among a fold's trials. A real signal gives nearly the
/// sigma that it had in the search.
bool is_too_faint(double fold_sigma, const Candidate& candidate) {
  constexpr double kShare = 0.6;
  constexpr double kSearchThreshold = 8.0;
  const FourierCandidate& found = candidate.fourier();
  const double sigma =
      found.is_coherent() ? found.snr : sigma_of_power(found.power, found.harmonics, 1.0);
  return fold_sigma < kShare * std::min(sigma, kSearchThreshold);
}

/// What a source showed before its period was multiplied.
struct ShorterFold {
  /// Whether a fold at the longer period holds the same signal.
  bool is_within(const FoldFit& longer) const {
    const std::vector<double>& now = longer.evidence.harmonic_powers;
    const std::size_t count =
        std::min({now.size() / periods, evidence.harmonic_powers.size(),
                  static_cast<std::size_t>(std::ceil(kHarmonicsPerDuty / evidence.duty_cycle))});
    double before = 0.0;
    double after = 0.0;
    for (std::size_t k = 1; k <= count; ++k) {
      before += evidence.harmonic_powers[k - 1] - 1.0;
      after += now[k * periods - 1] - 1.0;
    }
    return after >= 0.5 * before && longer.evidence.nature != Nature::brief;
  }

  int periods;
  SourceEvidence evidence;
};

/// Adds a source whose lines are known throughout the stretch that is `folded`.
void add_stray(const SourceEvidence& evidence, const Stretch& own, const Stretch& folded,
               std::vector<StraySource>& strays) {
  const double slack_s = 0.25 * folded.duration_s();  // Series of other DMs have other padding.
  if (evidence.nature == Nature::absent || evidence.nature == Nature::brief ||
      evidence.phase.orbit || own.start_s > folded.start_s + slack_s ||
      own.end_s < folded.end_s - slack_s) {
    return;
  }
  strays.push_back({evidence.phase.at_start(own.duration_s()).at(folded.start_s - own.start_s),
                    evidence.harmonic_powers});
}

/// The state of one source, from reading to reading.
class Source {
 public:
  Source(const Candidate& candidate, const FoldGeometry& geometry, bool is_eager)
      : candidate_(candidate),
        sample_time_s_(geometry.sample_time_s),
        duration_s_(geometry.duration_s()),
        target_(FoldTarget::of(candidate)),
        tries_longer_(is_eager) {
    const FourierCandidate& found = candidate.fourier();
    const double wanted = found.is_coherent() ? kBinsPerDuty / found.duty_cycle : 0.0;
    target_.bins =
        bins_for(std::max<double>(wanted, kFirstBins), target_.spin.freq_hz, sample_time_s_);
  }

  /// The folds of the next reading, by how many periods they hold.
  std::map<int, FoldTarget> targets() const {
    std::map<int, FoldTarget> targets = {{1, target_}};
    for (const int periods : kLongerPeriods) {
      if (tries_longer_ && target_.spin.turns(duration_s_) >= kMinTurns * periods) {
        FoldTarget& longer = targets[periods] = target_;
        longer.spin = target_.spin.scaled(1.0 / periods);
        longer.bins = periods * bins_of_part(periods);
      }
    }
    return targets;
  }

  /// Takes the folds of targets(). Returns whether another reading is needed.
  bool update(const FoldGeometry& geometry, std::map<int, FoldCube>& folds,
              std::span<const StraySource> stronger, double lowest_dm, int threads) {
    const LongerFolds longer = defer_longer(geometry, folds, stronger);
    FoldFit fit;
    // Most sources never need the longer folds, so only spare threads transform them in advance.
    parallel_for(threads > 1 ? std::ssize(folds) : 1, threads, [&](Index i) {
      if (i == 0) {
        fit = fit_own(geometry, folds.at(1), stronger, lowest_dm);
      } else {
        longer[i - 1].harmonics.wait();
      }
    });
    const bool is_smeared = is_smeared_by(fit, geometry);
    if (const auto before = std::exchange(shorter_, {}); before && !before->is_within(fit)) {
      return false;  // The longer period belongs to another signal, so the evidence stands.
    }
    take(fit);
    const bool is_absent = evidence_.nature == Nature::absent;
    // A signal that is too faint at this period may be a harmonic, and stronger at its own.
    if (!fit.evidence.may_be_pulsar() || fit.sigma < kHopefulSigma) {
      return false;
    }
    const bool has_better_orbit = target_.orbit && !is_absent && take_orbit(fit);
    if (const int periods = has_lengthened_ || is_absent
                                ? 1
                                : periods_in(fit.subints, target_.spin.turns(duration_s_));
        periods > 1) {
      change_period(1.0 / periods, fit);
      return true;
    }
    if (const int periods = true_periods(longer, fit); periods > 1) {
      has_lengthened_ = true;
      shorter_ = {periods, evidence_};
      change_period(periods, fit);
      return true;
    }
    if (is_absent) {
      return false;
    }
    const int bins =
        bins_for(kBinsPerDuty / evidence_.duty_cycle, target_.spin.freq_hz, sample_time_s_);
    const bool needs_bins = bins > *target_.bins;
    target_.bins = std::max(bins, *target_.bins);
    return !std::exchange(tries_longer_, true) || needs_bins || is_smeared || has_better_orbit;
  }

  const Candidate& candidate() const { return candidate_; }
  const SourceEvidence& evidence() const { return evidence_; }

 private:
  /// A fold of several periods. It is transformed when it is first asked for.
  struct LongerFold {
    int periods;
    std::shared_future<FoldHarmonics> harmonics;
  };
  using LongerFolds = std::vector<LongerFold>;

  /// Every period of a longer fold gets the same bins. Otherwise a bright pulse would be cut
  /// differently in each, and they would seem to differ.
  int bins_of_part(int periods) const {
    const auto most = static_cast<int>(std::bit_floor<unsigned>(kMaxBins / periods));
    // An interpulse may differ only slightly from the main pulse, so it takes all the S/N to tell.
    const int wanted = periods == 2 ? *target_.bins : *target_.bins / 4;
    return bins_for(std::clamp(wanted, 32, most), target_.spin.freq_hz, sample_time_s_);
  }

  LongerFolds defer_longer(const FoldGeometry& geometry, std::map<int, FoldCube>& folds,
                           std::span<const StraySource> stronger) const {
    const auto transform = [&geometry, stronger](const Spin& spin, FoldCube* fold) {
      subtract_sources(geometry, stronger, spin, *fold);
      return FoldHarmonics(geometry, *fold);
    };
    LongerFolds longer;
    for (auto& [periods, fold] : folds) {
      if (periods > 1) {
        longer.push_back({periods, std::async(std::launch::deferred, transform,
                                              target_.spin.scaled(1.0 / periods), &fold)});
      }
    }
    return longer;
  }

  FoldFit fit_own(const FoldGeometry& geometry, FoldCube& fold,
                  std::span<const StraySource> stronger, double lowest_dm) const {
    subtract_sources(geometry, stronger, target_.spin, fold);
    const double folded_z = PhaseModel::from_start(target_.spin, duration_s_).mean.fdot_hz_s *
                            duration_s_ * duration_s_;
    return fit_fold(geometry, fold, {folded_z, is_first_ && !candidate_.fourier().is_coherent()},
                    lowest_dm);
  }

  /// Whether the pulse drifted noticeably within a subint or a subband.
  bool is_smeared_by(const FoldFit& fit, const FoldGeometry& geometry) const {
    constexpr double kTolerated_turns = 0.1;
    const double in_time =
        (std::abs(fit.offset.r) + 0.5 * std::abs(fit.offset.z)) / geometry.subints;
    const double in_band = std::abs(std::max(fit.alignment.estimate.dm, 0.0) - target_.dm) *
                           target_.spin.freq_hz * geometry.delay_per_dm_s.front() /
                           geometry.subbands;
    return std::max(in_time, in_band) * fit.mean_harmonic > kTolerated_turns ||
           fit.dm_error_of_folding > 0.5 * fit.evidence.dm_error;
  }

  PhaseModel phase() const {
    return PhaseModel::from_start(target_.spin, candidate_.stretch.duration_s(), target_.orbit);
  }

  /// Returns whether the new orbit is worth another fold.
  bool take_orbit(const FoldFit& fit) {
    const OrbitFit refined = refine_orbit(fit.subints, duration_s_, target_.spin, *target_.orbit);
    target_.spin = refined.spin;
    target_.orbit = refined.orbit;
    evidence_.phase = phase();
    return refined.is_much_better;
  }

  void take(const FoldFit& fit) {
    target_.spin.freq_hz += (fit.offset.r - 0.5 * fit.offset.z) / duration_s_;
    target_.spin.fdot_hz_s += fit.offset.z / (duration_s_ * duration_s_);
    target_.dm = std::max(fit.alignment.estimate.dm, 0.0);
    evidence_ = fit.evidence;
    evidence_.freq_error_hz = fit.r_error / duration_s_;
    evidence_.phase = phase();
    // Only a first fold is at the search's DM. A peak at another DM confirms nothing.
    const double sigma =
        std::exchange(is_first_, false) ? std::min(fit.sigma_as_folded, fit.sigma) : fit.sigma;
    if (is_too_faint(sigma, candidate_) || !(target_.spin.lowest_freq_hz(duration_s_) > 0.0)) {
      evidence_.nature = Nature::absent;
      evidence_.phase = candidate_.phase;
      evidence_.dm = candidate_.dm;
    }
  }

  /// How many of the present periods make up the true one, as far as these folds show.
  int true_periods(const LongerFolds& folds, const FoldFit& fit) const {
    for (const auto& [periods, harmonics] : folds) {
      const FoldHarmonics& longer = harmonics.get();
      if (longer.subbands() != std::ssize(fit.alignment.weights)) {
        continue;
      }
      const SpinOffset offset = fit.offset.scaled(1.0 / periods);
      const double turns = longer.fundamental_hz() * duration_s_ + offset.r;
      const SubintHarmonics subints = without_aliases(
          longer.by_subint(fit.alignment.estimate.dm, fit.alignment.weights).turned(offset),
          duration_s_ / sample_time_s_ / turns, turns, periods, fit.evidence.harmonic_powers);
      if (parts_differ(subints, periods)) {
        return periods;
      }
    }
    return 1;
  }

  /// The evidence keeps the period that it was measured at, until the next reading.
  void change_period(double factor, const FoldFit& fit) {
    target_.spin = target_.spin.scaled(1.0 / factor);
    const double wanted = factor * kBinsPerDuty / fit.evidence.duty_cycle;
    target_.bins =
        bins_for(std::max<double>(wanted, kFirstBins), target_.spin.freq_hz, sample_time_s_);
    tries_longer_ = true;
  }

  const Candidate& candidate_;
  double sample_time_s_;
  double duration_s_;
  FoldTarget target_;
  bool tries_longer_;
  bool is_first_ = true;
  bool has_lengthened_ = false;
  std::optional<ShorterFold> shorter_;  // Set if the last reading lengthened the period.
  SourceEvidence evidence_;
};

/// What all the readings of one stretch share.
struct Reading {
  const Resources& resources;
  const FoldData& data;
  FoldSettings settings;
  FoldGeometry geometry;
  double lowest_dm;
};

/// Folds the sources once, and returns those that need another reading.
std::vector<Index> read_once(const Reading& reading, std::span<const Index> waiting,
                             std::span<Source> sources, std::vector<StraySource> strays,
                             std::span<Examination> results) {
  std::vector<FoldTarget> targets;
  std::vector<std::pair<Index, int>> owners;  // [target]: its place in `waiting`, and its periods.
  for (Index i = 0; i < std::ssize(waiting); ++i) {
    for (const auto& [periods, target] : sources[waiting[i]].targets()) {
      targets.push_back(target);
      owners.emplace_back(i, periods);
    }
  }
  const Resources& resources = reading.resources;
  std::vector<FoldOutcome> outcomes =
      fold_cubes(resources, reading.data, targets, reading.settings);
  std::vector<std::map<int, FoldCube>> folds(waiting.size());
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const auto [owner, periods] = owners[i];
    if (auto* fold = std::get_if<FoldCube>(&outcomes[i])) {
      folds[owner][periods] = std::move(*fold);
    } else if (periods == 1 && !std::holds_alternative<SourceEvidence>(results[waiting[owner]])) {
      results[waiting[owner]] = std::get<std::exception_ptr>(outcomes[i]);
    }
  }
  std::vector<Index> unsettled(waiting.size(), -1);
  const auto update = [&](Index i, int threads) {
    Source& source = sources[waiting[i]];
    if (folds[i].contains(1)) {
      const bool goes_on = resources.monitor.time("optimise", [&] {
        return source.update(reading.geometry, folds[i], strays, reading.lowest_dm, threads);
      });
      unsettled[i] = goes_on ? waiting[i] : -1;
      results[waiting[i]] = source.evidence();
    }
  };
  // The strongest take turns, so that each can be subtracted from the folds of all the later ones.
  Index done = 0;
  for (Index i = 0; i < std::min(std::ssize(sources), kMaxSubtracted); ++i) {
    if (done < std::ssize(waiting) && waiting[done] == i) {
      update(done++, resources.threads);
    }
    const Stretch& stretch = sources[i].candidate().stretch;
    add_stray(sources[i].evidence(), stretch, stretch, strays);
  }
  parallel_for(std::ssize(waiting) - done, resources.threads,
               [&](Index i) { update(done + i, 1); });
  std::erase(unsettled, -1);
  return unsettled;
}

std::vector<Examination> examine_stretch(const Reading& reading,
                                         std::span<const Candidate* const> candidates,
                                         std::span<const Candidate* const> settled) {
  std::vector<StraySource> strays;
  for (const Candidate* source : settled) {
    add_stray(*source->evidence, source->stretch, candidates.front()->stretch, strays);
  }
  std::vector<Source> sources;
  sources.reserve(candidates.size());
  for (const Candidate* candidate : candidates) {
    sources.emplace_back(*candidate, reading.geometry, candidates.size() <= kMaxEagerSources);
  }
  std::vector<Examination> results(candidates.size(), std::exception_ptr());
  std::vector<Index> waiting(candidates.size());
  std::iota(waiting.begin(), waiting.end(), 0);
  for (int count = 0; count < kMaxReadings && !waiting.empty(); ++count) {
    reading.resources.monitor.expect_pipelines(1);
    waiting = read_once(reading, waiting, sources, strays, results);
  }
  return results;
}

}  // namespace

std::vector<FoldGroup> group_by_stretch(std::span<const Candidate* const> candidates,
                                        const RawShape& shape) {
  constexpr double kNearlyAll = 0.99;
  const double data_s = shape.duration_s();
  std::vector<FoldGroup> groups;
  for (Index i = 0; i < std::ssize(candidates); ++i) {
    const Stretch& stretch = candidates[i]->stretch;
    const double start = stretch.start_s / data_s;
    const double end = start == 0.0 && stretch.end_s > kNearlyAll * data_s
                           ? 1.0
                           : std::min(1.0, stretch.end_s / data_s);
    auto group = std::ranges::find_if(groups, [&](const FoldGroup& one) {
      return one.settings.start == start && one.settings.end == end;
    });
    if (group == groups.end()) {
      group = groups.insert(group, {{.start = start, .end = end}, {}});
    }
    group->members.push_back(i);
  }
  return groups;
}

std::vector<Examination> examine_sources(const Resources& resources, const FoldData& data,
                                         std::span<const Candidate* const> candidates,
                                         std::span<const Candidate* const> settled,
                                         double lowest_dm) {
  const RawShape& shape = data.source.raw.shape();
  std::vector<Examination> results(candidates.size(), std::exception_ptr());
  for (auto& [settings, members] : group_by_stretch(candidates, shape)) {
    settings.max_subints = kSubints;
    const Reading reading{resources, data, settings,
                          choose_geometry(shape, settings, data.track ? data.track->velocity : 0.0),
                          lowest_dm};
    std::vector<const Candidate*> own(members.size());
    std::ranges::transform(members, own.begin(), [&](Index i) { return candidates[i]; });
    std::vector<Examination> found = examine_stretch(reading, own, settled);
    for (std::size_t i = 0; i < members.size(); ++i) {
      results[members[i]] = std::move(found[i]);
    }
  }
  return results;
}

FoldTarget target_of_source(const Candidate& candidate, double sample_time_s) {
  const SourceEvidence& evidence = *candidate.evidence;
  FoldTarget target{evidence.phase.at_start(candidate.stretch.duration_s()), evidence.dm,
                    candidate.stretch, candidate.dm};
  target.orbit = evidence.phase.orbit;
  const int needed =
      bins_for(kBinsPerDuty / evidence.duty_cycle, target.spin.freq_hz, 2.0 * sample_time_s);
  // Sub-bands are aligned by whole bins, so a period of very few samples also gets more bins.
  if (needed > FoldSettings::kDefaultBins || needed * sample_time_s * target.spin.freq_hz > 1.0) {
    target.bins = needed;
  }
  return target;
}

}  // namespace stretto
