// Joins what the beams of one pointing saw of one signal, and tells which of those are
// interference.
#pragma once

#include <vector>

#include "stretto/survey/survey_sources.hpp"
#include "survey/survey_layout.hpp"

namespace stretto {

/// One signal at one time, in all the beams that show it.
struct Appearance {
  std::vector<int> signals;  ///< Strongest first.
  std::optional<KnownMatch> known = {};
  InterferenceSign sign = InterferenceSign::none;
  int line = -1;  ///< Appearances of one interfering line share this number.
};

/// Returns them strongest first, with none judged yet.
std::vector<Appearance> find_appearances(const Survey& survey, const SurveyLayout& layout);

/// Sets `sign` and `line`. A known pulsar at its own period is never interference.
void find_interference(const Survey& survey, const SurveyLayout& layout,
                       std::vector<Appearance>& appearances);

}  // namespace stretto
