#include "stretto/accel/coherent_plan.hpp"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "stretto/accel/resample_plan.hpp"
#include "stretto/accel/rescoring.hpp"
#include "stretto/base/significance.hpp"

namespace stretto {
namespace {

/// A search of 2^23 samples at zmax 200 has this many trials.
constexpr double kSurveyTrials = 2.4e8;

/// Sets the thresholds of the levels from `first` on, Those before it get the highest,
/// which noise does not reach.
void lower_thresholds(AccelPlan& screen, int first) {
  // At sigma 1, a level has about this many peaks. The grid has more trials than are counted.
  constexpr double kPeaksAtSigmaOne = 1.3;
  // The more harmonics there are, the more their phases can add, so each level has four times the
  // peaks. Even the first must reach a little below what is listed.
  constexpr double kLeastPeaks = 12.0;
  const double shares = ((1 << 2 * screen.levels()) - (1 << 2 * first)) / 3.0;
  for (int level = first; level < screen.levels(); ++level) {
    const double peaks = kLeastPeaks + screened_peaks(screen) * (1 << 2 * level) / shares;
    const double trials = std::max(screen.trials[level] * kPeaksAtSigmaOne / peaks, 16.0);
    screen.thresholds[level] = static_cast<float>(power_of_sigma(1.0, 1 << level, trials));
  }
  std::fill_n(screen.thresholds.begin(), first, screen.thresholds.back());
}

/// One level of a screen, as a peak of noise meets it.
struct Chance {
  double trials;       ///< Independent values of z and w.
  double probability;  ///< That the peak's sum of powers passes the threshold.
};

/// The independent motions that one level of a screen tries. Some peaks hide behind others in their
/// window, and noise fitted the shares that are seen.
double motions_tried(const AccelPlan& screen, int harmonics, const NoisePeak& peak) {
  const AccelSettings& settings = screen.settings;
  const double z_range = settings.resample ? static_cast<double>(screen.resample_trials.size()) *
                                                 ResamplePlan{screen}.drift_per_trial() * peak.r
                                           : 4.0 * settings.max_z_index() / harmonics;
  const double w_range = 2.0 * settings.wmax / harmonics;
  const double seen_in_z = settings.resample ? 1.2 : 0.85;
  constexpr double kSeenInW = 0.4;
  return (1.0 + seen_in_z * peak.trials_in(z_range, kVarianceOfZ)) *
         (1.0 + kSeenInW * peak.trials_in(w_range, kVarianceOfW));
}

/// Scoring moves z and w from each template, so it also finds a peak that loses this share of its
/// power there. Such peaks fill a patch around the template, and the patches may overlap.
double orbits_tried(const AccelPlan& screen, const NoisePeak& peak, double loss) {
  constexpr double kSeen = 1.3;  // Noise fitted both.
  constexpr double kPatch = 1.6;
  const double patch = 1.0 - kPatch * peak.depth() * std::log1p(-loss);
  const double trials_per_s = peak.trials_in(peak.r / screen.spectrum.duration_s, 1.0);
  return kSeen * patch * screen.settings.orbits->distinct(std::sqrt(patch) / trials_per_s);
}

Chance chance_at(const AccelPlan& screen, int level, const NoisePeak& peak, double loss) {
  const int harmonics = 1 << level;
  if (!screen.half_bins.contains(static_cast<Index>(2.0 * harmonics * peak.r))) {
    return {1.0, 0.0};
  }
  // The root of a sum of powers is nearly Gaussian. The grid loses some of it.
  constexpr double kScatter = 0.6;
  constexpr double kLossOnGrid = 0.2;
  const double share = peak.shares[std::min<std::size_t>(harmonics, peak.shares.size()) - 1];
  const double root = std::sqrt(peak.depth() * share * (1.0 - loss) + harmonics - 0.75);
  return {screen.settings.orbits ? orbits_tried(screen, peak, loss)
                                 : motions_tried(screen, harmonics, peak),
          normal_below((root - kLossOnGrid - std::sqrt(screen.thresholds[level])) / kScatter)};
}

/// The fewer harmonics a level sums, the more drifts it reaches. At each drift, the level that is
/// likeliest to see the peak decides.
double drifts_covered(const AccelPlan& plan, const NoisePeak& peak) {
  std::vector<Chance> chances;
  for (const AccelPlan* screen : {&plan, plan.narrow.get()}) {
    for (int level = 0; screen != nullptr && level < screen->levels(); ++level) {
      for (const double loss : {0.0, 0.15, 0.3, 0.45, 0.6}) {
        if (loss == 0.0 || screen->settings.orbits) {
          chances.push_back(chance_at(*screen, level, peak, loss));
        }
      }
    }
  }
  std::ranges::sort(chances, std::greater<>(), &Chance::probability);
  double reached = 0.0;
  double covered = 0.0;
  for (const auto& [trials, probability] : chances) {
    covered += std::max(0.0, trials - reached) * probability;
    reached = std::max(reached, trials);
  }
  return covered;
}

}  // namespace

double screened_peaks(const AccelPlan& screen) {
  // Scoring then takes a falling share of the time as a search grows.
  return screen.settings.screened_peaks * std::pow(screen.trials.front() / kSurveyTrials, 0.4);
}

void plan_screens(AccelPlan& plan) {
  lower_thresholds(plan, 0);
  if (const int harmonics = plan.settings.harmonics; harmonics >= 8 && harmonics < kMaxHarmonics) {
    AccelSettings settings = plan.settings;
    settings.zmax = settings.wmax = 0;
    settings.resample.reset();
    settings.orbits.reset();
    settings.harmonics = kMaxHarmonics;
    settings.coherent = false;
    AccelPlan narrow =
        plan_accel_search(settings, plan.spectrum, std::make_shared<const TemplateBank>(0, 0, 1));
    lower_thresholds(narrow, plan.levels());
    plan.narrow = std::make_shared<const AccelPlan>(std::move(narrow));
  }
}

PulseTrials count_coherent_trials(const AccelPlan& plan, const RelatedTrials& dms, double low_r,
                                  double high_r) {
  /// The share of the peaks that the search for each one's top reaches. It is fitted to noise.
  constexpr double kReached = 0.6;
  PulseTrials trials;
  trials.add(std::max(low_r, kLeastScoredR),
             std::min(high_r, 0.5 * static_cast<double>(plan.half_bins.end)),
             static_cast<double>(plan.spectrum.bins.end), [&](const NoisePeak& peak) {
               const double rms_hz = peak.rms_harmonic * peak.r / plan.spectrum.duration_s;
               return kReached * drifts_covered(plan, peak) * dms.independent(rms_hz, peak.depth());
             });
  return trials;
}

}  // namespace stretto
