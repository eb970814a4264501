#include "stretto/ffa/ffa_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>

#include "stretto/accel/rescoring.hpp"
#include "stretto/base/significance.hpp"
#include "stretto/search/related_trials.hpp"

namespace stretto {
namespace {

constexpr double kMinPeriodSamples = 16.0;
constexpr double kMaxTurns = 4e6;  // FfaGrid::shift() stays within 32 bits.
/// The running sum has at least this many samples in a bin, if the series does.
constexpr double kSamplesPerBin = 1.5;

/// The periods at which the default number of bins doubles.
constexpr std::array kFinerFrom_s = {0.5, 2.0};

/// Cuts the periods into bands of an octave or less. Returns their edges.
std::vector<double> band_edges(double low_s, double high_s) {
  std::vector<double> edges = {low_s};
  for (const double limit_s : {kFinerFrom_s[0], kFinerFrom_s[1], high_s}) {
    const double start_s = edges.back();
    if (const double end_s = std::min(limit_s, high_s); end_s > start_s) {
      const auto count = static_cast<int>(std::ceil(std::log2(end_s / start_s) - 1e-9));
      for (int i = 1; i < count; ++i) {
        edges.push_back(start_s * std::pow(end_s / start_s, 1.0 * i / count));
      }
      edges.push_back(end_s);
    }
  }
  return edges;
}

int bins_for(const FfaSettings& settings, double period_s, double sample_time_s) {
  const auto doublings =
      std::ranges::count_if(kFinerFrom_s, [=](double from_s) { return period_s >= from_s; });
  const double wanted = settings.bins.value_or(256 << doublings);
  const double bins = std::clamp<double>(0.75 * period_s / sample_time_s, kMinFfaBins, wanted);
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(bins)));
}

/// The fewest merges, as even as possible, that join at least this many segments.
std::vector<int> radices_for(double segments) {
  const double merges = std::max(1.0, std::ceil(std::log(segments) / std::log(kMaxFfaRadix)));
  std::vector<int> radices;
  for (auto left = static_cast<int>(merges); left > 0; --left) {
    const auto radix = static_cast<int>(std::ceil(std::pow(segments, 1.0 / left)));
    segments /= radices.emplace_back(std::clamp(radix, 2, kMaxFfaRadix));
  }
  return radices;
}

FfaBand plan_band(const FfaPlan& plan, double low_s, double high_s, int bins) {
  FfaBand band{low_s, high_s, {bins, plan.settings.drift_step}, 1, {}, {}};
  const double low_r = plan.duration_s / high_s;
  const double high_r = plan.duration_s / low_s;
  band.radices = radices_for(0.5 * high_r);
  band.grid.segments =
      std::reduce(band.radices.begin(), band.radices.end(), 1, std::multiplies<>());
  const double samples_per_bin = static_cast<double>(plan.samples) / high_r / bins;
  band.decimation = static_cast<int>(
      std::bit_floor(static_cast<unsigned>(std::max(1.0, samples_per_bin / kSamplesPerBin))));
  band.grid.samples = static_cast<int>(plan.samples / band.decimation);
  const double coarse_step = 1.0 * band.grid.segments * band.grid.drift_step / bins;
  band.coarse = {static_cast<Index>(low_r / coarse_step),
                 static_cast<Index>(std::ceil(high_r / coarse_step))};
  return band;
}

/// The ranked S/N of a boxcar that a few dozen peaks of noise exceed.
float screen_snr(const FfaPlan& plan) {
  constexpr double kPeaks = 16.0;
  double trials = 0.0;
  for (const FfaBand& band : plan.bands) {
    trials += static_cast<double>(band.coarse.size() * band.floats_per_coarse());
  }
  return static_cast<float>(sigma_of_power(std::log(std::max(trials / kPeaks, 1e3)), 1, 1.0));
}

/// The probability that the screen of a band passes a peak. A boxcar matches a share of the pulse,
/// and the rest of its sum is other noise, of which the screen takes the best nearby.
double chance_of_screen(const FfaPlan& plan, const FfaBand& band, const NoisePeak& peak) {
  constexpr double kBoxcarShare = 0.93;
  constexpr double kSmear_bins = 1.6;
  constexpr double kBestNearby = 0.8;
  const double share =
      kBoxcarShare / std::sqrt(std::hypot(1.0, kSmear_bins / (peak.duty_cycle * band.grid.bins)));
  return normal_below(
      (plan.trials.ranked_snr(share * peak.snr, peak.r, peak.duty_cycle) - plan.screen_snr) /
          std::sqrt(1.0 - share * share) +
      kBestNearby);
}

}  // namespace

void FfaSettings::validate() const {
  if (!(min_period_s > 0.0 && min_period_s < max_period_s)) {
    throw UsageError(fmt::format("the range of periods, {} to {} s, is empty or not positive",
                                 min_period_s, max_period_s));
  }
  if (bins && (*bins < kMinFfaBins || *bins > kMaxFfaBins ||
               !std::has_single_bit(static_cast<unsigned>(*bins)))) {
    throw UsageError(fmt::format("the number of bins must be a power of two from {} to {}",
                                 kMinFfaBins, kMaxFfaBins));
  }
  if (drift_step < 1 || drift_step > kMaxFfaDriftStep || !(sigma > 0.0 && sigma <= 1000.0)) {
    throw UsageError("the drift step must be 1 or 2, and sigma above 0 and at most 1000");
  }
}

Index FfaPlan::bands_below(double period_s) const {
  return std::ranges::count_if(
      bands, [=](const FfaBand& band) { return band.low_period_s < period_s * (1.0 - 1e-9); });
}

FfaPlan plan_ffa(const FfaSettings& settings, const SeriesShape& shape) {
  settings.validate();
  FfaPlan plan{settings, shape.values / 2, shape.duration_s};
  const double sample_time_s = shape.duration_s / static_cast<double>(shape.values);
  const std::vector<double> edges =
      band_edges(std::max(settings.min_period_s, kMinPeriodSamples * sample_time_s),
                 std::min(settings.max_period_s, shape.duration_s / kLeastScoredR));
  std::vector<int> bins;
  double samples = 0.0;
  for (const double period_s : std::span(edges).first(edges.size() - 1)) {
    bins.push_back(bins_for(settings, period_s, sample_time_s));
    samples = std::max(samples, kSamplesPerBin * bins.back() * shape.duration_s / period_s);
  }
  if (bins.empty()) {
    return plan;
  }
  // A power of two transforms fastest, and any decimation divides it. Zeros pad a short spectrum.
  samples = std::min(samples, static_cast<double>(shape.values));
  if (shape.duration_s / edges.front() > kMaxTurns || samples > 0x1p30) {
    throw InputError(fmt::format("is too long to fold at periods down to {:g} s", edges.front()));
  }
  plan.samples = static_cast<Index>(std::bit_ceil(static_cast<unsigned>(samples)));
  for (std::size_t i = 0; i < bins.size(); ++i) {
    plan.bands.push_back(plan_band(plan, edges[i], edges[i + 1], bins[i]));
  }
  plan.screen_snr = screen_snr(plan);
  plan.trials = count_ffa_trials(plan, std::array{0.0}, 0.0, 0.0, HUGE_VAL);
  plan.false_alarms = std::make_shared<const FalseAlarms>(plan.trials.false_alarms(plan.trials));
  return plan;
}

std::vector<double> periods_needed(const FfaSettings& settings, std::span<const double> rising_dms,
                                   double sweep_s_per_dm) {
  constexpr double kStepInTurns = 0.006;  // The nearest DM then smears a pulse by at most 0.3%.
  std::vector<double> periods_s(rising_dms.size(), HUGE_VAL);
  for (std::size_t i = 1; i + 1 < rising_dms.size() && sweep_s_per_dm > 0.0; ++i) {
    // A DM is taken for an octave if it is the first to reach a multiple of the octave's step.
    const auto is_taken = [&](double period_s) {
      const double step = kStepInTurns * period_s / sweep_s_per_dm;
      return std::floor(rising_dms[i] / step) > std::floor(rising_dms[i - 1] / step);
    };
    periods_s[i] = 0.0;
    for (double low_s = settings.min_period_s; is_taken(low_s);) {
      periods_s[i] = low_s *= 2.0;
    }
  }
  return periods_s;
}

PulseTrials count_ffa_trials(const FfaPlan& plan, std::span<const double> rising_dms,
                             double sweep_s_per_dm, double min_period_s, double max_period_s) {
  /// The share of the peaks that the search for each one's top reaches. It is fitted to noise.
  constexpr double kReached = 0.85;
  const std::vector<double> needed_s = periods_needed(plan.settings, rising_dms, sweep_s_per_dm);
  const auto end_r = static_cast<double>(plan.spectrum_bins);
  PulseTrials trials(PulseTrials::Shares::by_kind);
  for (Index i = 0; i < std::ssize(plan.bands); ++i) {
    const FfaBand& band = plan.bands[i];
    const Index count = std::ranges::count_if(
        needed_s, [&](double period_s) { return plan.bands_below(period_s) > i; });
    const RelatedTrials dms = dm_trials(
        count,
        (rising_dms.back() - rising_dms.front()) / std::max(1.0, static_cast<double>(count - 1)),
        sweep_s_per_dm, 0.5 * plan.duration_s / end_r);
    trials.add(plan.duration_s / std::min(band.high_period_s, max_period_s),
               plan.duration_s / std::max(band.low_period_s, min_period_s), end_r,
               [&](const NoisePeak& peak) {
                 return kReached * chance_of_screen(plan, band, peak) *
                        dms.independent(peak.rms_harmonic * peak.r / plan.duration_s, peak.depth());
               });
  }
  return trials;
}

}  // namespace stretto
