// Makes one list from the periodic candidates of every trial DM: sets its threshold, and has
// its sources examined until the best of them are settled.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "stretto/beam/beam_plan.hpp"
#include "stretto/candidates/known_pulsars.hpp"
#include "stretto/fold/gating.hpp"

namespace stretto {

struct ListSettings {
  SiftSettings sifting = {};
  KnownPulsars known = {};
  /// If set, the threshold is the sigma at which noise would put this many candidates on the list.
  std::optional<double> noise_limit = 0.01;
  int folds = 50;  ///< How many of the best candidates to fold.
};

/// Folds candidates from the raw data. The result for a candidate is null if it failed.
struct SourceFolder {
  using Candidates = std::span<const Candidate* const>;

  /// As examine_sources().
  std::function<std::vector<std::shared_ptr<const SourceEvidence>>(Candidates, Candidates settled)>
      examine;
  /// Saves the folds of candidates that have their evidence.
  std::function<std::vector<std::shared_ptr<const FoldResult>>(Candidates)> draw;
  /// The series of one of the plan's trials.
  std::function<DedispersedSeries(Index trial)> dedisperse = {};
};

class BeamList {
 public:
  /// Sifts and labels the periodic candidates. `plan` and `settings` must outlive the list.
  BeamList(const BeamPlan& plan, CandidateList candidates, const ListSettings& settings,
           int threads = 1);

  const CandidateList& candidates() const { return list_; }
  CandidateList take() && { return std::move(list_); }

  /// Examines the strongest sources and sifts again, until the first `folds` of the list have their
  /// evidence. Then draws those. Returns whether all folds succeeded.
  bool fold_best(const SourceFolder& folder);

  /// Describes the strongest candidate rejected for too few hits, if noise is unlikely to explain
  /// it; otherwise the strongest rejected as noise, if it is close to the threshold.
  std::optional<std::string> describe_best_left_out() const;

 private:
  FalseAlarms false_alarms(SiftCuts cuts) const;
  void sift_and_label(const SiftSettings& sifting);
  Candidate& own(const Candidate* candidate);
  bool reject_borrowed_pulses(const SourceFolder& folder);
  std::vector<const Candidate*> strongest_sources() const;
  std::vector<const Candidate*> settled_sources() const;
  const Candidate* best_rejected(Verdict verdict, Index min_hits) const;

  const BeamPlan& plan_;
  const ListSettings& settings_;
  int threads_;
  CandidateList list_;
  FalseAlarms alarms_;
  std::set<const Candidate*> gated_;  // Those that reject_borrowed_pulses() has tested.
};

}  // namespace stretto
