// Makes one list from the periodic candidates of every trial DM: sets its threshold, folds the best
// candidates, and sifts again with the results.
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
  /// If set, the threshold is the sigma at which noise would put this many candidates on the list.
  std::optional<double> noise_limit = 0.01;
  int folds = 50;  ///< How many of the best candidates to fold.
};

/// Folds candidates from the raw data, with or without clipping. Returns a result for each, which
/// is null if its fold failed.
using FoldCandidates = std::function<std::vector<std::shared_ptr<const FoldResult>>(
    std::span<const Candidate* const> candidates, bool clipped)>;

/// Whether clipping may have removed the candidate's pulses. That happens to a pulsar so bright
/// that they stand out at DM 0. What is left has a false DM, and may look like interference.
bool may_be_clipped(const Candidate& candidate, const RemovedSamples& removed);

class BeamList {
 public:
  /// Sifts and labels the periodic candidates. `plan` and `settings` must outlive the list.
  BeamList(const BeamPlan& plan, CandidateList candidates, const ListSettings& settings);

  const CandidateList& candidates() const { return list_; }
  CandidateList take() && { return std::move(list_); }

  /// Folds the best candidates, and the strongest that were classed as interference near DM 0. Then
  /// sifts again with the DMs that the folds measured. Returns whether all folds succeeded.
  bool fold_best(const RemovedSamples& removed, const FoldCandidates& fold);

  /// Describes the strongest candidate rejected for too few hits, if noise is unlikely to explain
  /// it; otherwise the strongest rejected as noise, if it is close to the threshold.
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
