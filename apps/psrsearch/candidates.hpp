// From the candidates of every trial to one list.
#pragma once

#include <vector>

#include "psrsearch/beam.hpp"
#include "stretto/beam_search.hpp"
#include "stretto/formats/sifted_list.hpp"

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

class CandidateList {
 public:
  /// Sifts and labels. It takes the candidates out of `trials`, which are all the plan's.
  CandidateList(const Beam& beam, std::span<TrialResult> trials, const ListSettings& settings);

  SiftRecord record() const { return {names_, searches_, settings_, result_, notes_}; }

  /// `folds` are those of the first candidates. Any that a fold shows to be near DM 0 go last.
  void add_folds(const std::vector<std::optional<FoldNote>>& folds);

 private:
  std::vector<Path> names_;  // [trial]: those of the files that accelsearch would write.
  std::vector<SearchedSeries> searches_;
  SiftSettings settings_;
  SiftResult result_;
  std::vector<CandidateNotes> notes_;
};

}  // namespace stretto
