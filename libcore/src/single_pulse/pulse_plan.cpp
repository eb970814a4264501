#include "stretto/single_pulse/pulse_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "stretto/base/error.hpp"

namespace stretto {
namespace {

int count_widths(double max_width_s, double sample_time_s) {
  // The 1e-9 keeps a limit of a whole number of samples from being rounded down.
  const double widest =
      max_width_s > 0.0 ? std::max(2.0, max_width_s / sample_time_s + 1e-9) : kDefaultWidestPulse;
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

}  // namespace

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
  PulsePlan plan{settings, samples, sample_time_s, std::move(recorded), {}, 0};
  plan.widths = count_widths(settings.max_width_s, sample_time_s);
  Index end = 0;
  for (const Range& stretch : plan.recorded) {
    require(end <= stretch.begin && stretch.end <= samples, "recorded stretches are in order");
    add_blocks(stretch, settings.block_samples, plan.blocks);
    end = stretch.end;
  }
  return plan;
}

}  // namespace stretto
