// Makes one list of sources from the signals of all beams. docs/survey.md gives the rules.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "stretto/candidates/known_pulsars.hpp"
#include "stretto/survey/survey.hpp"

namespace stretto {

/// In the order of the list.
enum class SourceClass { unknown, known, interference };

/// Why other beams show that a source is interference.
enum class InterferenceSign {
  none,
  many_beams,   ///< It is too strong in beams far apart, or in too many, at one time.
  many_places,  ///< It recurs over the sky at one topocentric frequency.
  rejected,     ///< The beam in which it is strongest took it for interference.
};

struct SurveySource {
  std::vector<int> signals;  ///< Their places in the survey, strongest first.
  SourceClass source_class = SourceClass::unknown;
  InterferenceSign sign = InterferenceSign::none;
  int beams = 0;
  int epochs = 0;
  double score = 0.0;
  std::optional<KnownMatch> known = {};
  std::string label = {};
  Index label_number = 0;  ///< Of the label that counts, or that cleared it. From 1; 0 if none.
};

/// A known pulsar that lies in a beam whose list lacks it.
struct MissedPulsar {
  const CataloguePulsar* pulsar;
  int beam;
  double offset_deg;
};

struct SurveyList {
  std::vector<SurveySource> sources;  ///< Best first.
  std::vector<MissedPulsar> missed;
};

/// With no `known` pulsars, the names that the searches gave are kept. It takes O(n log n) time.
SurveyList list_sources(const Survey& survey, const KnownPulsars& known);

/// The beam's own width or, if that is not known, that of a 64 m dish.
double beam_width_deg(const SurveyBeam& beam);

double topocentric_hz(const Survey& survey, const SurveySignal& signal);

/// [label]: the signals that it is for, one for each search of its observation that still lists it.
std::vector<std::vector<int>> find_labelled(const Survey& survey,
                                            std::span<const SurveyLabel> labels);

}  // namespace stretto
