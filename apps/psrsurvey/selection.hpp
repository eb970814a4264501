// Chooses the sources that list, view and export give.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/options/catalogue_option.hpp"
#include "stretto/formats/survey/survey_database.hpp"
#include "stretto/survey/survey_sources.hpp"

namespace stretto {

struct Selection {
  const SurveySignal& best_of(const SurveySource& source) const {
    return survey.signals[source.signals.front()];
  }
  const SurveyBeam& beam_of(const SurveySource& source) const {
    return survey.beams[best_of(source).beam];
  }

  Survey survey;
  std::vector<SurveySource> all;  ///< By rank.
  std::vector<Index> chosen;      ///< Their places in `all`, ascending.
  std::vector<MissedPulsar> missed;
};

/// As new, known or interference.
const char* name_of(SourceClass source_class);
/// What the other beams say of a source. It is empty if they say nothing.
std::string explain(const SurveySource& source);
/// The path from the current folder, if that is shorter.
std::string short_path(const Path& path);

class SelectionOptions : OptionGroup {
 public:
  static constexpr std::array kNames = {
      "known",  "known-radius", "beam-width", "kind",       "class",      "label", "min-snr",
      "min-dm", "max-dm",       "min-period", "max-period", "min-epochs", "top"};

  explicit SelectionOptions(Tool& tool);

  /// The result refers to the catalogue that this object holds. Without --top, it has at most
  /// `default_top` sources. Throws InputError.
  Selection select(const SurveyDatabase& database, std::optional<Index> default_top);

 private:
  bool accepts(const SurveySource& source, const SurveySignal& best) const;

  Tool& tool_;
  CatalogueOption catalogue_;
  KnownPulsars known_;
  std::optional<double> beam_width_arcmin_;
  std::string kind_;
  std::set<std::string> classes_;
  std::set<std::string> labels_;
  double min_snr_ = 0.0;
  double min_dm_ = 0.0;
  std::optional<double> max_dm_;
  std::optional<double> min_period_s_;
  std::optional<double> max_period_s_;
  int min_epochs_ = 1;
  std::optional<Index> top_;
};

}  // namespace stretto
