#include "stretto/candidates/sifting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <tuple>
#include <utility>

#include "stretto/base/error.hpp"
#include "stretto/base/significance.hpp"

namespace stretto {
namespace {

constexpr int kHighestRelatedHarmonic = 16;
constexpr std::array<double, 10> kRelatedFractions = {3.0 / 2, 5.0 / 2, 2.0 / 3, 4.0 / 3, 5.0 / 3,
                                                      3.0 / 4, 5.0 / 4, 2.0 / 5, 3.0 / 5, 4.0 / 5};

/// A smaller loss than this is hidden by the scatter of the measured powers from one DM to the
/// next.
constexpr double kNoticeableLoss = 0.1;

/// Neighbouring DMs share most of their noise. A hit is as strong as another if its sigma falls
/// short by less than both of these together.
constexpr double kSigmaScatter = 0.5;
constexpr double kRelativeSigmaScatter = 0.01;

// ---- One candidate at a time

SiftedCandidate measure(const SearchedSeries& search, Index series, Index rank) {
  const Candidate& candidate = search.candidates[rank];
  require(candidate.harmonics > 0 && std::ssize(candidate.fits) == candidate.harmonics,
          "sifting takes refined candidates");
  SiftedCandidate sifted;
  sifted.series = series;
  sifted.rank = rank;
  sifted.dm = search.dm;
  sifted.frequency_hz = candidate.r / search.duration_s;
  for (const HarmonicFit& fit : candidate.fits) {
    sifted.power += fit.power;
    sifted.snr += std::sqrt(std::max(fit.power - 1.0, 0.0));
  }
  sifted.sigma = sigma_of_power(sifted.power, candidate.harmonics, 1.0);
  return sifted;
}

bool within_any(std::span<const Birdie> birdies, double value) {
  return std::ranges::any_of(birdies, [value](const Birdie& birdie) {
    return std::abs(value - birdie.centre) <= birdie.half_width;
  });
}

Verdict judge_harmonics(std::span<const HarmonicFit> fits, const SiftSettings& settings) {
  const auto strongest = std::ranges::max_element(fits, {}, &HarmonicFit::power);
  if (strongest->power < settings.min_harmonic_power) {
    return Verdict::weak_harmonics;
  }
  double runner_up = 0.0;
  for (const HarmonicFit& fit : fits) {
    if (&fit != &*strongest) {
      runner_up = std::max(runner_up, fit.power);
    }
  }
  const Index k = strongest - fits.begin() + 1;
  const bool is_rogue = k >= 4 && strongest->power > (k >= 6 ? 2.0 : 3.0) * runner_up;
  return is_rogue ? Verdict::rogue_harmonic : Verdict::kept;
}

Verdict judge_alone(const Candidate& candidate, const SiftedCandidate& sifted,
                    const SiftSettings& settings) {
  const double period_s = 1.0 / sifted.frequency_hz;
  if (period_s > settings.max_period_s) {
    return Verdict::long_period;
  }
  if (period_s < settings.min_period_s) {
    return Verdict::short_period;
  }
  if (within_any(settings.birdies_hz, sifted.frequency_hz) ||
      within_any(settings.birdies_ms, 1000.0 * period_s)) {
    return Verdict::known_birdie;
  }
  if (sifted.sigma < settings.min_sigma &&
      (candidate.harmonics > 1 || candidate.coherent_power < settings.min_coherent_power)) {
    return Verdict::low_sigma;
  }
  return judge_harmonics(candidate.fits, settings);
}

/// The share of a candidate's power that is lost if its arrival times spread evenly over `smear_s`.
double smearing_loss(const Candidate& candidate, const SiftedCandidate& sifted, double smear_s) {
  double lost = 0.0;
  for (int k = 1; k <= candidate.harmonics; ++k) {
    const double angle = std::numbers::pi * k * sifted.frequency_hz * smear_s;
    const double sinc = angle > 0.0 ? std::sin(angle) / angle : 1.0;
    lost += candidate.fits[k - 1].power * (1.0 - sinc * sinc);
  }
  return lost / sifted.power;
}

std::vector<double> related_ratios() {
  std::vector<double> ratios(kRelatedFractions.begin(), kRelatedFractions.end());
  ratios.push_back(1.0);
  for (int k = 2; k <= kHighestRelatedHarmonic; ++k) {
    ratios.insert(ratios.end(), {1.0 * k, 1.0 / k});
  }
  return ratios;
}

enum class Dispersion { undecided, near_zero, dispersed };

Dispersion judge_measured(const MeasuredDm& measured, const SiftSettings& settings) {
  constexpr double kDeviations = 3.0;
  constexpr double kDeviationsFromZero = 5.0;
  const double margin = kDeviations * measured.error;
  if (measured.dm - margin > settings.low_dm ||
      measured.dm > std::max(settings.low_dm, kDeviationsFromZero * measured.error)) {
    return Dispersion::dispersed;
  }
  return measured.dm + margin < settings.low_dm + settings.low_dm_reach ? Dispersion::near_zero
                                                                        : Dispersion::undecided;
}

/// Interference must not take with it a dispersed signal that chances to be at a simple ratio.
bool may_remove(const SiftedCandidate& stronger, const SiftedCandidate& weaker) {
  return !stronger.near_dm_zero || weaker.near_dm_zero || weaker.dm_unresolved;
}

// ---- Candidates against each other

/// The steps of the method, in order. Each leaves its verdicts in the result.
class Sifter {
 public:
  Sifter(std::span<const SearchedSeries> searches, const SiftSettings& settings,
         std::span<const MeasuredDm> measured)
      : searches_(searches), settings_(settings) {
    if (settings.keep_unresolved_dm) {
      for (const MeasuredDm& measurement : measured) {
        measured_[measurement.place] = judge_measured(measurement, settings);
      }
    }
  }

  SiftResult run() && {
    list_trials();
    judge_each();
    merge_duplicates();
    apply_dm_tests();
    rank_and_remove_harmonics();
    std::stable_partition(result_.kept.begin(), result_.kept.end(),
                          [this](Index i) { return !result_.all[i].near_dm_zero; });
    return std::move(result_);
  }

 private:
  void list_trials();
  void judge_each();
  void merge_duplicates();
  void close_group(Index best, Range group);
  void apply_dm_tests();
  bool is_dm_unresolved(const SiftedCandidate& sifted, const SiftedCandidate& low_hit) const;
  bool is_as_strong_at_low_dm(const SiftedCandidate& sifted) const;
  bool has_only_isolated_hits(const SiftedCandidate& sifted) const;
  void rank_and_remove_harmonics();

  const Candidate& original(const SiftedCandidate& sifted) const {
    return searches_[sifted.series].candidates[sifted.rank];
  }
  double duration_s(Index place) const { return searches_[result_.all[place].series].duration_s; }
  bool is_stronger(Index a, Index b) const;
  bool is_same_frequency(Index lower, Index higher) const;

  std::span<const SearchedSeries> searches_;
  const SiftSettings& settings_;
  std::map<Index, Dispersion> measured_;  // By place.
  SiftResult result_;
};

/// A total order, in which the order of the input counts last.
bool Sifter::is_stronger(Index a, Index b) const {
  const auto key = [this](Index place) {
    const SiftedCandidate& sifted = result_.all[place];
    return std::tuple(-sifted.sigma, sifted.frequency_hz, sifted.dm, original(sifted).z, place);
  };
  return key(a) < key(b);
}

/// Compares in bins of the shorter series, which is exact if the two are equally long.
bool Sifter::is_same_frequency(Index lower, Index higher) const {
  const double shorter_s = std::min(duration_s(lower), duration_s(higher));
  const auto bin = [&](Index place) {
    return original(result_.all[place]).r * (shorter_s / duration_s(place));
  };
  return bin(higher) - bin(lower) < settings_.r_tolerance;
}

void Sifter::list_trials() {
  std::vector<double>& dms = result_.trial_dms;
  for (const SearchedSeries& search : searches_) {
    dms.push_back(search.dm);
  }
  std::ranges::sort(dms);
  dms.erase(std::unique(dms.begin(), dms.end()), dms.end());
}

void Sifter::judge_each() {
  std::size_t count = 0;
  for (const SearchedSeries& search : searches_) {
    count += search.candidates.size();
  }
  result_.all.reserve(count);
  for (Index series = 0; series < std::ssize(searches_); ++series) {
    for (Index rank = 0; rank < std::ssize(searches_[series].candidates); ++rank) {
      SiftedCandidate& sifted = result_.all.emplace_back(measure(searches_[series], series, rank));
      sifted.verdict = judge_alone(original(sifted), sifted, settings_);
    }
  }
}

/// Going up in frequency, a group takes in all that are close to its strongest member so far. So
/// each group is one stretch of the sorted list, and one pass finds them all.
void Sifter::merge_duplicates() {
  std::vector<std::tuple<double, double, Index>> by_frequency;
  for (Index place = 0; place < std::ssize(result_.all); ++place) {
    if (const SiftedCandidate& sifted = result_.all[place]; sifted.verdict == Verdict::kept) {
      by_frequency.emplace_back(sifted.frequency_hz, sifted.dm, place);
    }
  }
  std::ranges::sort(by_frequency);
  std::vector<Index>& order = result_.hits;
  for (const auto& [frequency_hz, dm, place] : by_frequency) {
    order.push_back(place);
  }
  for (Range group; group.end < std::ssize(order);) {
    group = {group.end, group.end + 1};
    Index best = order[group.begin];
    for (Index anchor = -1; anchor != best;) {
      anchor = best;
      for (; group.end < std::ssize(order) && is_same_frequency(anchor, order[group.end]);
           ++group.end) {
        best = is_stronger(order[group.end], best) ? order[group.end] : best;
      }
    }
    close_group(best, group);
  }
}

void Sifter::close_group(Index best, Range group) {
  const std::span<Index> hits = std::span(result_.hits).subspan(group.begin, group.size());
  std::ranges::sort(hits, [this](Index a, Index b) {
    const double dm_a = result_.all[a].dm;
    const double dm_b = result_.all[b].dm;
    return dm_a != dm_b ? dm_a < dm_b : is_stronger(b, a);
  });
  double& best_search_sigma = result_.all[best].best_search_sigma;
  for (const Index hit : hits) {
    best_search_sigma = std::max(best_search_sigma, original(result_.all[hit]).sigma);
    if (hit != best) {
      result_.all[hit].verdict = Verdict::duplicate;
      result_.all[hit].stronger = best;
    }
  }
  result_.all[best].hits = group;
  result_.kept.push_back(best);
}

/// Where dedispersing at a higher DM costs a signal almost nothing, noise decides which trial is
/// best. The signal must then be seen at that higher DM too.
bool Sifter::is_dm_unresolved(const SiftedCandidate& sifted, const SiftedCandidate& low_hit) const {
  const std::vector<double>& dms = result_.trial_dms;
  const double far_dm = std::min(low_hit.dm + settings_.low_dm_reach, dms.back());
  const double smear_s = (far_dm - low_hit.dm) * searches_[low_hit.series].sweep_s_per_dm;
  const double far_trial_dm = *(std::ranges::upper_bound(dms, far_dm) - 1);
  return smearing_loss(original(low_hit), low_hit, smear_s) < kNoticeableLoss &&
         result_.all[result_.hits_of(sifted).back()].dm >= far_trial_dm;
}

/// The search's sigma follows the signal's power from DM to DM. Sifting's does not for a bright
/// signal, whose own sidelobes set the local power, and so may peak far from the true DM.
bool Sifter::is_as_strong_at_low_dm(const SiftedCandidate& sifted) const {
  const double least = sifted.best_search_sigma * (1.0 - kRelativeSigmaScatter) - kSigmaScatter;
  return std::ranges::any_of(result_.hits_of(sifted), [&](Index place) {
    const SiftedCandidate& hit = result_.all[place];
    return hit.dm <= settings_.low_dm && original(hit).sigma >= least &&
           !is_dm_unresolved(sifted, hit);
  });
}

bool Sifter::has_only_isolated_hits(const SiftedCandidate& sifted) const {
  const auto trial_of = [this](Index hit) {
    return std::ranges::lower_bound(result_.trial_dms, result_.all[hit].dm);
  };
  const std::span<const Index> hits = result_.hits_of(sifted);
  return hits.size() > 1 && std::ranges::adjacent_find(hits, [&](Index a, Index b) {
                              return trial_of(b) - trial_of(a) <= 1;
                            }) == hits.end();
}

void Sifter::apply_dm_tests() {
  const Index min_hits = std::min<Index>(settings_.min_hits, std::ssize(result_.trial_dms));
  for (const Index place : result_.kept) {
    SiftedCandidate& sifted = result_.all[place];
    const Dispersion measured =
        measured_.contains(place) ? measured_.at(place) : Dispersion::undecided;
    const bool is_low = measured != Dispersion::dispersed && sifted.dm <= settings_.low_dm;
    sifted.dm_unresolved =
        is_low && settings_.keep_unresolved_dm && is_dm_unresolved(sifted, sifted);
    sifted.near_dm_zero =
        measured == Dispersion::undecided
            ? !is_low && settings_.keep_unresolved_dm && is_as_strong_at_low_dm(sifted)
            : measured == Dispersion::near_zero;
    if (sifted.best_search_sigma < settings_.min_search_sigma) {
      sifted.verdict = Verdict::noise;
    } else if (sifted.hits.size() < min_hits) {
      sifted.verdict = Verdict::few_dms;
    } else if (is_low && !sifted.dm_unresolved) {
      sifted.verdict = Verdict::low_dm;
    } else if (has_only_isolated_hits(sifted)) {
      sifted.verdict = Verdict::dm_gaps;
    }
  }
  std::erase_if(result_.kept, [this](Index i) { return result_.all[i].verdict != Verdict::kept; });
}

/// The groups came out by rising frequency and at least a tolerance apart, so each ratio of each
/// survivor costs one binary search and a step or two.
void Sifter::rank_and_remove_harmonics() {
  const std::vector<Index> by_frequency = result_.kept;
  std::vector<double> frequencies_hz;
  frequencies_hz.reserve(by_frequency.size());
  for (const Index place : by_frequency) {
    frequencies_hz.push_back(result_.all[place].frequency_hz);
  }
  std::ranges::sort(result_.kept, [this](Index a, Index b) { return is_stronger(a, b); });
  if (!settings_.remove_harmonics) {
    return;
  }
  const std::vector<double> ratios = related_ratios();
  for (const Index place : result_.kept) {
    if (result_.all[place].verdict != Verdict::kept) {
      continue;
    }
    const double tolerance_hz = settings_.r_tolerance / duration_s(place);
    for (const double ratio : ratios) {
      const double related_hz = result_.all[place].frequency_hz / ratio;
      for (auto near = std::ranges::upper_bound(frequencies_hz, related_hz - tolerance_hz);
           near != frequencies_hz.end() && *near < related_hz + tolerance_hz; ++near) {
        const Index other = by_frequency[near - frequencies_hz.begin()];
        if (result_.all[other].verdict == Verdict::kept && is_stronger(place, other) &&
            may_remove(result_.all[place], result_.all[other])) {
          result_.all[other].verdict = Verdict::harmonic;
          result_.all[other].stronger = place;
        }
      }
    }
  }
  std::erase_if(result_.kept, [this](Index i) { return result_.all[i].verdict != Verdict::kept; });
}

}  // namespace

void SiftSettings::validate() const {
  if (min_period_s >= max_period_s) {
    throw UsageError(fmt::format("the shortest period, {} s, is not below the longest, {} s",
                                 min_period_s, max_period_s));
  }
  if (!(r_tolerance > 0.0) || !(low_dm_reach >= 0.0)) {
    throw UsageError("the tolerance in r must be positive, and the reach in DM not negative");
  }
}

SiftResult sift(std::span<const SearchedSeries> searches, const SiftSettings& settings,
                std::span<const MeasuredDm> measured) {
  settings.validate();
  return Sifter(searches, settings, measured).run();
}

}  // namespace stretto
