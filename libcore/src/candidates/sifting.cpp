#include "stretto/candidates/sifting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>
#include <tuple>

#include "stretto/base/error.hpp"
#include "stretto/candidates/candidate_list.hpp"

namespace stretto {
namespace {

constexpr int kHighestRelatedHarmonic = 16;
constexpr std::array<double, 10> kRelatedFractions = {3.0 / 2, 5.0 / 2, 2.0 / 3, 4.0 / 3, 5.0 / 3,
                                                      3.0 / 4, 5.0 / 4, 2.0 / 5, 3.0 / 5, 4.0 / 5};

/// A smaller fractional loss of power is hidden by the scatter from one DM to the next.
constexpr double kNoticeableLoss = 0.1;

/// Neighbouring DMs share most of their noise. A hit counts as equally strong if its sigma is lower
/// by less than the sum of this absolute and this relative scatter.
constexpr double kSigmaScatter = 0.5;
constexpr double kRelativeSigmaScatter = 0.01;

// ---- One candidate at a time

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

double frequency_hz(const Candidate& candidate) {
  return candidate.phase.mean.freq_hz;
}

Verdict judge_alone(const Candidate& candidate, const SiftSettings& settings) {
  const FourierCandidate& fourier = candidate.fourier();
  require(fourier.harmonics > 0 && std::ssize(fourier.fits) == fourier.harmonics,
          "sifting takes refined candidates");
  const double period_s = candidate.phase.period_s();
  if (period_s > settings.max_period_s) {
    return Verdict::long_period;
  }
  if (period_s < settings.min_period_s) {
    return Verdict::short_period;
  }
  if (within_any(settings.birdies_hz, frequency_hz(candidate)) ||
      within_any(settings.birdies_ms, 1000.0 * period_s)) {
    return Verdict::known_birdie;
  }
  if (candidate.scores.single_trial_sigma < settings.min_sigma &&
      (fourier.harmonics > 1 || fourier.coherent_power < settings.min_coherent_power)) {
    return Verdict::low_sigma;
  }
  return judge_harmonics(fourier.fits, settings);
}

/// The share of a candidate's power that is lost if its arrival times spread evenly over `smear_s`.
double smearing_loss(const Candidate& candidate, double smear_s) {
  const FourierCandidate& fourier = candidate.fourier();
  double lost = 0.0;
  for (int k = 1; k <= fourier.harmonics; ++k) {
    const double angle = std::numbers::pi * k * frequency_hz(candidate) * smear_s;
    const double sinc = angle > 0.0 ? std::sin(angle) / angle : 1.0;
    lost += fourier.fits[k - 1].power * (1.0 - sinc * sinc);
  }
  return lost / candidate.scores.power;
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

/// Classifies the DM that a candidate's fold measured. `fold` may be null.
Dispersion judge_fold(const FoldResult* fold, const SiftSettings& settings) {
  // Noise reaches this sigma somewhere in a fold's grid, so a weaker fold cannot prove a high DM.
  constexpr double kMinTrustedSigma = 6.0;
  constexpr double kDeviations = 3.0;
  constexpr double kDeviationsFromZero = 5.0;
  if (fold == nullptr || !settings.keep_unresolved_dm ||
      !(fold->sigma > kMinTrustedSigma || fold->dm <= settings.low_dm)) {
    return Dispersion::undecided;
  }
  const double margin = kDeviations * fold->dm_error;
  if (fold->dm - margin > settings.low_dm ||
      fold->dm > std::max(settings.low_dm, kDeviationsFromZero * fold->dm_error)) {
    return Dispersion::dispersed;
  }
  return fold->dm + margin < settings.low_dm + settings.low_dm_reach ? Dispersion::near_zero
                                                                     : Dispersion::undecided;
}

/// Interference must not remove a dispersed signal that happens to be at a simple ratio to it.
bool may_remove(const Candidate& stronger, const Candidate& weaker) {
  return !stronger.near_dm_zero || weaker.near_dm_zero || weaker.dm_unresolved;
}

// ---- Candidates against each other

/// A total order on the candidates of one list. Their position in it breaks the last ties.
bool is_stronger(const Candidate* a, const Candidate* b) {
  const auto key = [](const Candidate* one) {
    return std::tuple(-one->scores.single_trial_sigma, frequency_hz(*one), one->dm,
                      one->fourier().z, one);
  };
  return key(a) < key(b);
}

/// The detections of one signal, by rising DM.
using Hits = std::span<Candidate* const>;

/// Runs the steps of sifting in order. Each step writes its verdicts into the candidates.
class Sifter {
 public:
  explicit Sifter(CandidateList& list)
      : list_(list), settings_(list.settings), trial_dms_(list.trial_dms()) {}

  void run() {
    merge_duplicates(judge_each());
    rank_and_remove_harmonics();
    std::ranges::stable_partition(kept_, [](const Candidate* one) { return !one->near_dm_zero; });
    list_.ranking.clear();
    for (const Candidate* candidate : kept_) {
      list_.ranking.push_back(candidate - list_.all.data());
    }
  }

 private:
  std::vector<Candidate*> judge_each();
  void merge_duplicates(std::vector<Candidate*> passed);
  void close_group(Candidate& best, std::span<Candidate*> hits);
  void apply_dm_tests(Candidate& best, Hits hits) const;
  bool is_same_frequency(const Candidate& lower, const Candidate& higher) const;
  bool is_dm_unresolved(const Candidate& low_hit, Hits hits) const;
  bool is_as_strong_at_low_dm(const Candidate& best, Hits hits) const;
  bool are_isolated(Hits hits) const;
  void rank_and_remove_harmonics();

  CandidateList& list_;
  const SiftSettings& settings_;
  std::vector<double> trial_dms_;
  std::vector<Candidate*> kept_;
};

/// Resets any earlier sifting. Returns the candidates that pass the tests of a single candidate.
std::vector<Candidate*> Sifter::judge_each() {
  std::vector<Candidate*> passed;
  for (Candidate& candidate : list_.all) {
    candidate.dm_unresolved = candidate.near_dm_zero = false;
    candidate.stronger.reset();
    candidate.hits.clear();
    candidate.scores.hits = 0;
    candidate.scores.best_search_sigma = 0.0;
    candidate.verdict = judge_alone(candidate, settings_);
    if (candidate.verdict == Verdict::kept) {
      passed.push_back(&candidate);
    }
  }
  return passed;
}

/// Compares in bins of the shorter series, which is exact if the two are equally long.
bool Sifter::is_same_frequency(const Candidate& lower, const Candidate& higher) const {
  const double shorter_s = std::min(lower.stretch.duration_s(), higher.stretch.duration_s());
  const auto bin = [&](const Candidate& one) {
    return one.fourier().r * (shorter_s / one.stretch.duration_s());
  };
  return bin(higher) - bin(lower) < settings_.r_tolerance;
}

/// Going up in frequency, a group takes in all that are close to its strongest member so far. So
/// each group is one stretch of the sorted list, and one pass finds them all.
void Sifter::merge_duplicates(std::vector<Candidate*> passed) {
  std::ranges::sort(passed, {}, [](const Candidate* one) {
    return std::tuple(frequency_hz(*one), one->dm, one);
  });
  for (auto first = passed.begin(), end = first; first != passed.end(); first = end) {
    Candidate* best = *end++;
    for (const Candidate* anchor = nullptr; anchor != best;) {
      anchor = best;
      for (; end != passed.end() && is_same_frequency(*anchor, **end); ++end) {
        best = is_stronger(*end, best) ? *end : best;
      }
    }
    close_group(*best, {first, end});
  }
}

void Sifter::close_group(Candidate& best, std::span<Candidate*> hits) {
  std::ranges::sort(hits, [](const Candidate* a, const Candidate* b) {
    return a->dm != b->dm ? a->dm < b->dm : is_stronger(b, a);
  });
  best.scores.hits = std::ssize(hits);
  for (Candidate* hit : hits) {
    best.hits.push_back(
        {hit->id, hit->dm, frequency_hz(*hit), hit->scores.single_trial_sigma, hit->scores.snr});
    best.scores.best_search_sigma =
        std::max(best.scores.best_search_sigma, hit->scores.search_sigma);
    if (hit != &best) {
      hit->verdict = Verdict::duplicate;
      hit->stronger = best.id;
    }
  }
  apply_dm_tests(best, hits);
  if (best.verdict == Verdict::kept) {
    kept_.push_back(&best);
  }
}

/// Whether a higher DM would lose almost none of the power, so that noise decides which trial is
/// best. The signal must also have been detected at that higher DM.
bool Sifter::is_dm_unresolved(const Candidate& low_hit, Hits hits) const {
  const double far_dm = std::min(low_hit.dm + settings_.low_dm_reach, trial_dms_.back());
  const double smear_s = (far_dm - low_hit.dm) * low_hit.sweep_s_per_dm;
  const double far_trial_dm = *(std::ranges::upper_bound(trial_dms_, far_dm) - 1);
  return smearing_loss(low_hit, smear_s) < kNoticeableLoss && hits.back()->dm >= far_trial_dm;
}

/// This uses search_sigma, which follows the signal's power from DM to DM. The single_trial_sigma
/// of a bright signal does not: its own sidelobes set the local power, so it may peak far from the
/// true DM.
bool Sifter::is_as_strong_at_low_dm(const Candidate& best, Hits hits) const {
  const double least =
      best.scores.best_search_sigma * (1.0 - kRelativeSigmaScatter) - kSigmaScatter;
  return std::ranges::any_of(hits, [&](const Candidate* hit) {
    return hit->dm <= settings_.low_dm && hit->scores.search_sigma >= least &&
           !is_dm_unresolved(*hit, hits);
  });
}

/// Whether there are several hits, and no two at neighbouring trial DMs.
bool Sifter::are_isolated(Hits hits) const {
  const auto trial_of = [this](const Candidate* hit) {
    return std::ranges::lower_bound(trial_dms_, hit->dm);
  };
  return hits.size() > 1 &&
         std::ranges::adjacent_find(hits, [&](const Candidate* a, const Candidate* b) {
           return trial_of(b) - trial_of(a) <= 1;
         }) == hits.end();
}

void Sifter::apply_dm_tests(Candidate& best, Hits hits) const {
  const Dispersion folded = judge_fold(best.fold.get(), settings_);
  const bool is_low = folded != Dispersion::dispersed && best.dm <= settings_.low_dm;
  best.dm_unresolved = is_low && settings_.keep_unresolved_dm && is_dm_unresolved(best, hits);
  best.near_dm_zero = folded == Dispersion::undecided ? !is_low && settings_.keep_unresolved_dm &&
                                                            is_as_strong_at_low_dm(best, hits)
                                                      : folded == Dispersion::near_zero;
  if (best.scores.best_search_sigma < settings_.min_search_sigma) {
    best.verdict = Verdict::noise;
  } else if (std::ssize(hits) < std::min<Index>(settings_.min_hits, std::ssize(trial_dms_))) {
    best.verdict = Verdict::few_dms;
  } else if (is_low && !best.dm_unresolved) {
    best.verdict = Verdict::low_dm;
  } else if (are_isolated(hits)) {
    best.verdict = Verdict::dm_gaps;
  }
}

/// kept_ is sorted by frequency, with entries at least a tolerance apart. So each ratio of each
/// survivor costs one binary search and a step or two.
void Sifter::rank_and_remove_harmonics() {
  const std::vector<Candidate*> by_frequency = kept_;
  std::vector<double> frequencies_hz(kept_.size());
  std::ranges::transform(kept_, frequencies_hz.begin(),
                         [](const Candidate* one) { return frequency_hz(*one); });
  std::ranges::sort(kept_, is_stronger);
  if (!settings_.remove_harmonics) {
    return;
  }
  const std::vector<double> ratios = related_ratios();
  for (const Candidate* survivor : kept_) {
    if (survivor->verdict != Verdict::kept) {
      continue;
    }
    const double tolerance_hz = settings_.r_tolerance / survivor->stretch.duration_s();
    for (const double ratio : ratios) {
      const double related_hz = frequency_hz(*survivor) / ratio;
      for (auto near = std::ranges::upper_bound(frequencies_hz, related_hz - tolerance_hz);
           near != frequencies_hz.end() && *near < related_hz + tolerance_hz; ++near) {
        Candidate* other = by_frequency[near - frequencies_hz.begin()];
        if (other->verdict == Verdict::kept && is_stronger(survivor, other) &&
            may_remove(*survivor, *other)) {
          other->verdict = Verdict::harmonic;
          other->stronger = survivor->id;
        }
      }
    }
  }
  std::erase_if(kept_, [](const Candidate* one) { return one->verdict != Verdict::kept; });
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

void sift(CandidateList& list, const SiftSettings& settings) {
  settings.validate();
  list.settings = settings;
  Sifter(list).run();
}

}  // namespace stretto
