#include "stretto/beam/trial_dms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "stretto/dedisp/dm_plan.hpp"

namespace stretto {
namespace {

/// A DM that rounding puts up to this fraction of a step past the highest is still searched.
constexpr double kStepRounding = 1e-6;

double choose_high_dm(const TrialDmSettings& settings, const RawShape& shape,
                      const WarningHandler& warn) {
  constexpr double kDefault = TrialDmSettings::kDefaultHighDm;
  if (settings.high_dm) {
    if (*settings.high_dm < settings.low_dm) {
      throw UsageError(
          fmt::format("-hidm {} is below -lodm {}", *settings.high_dm, settings.low_dm));
    }
    return *settings.high_dm;
  }
  if (settings.low_dm > kDefault) {
    throw UsageError(fmt::format("-lodm is above {}, so give -hidm too", kDefault));
  }
  const double unit_sweep_s = sweep_s_per_dm(shape.freq_mhz.front(), shape.freq_mhz.back());
  const double half_s = 0.5 * shape.duration_s();
  if (kDefault * unit_sweep_s <= half_s) {
    return kDefault;
  }
  const double highest = std::max(settings.low_dm, std::floor(half_s / unit_sweep_s));
  warn(fmt::format("DMs end at {}, whose sweep takes half of the data; -hidm sets another limit",
                   highest));
  return highest;
}

DedispersionSettings stepped_range(const TrialDmSettings& settings, const RawShape& shape,
                                   const WarningHandler& warn) {
  if (settings.count && settings.high_dm) {
    throw UsageError("-numdms and -hidm exclude each other");
  }
  if (settings.samples.value_or(0) % 2 != 0) {
    throw UsageError("-numout must be even");
  }
  const double count =
      settings.count
          ? static_cast<double>(*settings.count)
          : std::floor((choose_high_dm(settings, shape, warn) - settings.low_dm) / *settings.step +
                       kStepRounding) +
                1;
  if (count > kMaxTrials) {
    throw UsageError(fmt::format("that step gives {} DMs; the limit is {}", count, kMaxTrials));
  }
  return {.dms = evenly_spaced_dms(settings.low_dm, *settings.step, static_cast<Index>(count)),
          .downsample = settings.downsample,
          .output_samples = settings.samples.value_or(0)};
}

}  // namespace

std::vector<DedispersionSettings> choose_trial_dms(const TrialDmSettings& settings,
                                                   const RawShape& shape, double header_coherent_dm,
                                                   Index block_spectra,
                                                   const WarningHandler& warn) {
  if (settings.step) {
    return {stepped_range(settings, shape, warn)};
  }
  const double high_dm = choose_high_dm(settings, shape, warn);
  if (high_dm == settings.low_dm || shape.layout.channels == 1) {
    return {{.dms = DmRange{.low_dm = settings.low_dm, .trials = 1}.dms()}};
  }
  const DmPlan plan = plan_dms({.sampling = sampling_of(shape),
                                .low_dm = settings.low_dm,
                                .high_dm = high_dm,
                                .coherent_dm = settings.coherent_dm.value_or(header_coherent_dm),
                                .block_spectra = block_spectra});
  std::vector<DedispersionSettings> ranges;
  ranges.reserve(plan.ranges.size());
  for (const DmRange& range : plan.ranges) {
    ranges.push_back({.dms = range.dms(), .downsample = range.downsample});
  }
  return ranges;
}

}  // namespace stretto
