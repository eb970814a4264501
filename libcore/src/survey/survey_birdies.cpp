#include "stretto/survey/survey_birdies.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace stretto {
namespace {

/// Finds where intervals of frequency overlap.
class Votes {
 public:
  void add(double low_hz, double high_hz, Index weight) {
    edges_.emplace_back(low_hz, -weight);
    edges_.emplace_back(high_hz, weight);
  }

  std::vector<ZapBand> bands_with(Index least) && {
    std::ranges::sort(edges_);
    std::vector<ZapBand> bands;
    Index count = 0;
    double low_hz = 0.0;
    for (const auto& [freq_hz, fall] : edges_) {
      const bool was_inside = count >= least;
      count -= fall;
      if (!was_inside) {
        low_hz = freq_hz;
      } else if (count < least) {
        bands.push_back({0.5 * (low_hz + freq_hz), freq_hz - low_hz});
      }
    }
    return bands;
  }

 private:
  std::vector<std::pair<double, Index>> edges_;  // A frequency, and the votes that end there.
};

}  // namespace

std::vector<ZapBand> survey_birdies(const Survey& survey, std::span<const SurveySource> sources,
                                    std::span<const ZapBand> tones) {
  constexpr double kMaxHarmonics = 32.0;
  const Index least = std::max<Index>(3, std::ssize(survey.beams) / 20);
  Votes votes;
  const auto add = [&](const SurveySignal& signal, double harmonics, Index weight) {
    for (int k = 1; k <= harmonics; ++k) {
      const double freq_hz = k * topocentric_hz(survey, signal);
      const double reach_hz = 1.0 / signal.duration_s + 3.0 * k * signal.freq_error_hz;
      votes.add(freq_hz - reach_hz, freq_hz + reach_hz, weight);
    }
  };
  for (const ZapBand& tone : tones) {
    votes.add(tone.freq_hz - 0.5 * tone.width_hz, tone.freq_hz + 0.5 * tone.width_hz, 1);
  }
  for (const SurveySignal& signal : survey.signals) {
    if (signal.is_rejected && !signal.is_burst) {
      add(signal, 1.0, 1);
    }
  }
  for (const SurveySource& source : sources) {
    const SurveySignal& best = survey.signals[source.signals.front()];
    if (source.source_class == SourceClass::interference && source.beams > 1 && !best.is_burst &&
        source.label != "NOISE") {
      add(best, std::clamp(std::round(kHarmonicsPerDuty / best.duty_cycle), 1.0, kMaxHarmonics),
          least);
      for (const int number : source.signals) {
        add(survey.signals[number], 1.0, least);
      }
    }
  }
  return std::move(votes).bands_with(least);
}

}  // namespace stretto
