#include "stretto/single_pulse/pulse_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "stretto/base/error.hpp"

namespace stretto {
namespace {

/// The widest boxcar that is allowed, in samples.
double width_limit(const PulseSettings& settings, double sample_time_s) {
  if (settings.max_width_s == 0.0 && !settings.wide) {
    return kDefaultWidestPulse;
  }
  const double limit_s = settings.max_width_s > 0.0 ? settings.max_width_s : kDefaultWidePulse_s;
  // The 1e-9 keeps a limit of a whole number of samples from being rounded down.
  return std::max(2.0, limit_s / sample_time_s + 1e-9);
}

int count_widths(double widest) {
  return static_cast<int>(
      std::ranges::count_if(kPulseWidths, [&](int width) { return width <= widest; }));
}

void add_blocks(Range stretch, Index length, std::vector<PulseBlock>& blocks) {
  const Index window = std::min(length, stretch.size());
  for (Index begin = stretch.begin; begin < stretch.end; begin = blocks.back().samples.end) {
    const Index first = std::min(begin, stretch.end - window);
    blocks.push_back(
        {{begin, std::min(round_up(begin + 1, length), stretch.end)}, {first, first + window}});
  }
}

/// `plan` has all but its widths, its blocks and the later rungs.
PulsePlan complete(PulsePlan plan) {
  constexpr int kLongestRun = 10'000'000;  // A width in samples then fits an int.
  // A boxcar needs this many times its width beside it, to measure a baseline and the noise.
  constexpr double kWidthsInSeries = 8.0;
  Index end = 0;
  Index longest = 0;
  for (const Range& stretch : plan.recorded) {
    require(end <= stretch.begin && stretch.end <= plan.samples, "recorded stretches are in order");
    add_blocks(stretch, plan.settings.block_samples, plan.blocks);
    end = stretch.end;
    longest = std::max(longest, stretch.size());
  }
  double widest = width_limit(plan.settings, plan.sample_time_s);
  if (plan.settings.wide) {
    widest = std::min(widest, std::max(static_cast<double>(longest) / kWidthsInSeries, 2.0));
    if (widest >= (kNarrowestOnRung + 1) * kRungSamples && plan.run < kLongestRun) {
      PulsePlan next{.settings = plan.settings,
                     .samples = plan.samples / kRungSamples,
                     .sample_time_s = plan.sample_time_s * kRungSamples,
                     .recorded = {},
                     .blocks = {},
                     .run = plan.run * kRungSamples};
      for (const Range& stretch : plan.recorded) {
        if (const Range whole{ceil_div(stretch.begin, kRungSamples), stretch.end / kRungSamples};
            whole.begin < whole.end) {
          next.recorded.push_back(whole);
        }
      }
      plan.next_rung = std::make_shared<const PulsePlan>(complete(std::move(next)));
      widest = kDefaultWidestPulse;
    }
  }
  plan.widths = count_widths(widest);
  return plan;
}

}  // namespace

bool stands_out(double snr, double width, double wide_snr, double wide_width) {
  // A pulse's peak may be this many times its mean, and noise adds to it.
  constexpr double kPeakOverMean = 2.0;
  constexpr double kNoiseSnr = 6.0;
  constexpr double kLeastRatio = 8.0;
  return wide_width >= kLeastRatio * width &&
         snr > kPeakOverMean * wide_snr * std::sqrt(width / wide_width) + kNoiseSnr;
}

bool needs_dm(const PulsePlan& rung, std::span<const double> rising_dms, Index trial,
              double sweep_s_per_dm) {
  const auto sweep = [&](Index of) {
    return std::floor(rising_dms[of] * sweep_s_per_dm / rung.sample_time_s);
  };
  return rung.run == 1 || trial == 0 || sweep(trial) != sweep(trial - 1);
}

void PulseSettings::validate() const {
  if (!(threshold > 0.0 && threshold <= 1e6)) {
    throw UsageError(fmt::format("the threshold, {:g}, must be over 0 and at most 1e6", threshold));
  }
  if (!(max_width_s >= 0.0)) {
    throw UsageError("the widest boxcar cannot be negative");
  }
  if (block_samples < kDefaultPulseBlock || block_samples > kLongestPulseBlock) {
    throw UsageError(
        fmt::format("a block must have {} to {} samples", kDefaultPulseBlock, kLongestPulseBlock));
  }
  if (max_events < 1) {
    throw UsageError("at least one event of a series must be kept");
  }
}

Index PulsePlan::block_from(Index sample) const {
  return std::ranges::partition_point(
             blocks, [&](const PulseBlock& block) { return block.samples.end <= sample; }) -
         blocks.begin();
}

PulsePlan plan_pulse_search(const PulseSettings& settings, Index samples, double sample_time_s,
                            std::vector<Range> recorded) {
  settings.validate();
  require(samples > 0 && sample_time_s > 0.0, "a series has a length and a duration");
  return complete({settings, samples, sample_time_s, std::move(recorded), {}});
}

}  // namespace stretto
