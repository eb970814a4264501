#include <algorithm>
#include <cmath>
#include <map>

#include "stretto/survey/survey_sources.hpp"
#include "survey/survey_layout.hpp"

namespace stretto {
namespace {

// These allow for the rounding in a label's name.
constexpr double kSameStart_days = 2e-6;
constexpr double kSamePosition_deg = 3e-5;

/// How far a signal is from a label, where 1 is too far. Another search may have another frame,
/// find a binary in another segment, or settle on twice or half the period.
double distance(const Survey& survey, const SurveyLabel& label, const SurveySignal& signal) {
  const SurveyBeam& beam = survey.beams[signal.beam];
  if (signal.is_burst != label.is_burst ||
      std::abs(signal.dm - label.dm) > 2.0 * dm_tolerance(survey, signal, signal)) {
    return HUGE_VAL;
  }
  if (signal.is_burst) {
    return std::abs((signal.mjd - beam.start_mjd) * kSecondsPerDay - label.value) /
           (0.05 + 2.0 * signal.duration_s);
  }
  const auto at_ratio = [&](double ratio) {
    return std::abs(ratio * signal.freq_hz - label.value) /
           (3e-4 * label.value + 1.0 / signal.duration_s);
  };
  return std::min({at_ratio(1.0), 0.5 + at_ratio(2.0), 0.5 + at_ratio(0.5)});
}

}  // namespace

std::vector<std::vector<int>> find_labelled(const Survey& survey,
                                            std::span<const SurveyLabel> labels) {
  std::vector<std::vector<int>> found(labels.size());
  if (labels.empty()) {
    return found;
  }
  std::vector<std::vector<int>> signals_of(survey.beams.size());
  for (int number = 0; number < std::ssize(survey.signals); ++number) {
    signals_of[survey.signals[number].beam].push_back(number);
  }
  std::multimap<double, int> by_start;
  for (int beam = 0; beam < std::ssize(survey.beams); ++beam) {
    by_start.emplace(survey.beams[beam].start_mjd, beam);
  }
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const SurveyLabel& label = labels[i];
    const auto distance_of = [&](int number) {
      return distance(survey, label, survey.signals[number]);
    };
    for (auto near = by_start.lower_bound(label.start_mjd - kSameStart_days);
         near != by_start.end() && near->first <= label.start_mjd + kSameStart_days; ++near) {
      const std::vector<int>& signals = signals_of[near->second];
      if (!signals.empty() && separation_deg(survey.beams[near->second].position, label.position) <=
                                  kSamePosition_deg) {
        if (const int nearest = std::ranges::min(signals, {}, distance_of);
            distance_of(nearest) < 1.0) {
          found[i].push_back(nearest);
        }
      }
    }
  }
  return found;
}

}  // namespace stretto
