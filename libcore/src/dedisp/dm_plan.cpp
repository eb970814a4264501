#include "stretto/dedisp/dm_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "stretto/base/band.hpp"
#include "stretto/base/dispersion.hpp"
#include "stretto/base/error.hpp"

namespace stretto {
namespace {

constexpr std::array kDmSteps = {0.01, 0.02, 0.03, 0.05, 0.1,  0.2,  0.3,   0.5,   1.0,  2.0,
                                 3.0,  5.0,  10.0, 20.0, 30.0, 50.0, 100.0, 200.0, 300.0};
constexpr int kDownsampleLimit = 260;
/// The factor by which one smearing may exceed another that it is matched to.
constexpr double kSmearingTolerance = 1.2;
/// Sub-bands may smear by this fraction of a step's smearing or of a sample, whichever is less.
constexpr double kSubbandShare = 0.8;
/// A range ends where the smearing in a channel is this many times all the other smearing.
constexpr double kChannelDominance = 2.0;

/// The sweep of a DM across `width_mhz` about the centre of the band.
double sweep_s(const Sampling& sampling, double dm, double width_mhz) {
  return dispersion_delay_s(std::abs(dm), sampling.centre_mhz - 0.5 * width_mhz) -
         dispersion_delay_s(std::abs(dm), sampling.centre_mhz + 0.5 * width_mhz);
}

double step_smearing_s(const Sampling& sampling, double dm_step) {
  return sweep_s(sampling, 0.5 * dm_step, sampling.bandwidth_mhz);
}

double subband_smearing_s(const DmPlanSettings& settings, double subband_dm_step) {
  const Sampling& sampling = settings.sampling;
  return settings.subbands == 0
             ? 0.0
             : sweep_s(sampling, 0.5 * subband_dm_step, sampling.bandwidth_mhz / settings.subbands);
}

double channel_smearing_s(const DmPlanSettings& settings, double dm) {
  const Sampling& sampling = settings.sampling;
  return sweep_s(sampling, dm - settings.coherent_dm, sampling.channel_width_mhz());
}

/// The least smearing in a channel among 10000 evenly spaced DMs, as PRESTO computes it.
double least_channel_smearing_s(const DmPlanSettings& settings) {
  constexpr double kIntervals = 9999.0;
  const double span = settings.high_dm - settings.low_dm;
  const double place = std::clamp((settings.coherent_dm - settings.low_dm) / span, 0.0, 1.0);
  return channel_smearing_s(settings,
                            settings.low_dm + std::round(place * kIntervals) * (span / kIntervals));
}

void check_settings(const DmPlanSettings& settings) {
  const auto demand = [](bool holds, const std::string& otherwise) {
    if (!holds) {
      throw UsageError(otherwise);
    }
  };
  const auto is_dm = [](double dm) { return dm >= 0.0 && dm <= kMaxPlannedDm; };
  const Sampling& sampling = settings.sampling;
  demand(is_dm(settings.low_dm) && is_dm(settings.high_dm) && is_dm(settings.coherent_dm),
         fmt::format("DMs must be 0 to {:.0f}", kMaxPlannedDm));
  demand(settings.low_dm < settings.high_dm,
         fmt::format("the high DM, {}, is not above the low DM, {}", settings.high_dm,
                     settings.low_dm));
  demand(sampling.bandwidth_mhz > 0.0 && sampling.channels > 0 && sampling.sample_time_s > 0.0 &&
             std::isfinite(sampling.sample_time_s),
         "the bandwidth, the channels and the sample time must be positive");
  demand(sampling.centre_mhz > 0.5 * sampling.bandwidth_mhz,
         fmt::format("a band of {} MHz about {} MHz reaches down to 0 MHz", sampling.bandwidth_mhz,
                     sampling.centre_mhz));
  demand(std::isnormal(sweep_s(sampling, 1.0, sampling.channel_width_mhz())),
         "the channels are too narrow to show any dispersion");
  demand(settings.subbands >= 0 && settings.subbands <= sampling.channels,
         fmt::format("{} channels cannot make {} sub-bands", sampling.channels, settings.subbands));
  demand(settings.block_spectra > 0 && settings.processors > 0 && settings.resolution_s >= 0.0,
         "the block and the processors must be positive, and the resolution not negative");
}

ResolutionLimits find_limits(const DmPlan& plan, const std::vector<int>& factors) {
  const DmPlanSettings& settings = plan.settings;
  const double sample_time_s = settings.sampling.sample_time_s;
  ResolutionLimits limits;
  limits.finest = plan.least_smearing(settings.low_dm + 0.5 * kDmSteps.front());
  limits.least_channel_s = least_channel_smearing_s(settings);
  limits.best_s = std::max(
      {settings.resolution_s, limits.least_channel_s, limits.finest.step_s, sample_time_s});
  limits.is_set_by_channels = kSmearingTolerance * limits.least_channel_s > limits.best_s;
  const double acceptable_s = std::max(limits.best_s, kSmearingTolerance * limits.least_channel_s);
  limits.is_oversampled = acceptable_s > sample_time_s;
  for (const int factor : factors) {
    // In milliseconds, so that a tie such as 5 x 0.064 against 0.32 rounds as in PRESTO.
    if (factor * (1000.0 * sample_time_s) < 1000.0 * acceptable_s) {
      limits.downsample = factor;
    }
  }
  limits.ideal_dm_step =
      limits.downsample * sample_time_s / step_smearing_s(settings.sampling, 1.0);
  return limits;
}

/// Chooses a range's DM steps. It has no trials yet.
PlannedRange start_range(const DmPlanSettings& settings, double low_dm, int downsample) {
  const Sampling& sampling = settings.sampling;
  const double downsampled_s = downsample * sampling.sample_time_s;
  PlannedRange range{{low_dm, kDmSteps.front(), 0, downsample}};
  for (const double step : kDmSteps) {
    if (step_smearing_s(sampling, step) < kSmearingTolerance * downsampled_s) {
      range.dm_step = step;
    }
  }
  if (settings.subbands > 0) {
    const double allowed_s =
        kSubbandShare * std::min(step_smearing_s(sampling, range.dm_step), downsampled_s);
    const double pairs = allowed_s / subband_smearing_s(settings, 2.0 * range.dm_step);
    range.trials_per_call = 2 * static_cast<Index>(std::clamp(pairs, 1.0, 0x1p40));
    range.subband_dm_step = static_cast<double>(range.trials_per_call) * range.dm_step;
  }
  return range;
}

/// The DM from which the next downsampling costs little.
double crossover_dm(const DmPlan& plan, const PlannedRange& range) {
  const Sampling& sampling = plan.settings.sampling;
  const double others_s = plan.smearing(range, plan.settings.coherent_dm).total_s();
  // The delay goes as 1 / f^2, so a narrow channel spans 2 * width / f of it.
  const double channel_per_dm_s = 2.0 * dispersion_delay_s(1.0, sampling.centre_mhz) *
                                  sampling.channel_width_mhz() / sampling.centre_mhz;
  return plan.settings.coherent_dm + kChannelDominance * others_s / channel_per_dm_s;
}

/// Gives a range enough trials to reach about `end_dm`, in whole calls for every processor.
void fill_range(PlannedRange& range, double end_dm, int processors) {
  const auto needed = static_cast<Index>(std::ceil((end_dm - range.low_dm) / range.dm_step));
  if (range.trials_per_call == 0) {
    range.trials = round_up(needed, processors);
    return;
  }
  // This divides DMs, not counts, so that rounding adds a call wherever it does in PRESTO's table.
  const auto full_calls = static_cast<Index>(
      std::ceil(static_cast<double>(needed) * range.dm_step / range.subband_dm_step));
  const Index calls = round_up(full_calls, processors);
  if (calls != full_calls) {
    range.trials_per_call = std::max<Index>(1, needed / calls);
  }
  range.trials = calls * range.trials_per_call;
}

void share_work(std::vector<PlannedRange>& ranges) {
  double total = 0.0;
  for (PlannedRange& range : ranges) {
    range.work_fraction = static_cast<double>(range.trials) / range.downsample;
    total += range.work_fraction;
  }
  for (PlannedRange& range : ranges) {
    range.work_fraction /= total;
  }
}

}  // namespace

Sampling sampling_of(const RawShape& raw) {
  const int channels = raw.layout.channels;
  const double filled_mhz = channels * raw.channel_width_mhz;
  const double gaps_mhz = (channels - 1) * (mean_spacing_mhz(raw.freq_mhz, raw.channel_width_mhz) -
                                            raw.channel_width_mhz);
  return {0.5 * (raw.freq_mhz.front() + raw.freq_mhz.back()), filled_mhz + gaps_mhz, channels,
          raw.sample_time_s, gaps_mhz == 0.0 ? 1.0 : filled_mhz / (filled_mhz + gaps_mhz)};
}

bool is_alike(const Sampling& a, const Sampling& b) {
  const auto agree = [](double x, double y) { return std::abs(x - y) <= 0.01 * std::max(x, y); };
  return agree(a.centre_mhz, b.centre_mhz) && agree(a.bandwidth_mhz, b.bandwidth_mhz) &&
         agree(a.channels, b.channels) && agree(a.sample_time_s, b.sample_time_s);
}

double DmRange::dm(Index trial) const {
  return std::round((low_dm + static_cast<double>(trial) * dm_step) * 1e9) / 1e9;
}

std::vector<double> DmRange::dms() const {
  std::vector<double> values(trials);
  for (Index trial = 0; trial < trials; ++trial) {
    values[trial] = dm(trial);
  }
  return values;
}

double Smearing::total_s() const {
  return std::hypot(std::hypot(sampling_s, downsampled_s, step_s), subband_s, channel_s);
}

Smearing DmPlan::smearing(const PlannedRange& range, double dm) const {
  const Sampling& sampling = settings.sampling;
  return {sampling.sample_time_s, range.downsample * sampling.sample_time_s,
          step_smearing_s(sampling, range.dm_step),
          subband_smearing_s(settings, range.subband_dm_step), channel_smearing_s(settings, dm)};
}

Smearing DmPlan::least_smearing(double dm) const {
  return smearing({{dm, kDmSteps.front(), 1, 1}}, dm);
}

std::vector<int> downsampling_factors(Index block_spectra) {
  const auto divides = [&](int factor) {
    return factor < kDownsampleLimit && block_spectra % factor == 0;
  };
  std::vector<int> divisors;
  for (int factor = 1; factor < kDownsampleLimit; ++factor) {
    if (divides(factor)) {
      divisors.push_back(factor);
    }
  }
  const auto are_close = [](int a, int b) { return 2 * b < 3 * a; };
  if (std::ranges::adjacent_find(divisors, are_close) == divisors.end()) {
    return divisors;
  }
  std::vector<int> factors = {1};
  for (;;) {
    const int last = factors.back();
    const int least = (3 * last + 1) / 2;
    const auto next = std::ranges::lower_bound(divisors, least);
    if (next == divisors.end()) {
      return factors;
    }
    factors.push_back(*next != least && divides(2 * last) ? 2 * last : *next);
  }
}

DmPlan plan_dms(const DmPlanSettings& settings) {
  check_settings(settings);
  const std::vector<int> factors = downsampling_factors(settings.block_spectra);
  DmPlan plan{settings, {}, {}};
  plan.limits = find_limits(plan, factors);
  auto factor = std::ranges::find(factors, plan.limits.downsample);
  for (double dm = settings.low_dm; dm < settings.high_dm && factor != factors.end(); ++factor) {
    PlannedRange range = start_range(settings, dm, *factor);
    const bool is_last = *factor == factors.back();
    const double end_dm =
        is_last ? settings.high_dm : std::min(settings.high_dm, crossover_dm(plan, range));
    if (end_dm <= dm) {
      continue;
    }
    fill_range(range, end_dm, settings.processors);
    // Shortened calls can stop short of high_dm, and no later range would cover the rest.
    while (is_last && range.end_dm() < end_dm - 1e-9) {
      range.trials += settings.processors * std::max<Index>(1, range.trials_per_call);
    }
    dm = range.end_dm();
    plan.ranges.push_back(range);
  }
  share_work(plan.ranges);
  return plan;
}

std::vector<double> evenly_spaced_dms(double low_dm, double dm_step, Index count) {
  std::vector<double> dms(count);
  for (Index trial = 0; trial < count; ++trial) {
    const std::string rounded =
        fmt::format("{:.14g}", low_dm + static_cast<double>(trial) * dm_step);
    std::from_chars(rounded.data(), rounded.data() + rounded.size(), dms[trial]);
  }
  return dms;
}

}  // namespace stretto
