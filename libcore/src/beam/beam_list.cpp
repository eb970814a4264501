#include "stretto/beam/beam_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

namespace stretto {
namespace {

// A rejected candidate is mentioned only if noise would give at most this many as strong.
constexpr double kMaxNoiseToMention = 0.3;
constexpr double kMaxNoiseWithFewHits = 0.01;

}  // namespace

bool may_be_clipped(const Candidate& candidate, const RemovedSamples& removed) {
  constexpr double kBrightSigma = 30.0;
  constexpr double kMinClippedFraction = 0.005;
  return candidate.scores.best_search_sigma > kBrightSigma &&
         static_cast<double>(removed.clipped) >
             kMinClippedFraction * static_cast<double>(removed.read);
}

BeamList::BeamList(const BeamPlan& plan, CandidateList candidates, const ListSettings& settings)
    : plan_(plan), settings_(settings), list_(std::move(candidates)) {
  SiftSettings sifting = settings.sifting;
  if (settings.noise_limit) {
    // In a short observation, the baseline's drift gives "periods" that do not repeat even once.
    const double half_s = 0.5 * series_shape(plan.ranges.front()).duration_s;
    sifting.max_period_s =
        std::min(sifting.max_period_s, std::max(half_s, 2.0 * sifting.min_period_s));
  }
  alarms_ = false_alarms(sifting);
  if (settings.noise_limit) {
    sifting.min_search_sigma = alarms_.sigma_for(*settings.noise_limit);
  }
  sift_and_label(sifting);
}

/// The false alarms that would reach the list from all searches of all trials.
FalseAlarms BeamList::false_alarms(SiftCuts cuts) const {
  cuts.min_hits = static_cast<int>(std::min<Index>(cuts.min_hits, plan_.trials()));
  FalseAlarms alarms;
  for (const PeriodicSearch* search : plan_.searches_of<PeriodicSearch>()) {
    for (const DedispersionPlan& range : plan_.ranges) {
      alarms += search->false_alarms(range, list_.searches.at(0).sweep_s_per_dm, cuts);
    }
  }
  return alarms;
}

void BeamList::sift_and_label(const SiftSettings& sifting) {
  sift(list_, sifting);
  label_known(settings_.known, list_);
  for (const Index index : list_.ranking) {
    Scores& scores = list_.all[index].scores;
    scores.expected_noise = alarms_.expected(scores.best_search_sigma);
  }
}

std::vector<Index> BeamList::best(Index count) const {
  return {list_.ranking.begin(),
          list_.ranking.begin() + std::min(count, std::ssize(list_.ranking))};
}

/// The strongest `count` candidates that the low-DM tests rejected or listed last. A nearby pulsar
/// may be among them.
std::vector<Index> BeamList::low_dm_suspects(Index count) const {
  std::vector<Index> suspects;
  for (Index i = 0; list_.settings.keep_unresolved_dm && i < std::ssize(list_.all); ++i) {
    const Candidate& candidate = list_.all[i];
    if (candidate.verdict == Verdict::low_dm ||
        (candidate.verdict == Verdict::kept && candidate.near_dm_zero)) {
      suspects.push_back(i);
    }
  }
  std::ranges::stable_sort(suspects, {},
                           [this](Index i) { return -list_.all[i].scores.single_trial_sigma; });
  suspects.resize(std::min(count, std::ssize(suspects)));
  return suspects;
}

bool BeamList::fold_best(const RemovedSamples& removed, const FoldCandidates& fold) {
  bool all_folded = true;
  const auto fold_and_sift = [&](const std::vector<Index>& indices, bool clipped) {
    if (indices.empty()) {
      return;
    }
    std::vector<const Candidate*> chosen(indices.size());
    std::ranges::transform(indices, chosen.begin(), [this](Index i) { return &list_.all[i]; });
    const auto results = fold(chosen, clipped);
    for (std::size_t i = 0; i < indices.size(); ++i) {
      list_.all[indices[i]].fold = results.at(i);
      all_folded &= results[i] != nullptr;
    }
    sift_and_label(list_.settings);
  };
  std::set<Index> tried;
  const auto untried = [&](std::vector<Index> indices) {
    std::erase_if(indices, [&](Index i) { return !tried.insert(i).second; });
    return indices;
  };

  const Index suspects = ceil_div(settings_.folds, 2);
  std::vector<Index> first = best(settings_.folds);
  std::ranges::copy(low_dm_suspects(suspects), std::back_inserter(first));
  fold_and_sift(untried(first), true);

  // Refold bright low-DM candidates unclipped. Interference only biases a DM towards 0, so this
  // cannot promote a false one.
  std::vector<Index> bright = low_dm_suspects(suspects);
  std::erase_if(bright, [&](Index i) { return !may_be_clipped(list_.all[i], removed); });
  tried.insert(bright.begin(), bright.end());
  fold_and_sift(bright, false);

  // The folds so far may have moved others up the list.
  fold_and_sift(untried(best(settings_.folds)), true);
  return all_folded;
}

const Candidate* BeamList::best_rejected(Verdict verdict, Index min_hits) const {
  const Candidate* best = nullptr;
  for (const Candidate& candidate : list_.all) {
    if (candidate.verdict == verdict && candidate.scores.hits >= min_hits &&
        candidate.dm > list_.settings.low_dm &&
        (best == nullptr || candidate.scores.best_search_sigma > best->scores.best_search_sigma)) {
      best = &candidate;
    }
  }
  return best;
}

std::optional<std::string> BeamList::describe_best_left_out() const {
  const auto describe = [](const Candidate& candidate, double count, std::string_view remedy) {
    return fmt::format("{:.6f} ms at DM {:.2f}; noise would give {:.2g} as strong, and {} lists it",
                       1000.0 * candidate.phase.period_s(), candidate.dm, count, remedy);
  };
  // If the trial DMs are far apart, even a strong fast pulsar has only one hit.
  if (const Candidate* lone = best_rejected(Verdict::few_dms, 1)) {
    SiftCuts relaxed = list_.settings;
    relaxed.min_hits = 1;
    if (const double count = false_alarms(relaxed).expected(lone->scores.best_search_sigma);
        count <= kMaxNoiseWithFewHits) {
      return describe(*lone, count, "--min-num-dms 1");
    }
  }
  if (const Candidate* faint = best_rejected(Verdict::noise, list_.settings.min_hits)) {
    if (const double count = alarms_.expected(faint->scores.best_search_sigma);
        count <= kMaxNoiseToMention) {
      return describe(*faint, count, "a higher --noise-limit");
    }
  }
  return std::nullopt;
}

}  // namespace stretto
