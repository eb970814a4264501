// From the candidates of every trial to one list.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "psrsearch/beam.hpp"
#include "stretto/accel/false_alarms.hpp"
#include "stretto/beam/beam_search.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"

namespace stretto {

/// What the options ask of the list.
struct ListSettings {
  /// After Tool::parse(). Throws UsageError and InputError.
  explicit ListSettings(const SearchOptions& options);

  SiftSettings sifting;
  KnownPulsars known;
  /// If set, sifting's min_search_sigma is that at which noise gives this many candidates.
  std::optional<double> noise_limit;
};

/// A pulsar whose single pulses stand out at DM 0 loses them to clipping. What is left has a false
/// DM, and may pass for interference.
bool may_be_clipped(const SiftedCandidate& sifted, const RemovedSamples& removed);

class CandidateList {
 public:
  /// Sifts and labels. It takes the candidates out of `trials`, which are all the plan's. It
  /// refers to `beam` and `settings`.
  CandidateList(const Beam& beam, std::span<TrialResult> trials, const ListSettings& settings);

  SiftRecord record() const { return {names_, searches_, settings_, result_, notes_}; }

  // Folds are known by their candidates' places in SiftResult::all.

  /// Those of the first `count` candidates that have not been given to add_folds().
  std::vector<Index> unfolded(Index count) const;
  /// The strongest `count` that the low-DM tests rejected or put last, as they may a nearby pulsar.
  std::vector<Index> low_dm_suspects(Index count) const;
  /// Sifts again, with the DMs that the folds measured.
  void add_folds(std::span<const Index> places, std::span<const std::optional<FoldNote>> folds);

  /// What a person should know of the strongest that was left out as noise, if it was close;
  /// or for its few hits, if noise does not explain it.
  std::optional<std::string> describe_best_noise() const;

 private:
  void sift_and_label();
  const SiftedCandidate* best_rejected(Verdict verdict, Index least_hits) const;

  const Beam& beam_;
  const KnownPulsars& known_;
  FalseAlarms alarms_;
  std::vector<Path> names_;  // [trial]: those of the files that accelsearch would write.
  std::vector<SearchedSeries> searches_;
  SiftSettings settings_;
  std::map<Index, std::optional<FoldNote>> folds_;  // None where a fold failed.
  SiftResult result_;
  std::vector<CandidateNotes> notes_;
};

}  // namespace stretto
