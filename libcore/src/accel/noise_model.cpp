// The count is a sum over the grid of three probabilities multiplied: that a point exceeds the
// threshold, that it is then higher than its neighbours on each axis, and that sifting keeps it.
#include "stretto/accel/noise_model.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <optional>

#include "accel/noise_survival.hpp"
#include "stretto/base/error.hpp"
#include "stretto/base/significance.hpp"

namespace stretto {
namespace {

using std::numbers::ln2;
using std::numbers::pi;

constexpr double kLogOfNone = -std::numeric_limits<double>::infinity();

/// A peak that is seen at several harmonic levels gives one candidate, so n levels count as n to
/// this power. The value is fitted to simulations.
constexpr double kHarmonicLevelsExponent = 0.7;

constexpr double kZStep = 2.0;

// The variance over the observation, in rad^2, of the phase that one step of the grid adds. For w,
// it excludes the part that a change of r cancels.
constexpr double kRStepVariance = 4.0 * pi * pi * 0.5 * 0.5 / 12.0;
constexpr double kZStepVariance = 4.0 * pi * pi * kZStep * kZStep / 720.0;
constexpr double kWStepVariance = 4.0 * pi * pi * kWStep * kWStep / 100800.0;

/// Neighbouring points of one axis, represented by one `typical` value.
struct Stretch {
  double points;
  double typical;
};

/// Splits `first` to `end` into geometric stretches, each ending at `ratio` times its start.
std::vector<Stretch> growing_stretches(double first, double end, double ratio) {
  std::vector<Stretch> stretches;
  while (first < end) {
    const double next = std::min(end, first * ratio);
    stretches.push_back({next - first, 0.5 * (first + next)});
    first = next;
  }
  return stretches;
}

/// Groups the templates of the highest harmonic by the number of bins over which they drift.
std::vector<Stretch> template_drifts(const SearchExtent& extent) {
  constexpr double kRatio = 3.0;
  const auto axis = [](int limit, double step) {
    std::vector<Stretch> steps = growing_stretches(0.5, limit / step + 0.5, kRatio);
    for (Stretch& stretch : steps) {
      stretch = {2.0 * stretch.points, step * stretch.typical};
    }
    steps.push_back({1.0, 0.0});
    return steps;
  };
  std::vector<Stretch> drifts;
  for (const Stretch z : axis(extent.zmax, kZStep)) {
    for (const Stretch w : axis(extent.wmax, kWStep)) {
      drifts.push_back({z.points * w.points, std::hypot(z.typical, w.typical / 8.0)});
    }
  }
  return drifts;
}

/// Resampling trial j drifts by 8 j / N times its bin. `points` are fractions of all the trials.
std::vector<Stretch> resampled_drifts(const SearchExtent& extent, double bin) {
  constexpr Index kMaxParts = 16;
  const Range trials = extent.resample_trials;
  const auto parts = static_cast<double>(std::min(kMaxParts, trials.size()));
  std::vector<Stretch> drifts;
  for (int part = 0; part < parts; ++part) {
    const double trial = static_cast<double>(trials.begin) - 0.5 +
                         (part + 0.5) * static_cast<double>(trials.size()) / parts;
    drifts.push_back(
        {1.0 / parts, 8.0 * std::abs(trial) * bin / static_cast<double>(extent.samples)});
  }
  return drifts;
}

/// One step shifts the series by 4 u (1 - u) samples at the fraction u of its length, rounded to
/// half a sample.
RelatedTrials acceleration_trials(const SearchExtent& extent) {
  if (extent.resample_trials.empty()) {
    return {};
  }
  const double sample_time_s = extent.duration_s / static_cast<double>(extent.samples);
  return {extent.resample_trials.size(), 4.0 * sample_time_s / std::sqrt(180.0),
          sample_time_s / 2.0};
}

/// How a normalised power departs from a unit exponential, because the noise level is estimated.
struct LevelError {
  double variance = 0.0;  ///< The relative variance of the estimated level.
  double rise = 0.0;      ///< The fraction by which a peak raises its own level.
  double mean_power = 1.0;
};

/// The error of the level at `bin`, for a peak of this power that is spread over `spread` bins.
LevelError level_error(const SearchExtent& extent, double bin, double spread, double power) {
  if (extent.normalisation == Normalisation::local_power) {
    constexpr double kBins = 2 * (AccelPlan::kLocalPowerFar - AccelPlan::kLocalPowerNear + 1);
    double overlap = 0.0;  // The mean fraction of the peak's power in one of the noise bins.
    for (int offset = AccelPlan::kLocalPowerNear; offset <= AccelPlan::kLocalPowerFar; ++offset) {
      overlap += 2.0 / kBins * std::max(0.0, 1.0 - offset / spread) / spread;
    }
    return {1.0 / (kBins + spread - 1.0), (power - 2.0) * overlap,
            1.0 / (extent.local_power_factor * (kBins - 1.0))};
  }
  if (extent.normalisation == Normalisation::photon && !extent.whitened) {
    return {};
  }
  // After whitening, the longer window of the normalisation changes nothing more. Interpolating
  // between two medians has 2/3 of the variance of one, and puts 3/4 of the weight on the nearer.
  const double window = extent.whitened ? std::clamp(6.0 * std::log(bin), 6.0, 200.0)
                                        : static_cast<double>(extent.median_bins);
  const double varying_bins = std::hypot(window * (extent.whitened ? 3.0 / 2 : 1.0), spread);
  const double rising_bins = std::hypot(window * (extent.whitened ? 4.0 / 3 : 1.0), spread);
  // A median rises with the number of bins that a peak lifts above it, not with their power.
  const auto lift = [spread](double peak) {
    return -std::expm1(-ln2 * (peak - 1.0) / spread) * spread / ln2;
  };
  return {1.0 / (ln2 * ln2 * varying_bins), (lift(power) - lift(2.0)) / rising_bins};
}

/// The log probability that a sum of unit exponentials exceeds `power` after division by a noise
/// level. The level is gamma-distributed with this variance, and preserves the sum's mean.
double log_tail(double power, int harmonics, double variance) {
  if (variance == 0.0) {
    return log_false_alarm(power, harmonics, 1.0);
  }
  const double shape = 1.0 + 1.0 / variance;
  const double odds = power * variance;
  double term = 1.0;
  double sum = 1.0;
  for (int j = 1; j < harmonics; ++j) {
    term *= (shape + j - 1) / j * odds / (1.0 + odds);
    sum += term;
  }
  return std::log(sum) - shape * std::log1p(odds);
}

struct PointTail {
  double log_chance;
  double level;  ///< Estimated over true noise level, averaged over sums this high.
};

/// The tail of the sum at one grid point. Each harmonic has its own noise level and a random share
/// of the power. Together they act as one level with 2 / (harmonics + 1) of the variance.
PointTail point_tail(const SearchExtent& extent, int harmonics, double bin, double drift,
                     double power) {
  const double share = 2.0 / (harmonics + 1);
  const double middle = 0.5 * (harmonics + 1) / harmonics;
  const LevelError error = level_error(extent, middle * bin, 1.0 + middle * drift, share * power);
  const double variance = share * error.variance;
  return {log_tail(power * (1.0 + error.rise) / error.mean_power, harmonics, variance),
          (1.0 + harmonics * variance) / (1.0 + power * variance)};
}

/// The independent trials among `related`, for a sum whose highest harmonic is at `frequency_hz`.
double independent_trials(const RelatedTrials& related, int harmonics, double frequency_hz,
                          double depth) {
  const double mean_square = (harmonics + 1.0) * (harmonics + 0.5) / (3.0 * harmonics * harmonics);
  return related.independent(std::sqrt(mean_square) * frequency_hz, depth);
}

/// The half bins of the highest harmonic at which sifting allows the period.
Range listed_half_bins(const SearchExtent& extent, const SiftCuts& sifting, int harmonics) {
  const auto half_bin = [&](double period_s) {
    return static_cast<Index>(std::min(std::ceil(2.0 * harmonics * extent.duration_s / period_s),
                                       static_cast<double>(extent.half_bins.end)));
  };
  return intersect(extent.half_bins,
                   {half_bin(sifting.max_period_s), half_bin(sifting.min_period_s)});
}

/// Counts the noise peaks at one harmonic level of a search, at which `harmonics` are summed.
class HarmonicLevel {
 public:
  HarmonicLevel(const SearchExtent& extent, const RelatedTrials& dms, const SiftCuts* sifting,
                int harmonics, double trials)
      : extent_(extent),
        dms_(dms),
        accelerations_(acceleration_trials(extent)),
        harmonics_(harmonics) {
    Range counted = extent.half_bins;
    if (sifting != nullptr) {
      const double threshold = power_of_sigma(extent.least_sigma, harmonics, trials);
      survival_.emplace(*sifting, dms, harmonics, threshold, peaks_per_bin(threshold));
      counted = listed_half_bins(extent, *sifting, harmonics);
    }
    for (const Stretch half_bins : growing_stretches(static_cast<double>(counted.begin),
                                                     static_cast<double>(counted.end), 3.0)) {
      bands_.push_back(make_band(half_bins));
    }
  }

  struct Peaks {
    double log_count = kLogOfNone;
    double kept = 1.0;  ///< The fraction that sifting keeps, of the peaks up to next_power.
  };

  Peaks peaks_above(double power, double next_power) const {
    const double depth = depth_of(power);
    // The number of peaks falls exponentially, which sets their mean power between the two.
    const double scale = std::max(1.0, power) / excess_of(power);
    const double gap = next_power - power;
    const double mean_power = power + scale - gap / std::expm1(gap / scale);
    double log_all = kLogOfNone;
    double log_with_hits = kLogOfNone;
    for (const Band& band : bands_) {
      const PointTail tail = sum_over_drifts(band, power);
      double all = 0.0;
      double with_hits = 0.0;
      for (const Part& part : band.parts) {
        const double points =
            part.half_bins * independent_trials(dms_, harmonics_, part.frequency_hz, depth);
        all += points;
        if (survival_) {
          with_hits += points * survival_->with_hits(mean_power, tail.level, part.retention);
        }
      }
      const double log_each =
          tail.log_chance + std::log(independent_trials(accelerations_, harmonics_,
                                                        band.bin / extent_.duration_s, depth));
      log_all = log_of_sum(log_all, log_each + std::log(all));
      log_with_hits = log_of_sum(log_with_hits, log_each + std::log(with_hits));
    }
    Peaks peaks{log_all + std::log(peaks_per_point(depth))};
    if (survival_) {
      peaks.kept = std::max(kMinKeptFraction,
                            std::exp(log_with_hits - log_all) * survival_->other_tests(mean_power));
    }
    return peaks;
  }

  bool is_empty() const { return bands_.empty(); }

 private:
  /// A floor that keeps the table's logarithms finite for any sifting settings.
  static constexpr double kMinKeptFraction = 1e-6;

  /// The probability of enough hits falls steeply with frequency, so a band is split into parts.
  struct Part {
    double half_bins;
    double frequency_hz;
    NoiseSurvival::Retention retention;
  };
  struct Band {
    double bin;
    std::vector<Stretch> drifts;
    std::vector<Part> parts;
  };

  double excess_of(double power) const { return std::max(1.0, power - harmonics_ + 1.0); }
  double depth_of(double power) const {
    return std::pow(excess_of(power), 2) / std::max(1.0, power);
  }

  /// The peaks per bin of the fundamental in one series, in the middle of the searched range.
  double peaks_per_bin(double power) const {
    const double middle =
        0.5 * static_cast<double>(extent_.half_bins.begin + extent_.half_bins.end);
    const Band band = make_band({.points = 1.0, .typical = middle});
    const double depth = depth_of(power);
    return 2.0 * harmonics_ * std::exp(sum_over_drifts(band, power).log_chance) *
           independent_trials(accelerations_, harmonics_, band.bin / extent_.duration_s, depth) *
           peaks_per_point(depth);
  }

  Band make_band(Stretch half_bins) const {
    constexpr double kPartRatio = 1.25;
    const double bin = 0.5 * half_bins.typical;
    Band band{
        bin,
        extent_.resample_trials.empty() ? template_drifts(extent_) : resampled_drifts(extent_, bin),
        {}};
    for (const Stretch part :
         growing_stretches(half_bins.typical - 0.5 * half_bins.points,
                           half_bins.typical + 0.5 * half_bins.points, kPartRatio)) {
      const double frequency_hz = 0.5 * part.typical / extent_.duration_s;
      band.parts.push_back(
          {part.points, frequency_hz,
           survival_ ? survival_->retention(frequency_hz) : NoiseSurvival::Retention{}});
    }
    return band;
  }

  /// Sums the probabilities over all drifts at one half bin, and averages the level.
  PointTail sum_over_drifts(const Band& band, double power) const {
    PointTail sum{kLogOfNone, 0.0};
    double points = 0.0;
    for (const Stretch drift : band.drifts) {
      const PointTail tail = point_tail(extent_, harmonics_, band.bin, drift.typical, power);
      sum.log_chance = log_of_sum(sum.log_chance, std::log(drift.points) + tail.log_chance);
      sum.level += drift.points * tail.level;
      points += drift.points;
    }
    return {sum.log_chance, sum.level / points};
  }

  /// Harmonic k of h is rounded to the grid, so it takes a whole step in k of h cases.
  double peaks_per_point(double depth) const {
    const double moving = 0.5 * (harmonics_ + 1) / harmonics_;
    const auto share = [&](double points, double step_variance) {
      return independent_share(points, depth, moving * step_variance);
    };
    return share(static_cast<double>(extent_.half_bins.size()), kRStepVariance) *
           share(1.0 + 2.0 * extent_.zmax / kZStep, kZStepVariance) *
           share(1.0 + 2.0 * extent_.wmax / kWStep, kWStepVariance);
  }

  const SearchExtent& extent_;
  const RelatedTrials& dms_;
  RelatedTrials accelerations_;
  int harmonics_;
  std::optional<NoiseSurvival> survival_;
  std::vector<Band> bands_;
};

}  // namespace

SearchExtent search_extent(const AccelPlan& plan, bool whitened) {
  SearchExtent extent{.half_bins = plan.half_bins,
                      .duration_s = plan.spectrum.duration_s,
                      .zmax = 2 * plan.max_z_index(),
                      .wmax = plan.settings.wmax,
                      .resample_trials = plan.resample_trials,
                      .samples = 2 * plan.spectrum.bins.end,
                      .trials = plan.trials,
                      .least_sigma = plan.settings.sigma,
                      .normalisation = plan.settings.normalisation,
                      .local_power_factor = plan.local_power_factor,
                      .whitened = whitened};
  if (!plan.windows.empty()) {
    extent.median_bins = plan.windows.back().measured.size();
  }
  return extent;
}

FalseAlarms count_false_alarms(const SearchExtent& extent, const RelatedTrials& dms,
                               const SiftCuts* sifting) {
  require(extent.half_bins.begin > 0 && !extent.half_bins.empty() && extent.duration_s > 0.0 &&
              extent.median_bins > 0 && (extent.resample_trials.empty() || extent.samples > 0) &&
              (dms.count == 1 || (dms.count > 1 && dms.sample_time_s > 0.0)),
          "false alarms are those of a search of something");
  const double log_distinct =
      (kHarmonicLevelsExponent - 1.0) * std::log(static_cast<double>(extent.trials.size()));
  FalseAlarms::LogCounts log_counts;
  log_counts.fill(kLogOfNone);
  int harmonics = 1;
  for (const double trials : extent.trials) {
    const HarmonicLevel sum_level(extent, dms, sifting, harmonics, trials);
    // From the highest sigma down, each node adds the peaks below the next node that sifting keeps.
    double next_power =
        power_of_sigma(FalseAlarms::sigma_of_node(FalseAlarms::kNodes), harmonics, trials);
    double log_next = kLogOfNone;
    double log_kept = kLogOfNone;
    for (int node = FalseAlarms::kNodes - 1; node >= 0 && !sum_level.is_empty(); --node) {
      const double power =
          power_of_sigma(std::max(FalseAlarms::sigma_of_node(node), 1e-3), harmonics, trials);
      const auto [log_count, kept] = sum_level.peaks_above(power, next_power);
      const double share_between = std::max(0.0, -std::expm1(log_next - log_count));
      log_kept = log_of_sum(log_kept, log_count + std::log(kept * share_between));
      log_counts[node] = log_of_sum(log_counts[node], log_distinct + log_kept);
      next_power = power;
      log_next = log_count;
    }
    harmonics *= 2;
  }
  return FalseAlarms(log_counts);
}

}  // namespace stretto
