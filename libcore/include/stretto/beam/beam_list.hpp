// From the periodic candidates of every trial to one list: where it ends, which of its candidates
// are folded, and what the folds change.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "stretto/beam/beam_plan.hpp"
#include "stretto/candidates/known_pulsars.hpp"
#include "stretto/rfi/cleaning_plan.hpp"

namespace stretto {

struct ListSettings {
  SiftSettings sifting = {};
  KnownPulsars known = {};
  /// If set, the list ends at the sigma at which noise would put this many candidates on it.
  std::optional<double> noise_limit = 0.01;
  int folds = 50;  ///< How many of the best candidates to fold.
};

/// Folds candidates from the raw data, with or without clipping. Returns a result for each, which
/// is null if its fold failed.
using FoldCandidates = std::function<std::vector<std::shared_ptr<const FoldResult>>(
    std::span<const Candidate* const> candidates, bool clipped)>;

/// Clipping removes the pulses of a pulsar so bright that they stand out at DM 0. What is left has
/// a false DM, and may pass for interference. This says whether that can have happened.
bool may_be_clipped(const Candidate& candidate, const RemovedSamples& removed);

class BeamList {
 public:
  /// Sifts and labels the candidates of the plan's periodic searches. It borrows `plan` and
  /// `settings`.
  BeamList(const BeamPlan& plan, CandidateList candidates, const ListSettings& settings);

  const CandidateList& candidates() const { return list_; }
  CandidateList take() && { return std::move(list_); }

  /// Folds the best candidates, and the strongest that were taken for interference near DM 0, and
  /// sifts again with the DMs that the folds measured. Returns whether all folds succeeded.
  bool fold_best(const RemovedSamples& removed, const FoldCandidates& fold);

  /// Describes the strongest candidate that was left out as noise, if it only just was; or one
  /// that was left out for its few hits, if noise does not explain it.
  std::optional<std::string> describe_best_left_out() const;

 private:
  FalseAlarms false_alarms(SiftCuts cuts) const;
  void sift_and_label(const SiftSettings& sifting);
  std::vector<Index> best(Index count) const;
  std::vector<Index> low_dm_suspects(Index count) const;
  const Candidate* best_rejected(Verdict verdict, Index min_hits) const;

  const BeamPlan& plan_;
  const ListSettings& settings_;
  CandidateList list_;
  FalseAlarms alarms_;
};

}  // namespace stretto
