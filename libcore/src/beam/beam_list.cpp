#include "stretto/beam/beam_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "stretto/base/parallel.hpp"

namespace stretto {
namespace {

// A rejected candidate is mentioned only if noise would give at most this many as strong.
constexpr double kMaxNoiseToMention = 0.3;
constexpr double kMaxNoiseWithFewHits = 0.01;
// The sources that are examined at once.
constexpr std::size_t kFirstBatch = 6;
constexpr std::size_t kMaxBatch = 96;

Index nearest_trial(const BeamPlan& plan, double dm) {
  Index nearest = 0;
  for (Index trial = 1; trial < plan.trials(); ++trial) {
    nearest = std::abs(plan.dm(trial) - dm) < std::abs(plan.dm(nearest) - dm) ? trial : nearest;
  }
  return nearest;
}

}  // namespace

BeamList::BeamList(const BeamPlan& plan, CandidateList candidates, const ListSettings& settings,
                   int threads)
    : plan_(plan), settings_(settings), threads_(threads), list_(std::move(candidates)) {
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
  const auto searches = plan_.searches_of<PeriodicSearch>();
  const Index ranges = std::ssize(plan_.ranges);
  std::vector<FalseAlarms> parts(searches.size() * ranges);
  parallel_for(std::ssize(parts), threads_, [&](Index i) {
    parts[i] = searches[i / ranges]->false_alarms(plan_.ranges[i % ranges],
                                                  list_.searches.at(0).sweep_s_per_dm, cuts);
  });
  FalseAlarms alarms;
  for (const FalseAlarms& part : parts) {
    alarms += part;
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

/// Strongest first. Only a fold can tell whether those at a low DM are interference.
std::vector<const Candidate*> BeamList::strongest_sources() const {
  std::vector<const Candidate*> sources;
  for (const Candidate& candidate : list_.all) {
    if (candidate.verdict == Verdict::kept ||
        (candidate.verdict == Verdict::low_dm && !list_.settings.is_strict)) {
      sources.push_back(&candidate);
    }
  }
  std::ranges::sort(sources, is_stronger);
  return sources;
}

std::vector<const Candidate*> BeamList::settled_sources() const {
  std::vector<const Candidate*> sources;
  for (const Candidate& candidate : list_.all) {
    if (candidate.evidence &&
        (candidate.verdict == Verdict::kept || candidate.verdict == Verdict::interference)) {
      sources.push_back(&candidate);
    }
  }
  return sources;
}

Candidate& BeamList::own(const Candidate* candidate) {
  return list_.all[candidate - list_.all.data()];
}

/// Marks the listed sources that are made of another's pulses. Returns whether there were any.
bool BeamList::reject_borrowed_pulses(const SourceFolder& folder) {
  std::vector<const Candidate*> listed;
  for (const Candidate& candidate : list_.kept()) {
    if (candidate.evidence) {
      listed.push_back(&candidate);
    }
  }
  bool has_rejected = false;
  for (const std::vector<const Candidate*>& group : varying_neighbours(listed)) {
    if (std::ranges::all_of(group, [this](const Candidate* one) { return gated_.contains(one); })) {
      continue;
    }
    gated_.insert(group.begin(), group.end());
    const std::vector<const Candidate*> owners = find_pulse_owners(
        folder.dedisperse(nearest_trial(plan_, group.front()->best_dm())), group, threads_);
    for (std::size_t i = 0; i < group.size(); ++i) {
      if (owners[i] != nullptr) {
        SourceEvidence evidence = *group[i]->evidence;
        evidence.nature = Nature::absent;
        evidence.owner_period_s = owners[i]->best_phase().period_s();
        own(group[i]).evidence = std::make_shared<const SourceEvidence>(std::move(evidence));
        has_rejected = true;
      }
    }
  }
  return has_rejected;
}

bool BeamList::fold_best(const SourceFolder& folder) {
  const auto wanted = static_cast<std::size_t>(settings_.folds);
  std::set<const Candidate*> failed;
  // The first few folds usually explain most of the other candidates. Later rounds take ever more,
  // since interference drops out of the list once it is examined.
  for (std::size_t batch = kFirstBatch;; batch = std::min(4 * batch, kMaxBatch)) {
    std::vector<const Candidate*> sources = strongest_sources();
    const auto is_done = [&](const Candidate* one) {
      return one->evidence || failed.contains(one);
    };
    if (std::ranges::all_of(std::span(sources).first(std::min(wanted, sources.size())), is_done)) {
      break;
    }
    sources.resize(std::min(wanted + batch - kFirstBatch, sources.size()));
    std::erase_if(sources, is_done);
    sources.resize(std::min(batch, sources.size()));
    const auto evidence = folder.examine(sources, settled_sources());
    for (std::size_t i = 0; i < sources.size(); ++i) {
      own(sources[i]).evidence = evidence.at(i);
      if (!evidence[i]) {
        failed.insert(sources[i]);
      }
    }
    do {
      sift_and_label(list_.settings);
    } while (reject_borrowed_pulses(folder));
  }

  std::vector<const Candidate*> best;
  for (const Candidate& candidate : list_.kept()) {
    if (candidate.evidence && best.size() < wanted) {
      best.push_back(&candidate);
    }
  }
  const auto folds =
      best.empty() ? std::vector<std::shared_ptr<const FoldResult>>() : folder.draw(best);
  for (std::size_t i = 0; i < best.size(); ++i) {
    own(best[i]).fold = folds.at(i);
  }
  return failed.empty() && std::ranges::count(folds, nullptr) == 0;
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
