#include "psrsearch/dry_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "library/beam/description.hpp"
#include "library/beam/host_memory.hpp"
#include "stretto/backend/processor_speed.hpp"
#include "stretto/beam/beam_schedule.hpp"
#include "stretto/formats/base/text.hpp"
#include "stretto/formats/fold/fold_outputs.hpp"

namespace stretto {
namespace {

constexpr Index kMaskCellDiskBytes = 16;
/// The memory that an H100 has left for the time series of a pass.
constexpr Index kAssumedGpuBytes = 40 * kGibibyte;
constexpr double kStart_s = 1.0;

struct MemoryNeeds {
  Index passes = 0;
  Index block_bytes = 0;   ///< The time series of the largest pass.
  Index series_bytes = 0;  ///< The time series of all trial DMs.
  Footprint stages;
};

MemoryNeeds memory_needs(const BeamPlan& plan, Range trials, std::span<const Resources> devices) {
  MemoryNeeds needs;
  Index last_range = -1;
  for (const BeamPass& pass : schedule_beam(devices, plan, std::array{trials})) {
    ++needs.passes;
    needs.block_bytes = std::max(needs.block_bytes, pass.block_bytes);
    needs.series_bytes += pass.block_bytes;
    if (std::exchange(last_range, pass.range) != pass.range) {
      const Footprint own = beam_stage_bytes(devices.front(), plan, pass.range);
      const Index one_series = pass.block_bytes / pass.trials.size();
      needs.stages = {std::max(needs.stages.least, own.least + one_series),
                      std::max(needs.stages.preferred, own.preferred)};
    }
  }
  return needs;
}

double time_s(const Beam& beam, Range trials, Index reads, const ProcessorSpeed& speed) {
  const BeamPlan& plan = beam.plan();
  const RawShape& shape = beam.raw().shape();
  double seconds = kStart_s + static_cast<double>(reads) *
                                  static_cast<double>(shape.spectra * shape.layout.channels) /
                                  speed.raw_samples_s;
  for (Index range = 0; range < std::ssize(plan.ranges); ++range) {
    if (const Range own = intersect(trials, plan.trials_of(range)); !own.empty()) {
      seconds += static_cast<double>(own.size()) * plan.trial_time_s(range, speed);
    }
  }
  return seconds;
}

std::string format_section(const char* title, const std::vector<Detail>& details) {
  std::string text = fmt::format("{}\n", title);
  for (const Detail& detail : details) {
    text += fmt::format("  {:<32} = {}\n", detail.name, printable(detail.value));
  }
  return text;
}

std::string mebibytes(Index bytes) {
  return std::to_string(ceil_div(bytes, kMebibyte));
}

std::string whole(double value) {
  return fmt::format("{:.0f}", std::ceil(value));
}

}  // namespace

std::string describe_run(const BeamConfig& config, const Beam& beam,
                         std::span<const Resources> devices) {
  const Range trials = beam.own_trials();
  const Resources& first = devices.front();
  const MemoryNeeds needs = memory_needs(beam.plan(), trials, devices);
  const RawShape& shape = beam.raw().shape();
  const Index cells = beam.mask_recipe() ? beam.mask_recipe()->grid.cells() : 0;
  const Index folds = config.shard ? 0 : config.list.folds;
  const Index listed = config.shard ? trials.size() : beam.plan().trials();
  // Making the mask and folding each cost about as much as reading the data four times.
  const Index other_reads =
      4 * ((cells > 0 ? 1 : 0) + (folds > 0 ? 1 : 0)) + (beam.cleaning().is_full ? 2 : 0);
  const int threads = first.threads * static_cast<int>(devices.size());
  const Index gpu_passes =
      std::max(std::ssize(beam.plan().ranges), ceil_div(needs.series_bytes, kAssumedGpuBytes));
  const double gpu_s = time_s(beam, trials, gpu_passes + other_reads, gpu_speed());
  const double cpu_s = time_s(beam, trials, needs.passes + other_reads, cpu_speed(threads));

  const std::vector<Detail> here = {
      {"Backend", fmt::format("{}, {} x {}", first.backend.info().name, devices.size(),
                              first.backend.info().device)},
      {"Trials", fmt::format("{} of {}", trials.size(), beam.plan().trials())},
      {"Passes", std::to_string(needs.passes)},
      {"Budget of a device (MiB)", mebibytes(first.memory_bytes)},
      {"Series of a pass (MiB)", mebibytes(needs.block_bytes)},
      {"Least working memory (MiB)", mebibytes(needs.stages.least)},
      {"Ample working memory (MiB)",
       mebibytes(
           std::min(first.memory_bytes,
                    needs.block_bytes + std::max(needs.block_bytes, 4 * needs.stages.preferred)))},
  };
  const std::vector<Detail> estimates = {
      {"Other host memory (MiB)", mebibytes(other_host_bytes(config, beam))},
      {"Disk (MiB)", mebibytes(cells * kMaskCellDiskBytes + listed * kTrialBytes +
                               folds * fold_output_bytes(shape))},
      {"CPU threads", std::to_string(threads)},
      {"Time on the CPU (s)", whole(cpu_s)},
      {"Time on one H100 (s)", whole(gpu_s)},
      {"H100s for real time", whole((gpu_s - kStart_s) / shape.duration_s())},
  };
  return format_section("Observation", describe_observation(beam.raw())) +
         format_section("Cleaning", describe_cleaning(beam)) +
         format_section("Search", describe_search(beam)) + format_section("On this machine", here) +
         format_section("Estimates", estimates);
}

}  // namespace stretto
