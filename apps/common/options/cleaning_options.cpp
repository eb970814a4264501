#include "common/options/cleaning_options.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "stretto/formats/base/index_list.hpp"
#include "stretto/formats/rfi/mask_files.hpp"

namespace stretto {
namespace {

constexpr double kMaxClipSigma = 1000.0;
constexpr double kStartTolerance_days = 1e-9;
constexpr double kIntervalTolerance = 1e-6;
constexpr double kHeavyClipping_percent = 10.0;

/// A mask for other data would be applied to the wrong samples, and nothing would show it.
void check_mask(const RfiMask& mask, const Path& path, const RawData& raw, Console& console) {
  const RawShape& shape = raw.shape();
  const auto refuse = [&](const std::string& masks, const std::string& datas) {
    throw InputError(path, fmt::format("the mask is for {}, but the data have {}", masks, datas));
  };
  if (mask.grid.channels != shape.layout.channels) {
    refuse(fmt::format("{} channels", mask.grid.channels), std::to_string(shape.layout.channels));
  }
  if (const double start_mjd = raw.observation().start.days();
      !(std::abs(mask.start_mjd - start_mjd) <= kStartTolerance_days)) {
    refuse(fmt::format("a start at MJD {:.10f}", mask.start_mjd),
           fmt::format("one at {:.10f}", start_mjd));
  }
  if (const double time_s = mask.interval_s / static_cast<double>(mask.grid.interval_spectra);
      !(std::abs(time_s / shape.sample_time_s - 1.0) <= kIntervalTolerance)) {
    refuse(fmt::format("samples of {:.9g} s", time_s),
           fmt::format("samples of {:.9g} s", shape.sample_time_s));
  }
  // Only a warning, since PRESTO mislabels the channels of an ascending SIGPROC band.
  if (!(std::abs(mask.low_channel_mhz - shape.freq_mhz.front()) <= shape.channel_width_mhz / 2)) {
    console.warn(
        fmt::format("{}: the mask's lowest channel is at {:.9g} MHz, and the data's at {:.9g}",
                    path.string(), mask.low_channel_mhz, shape.freq_mhz.front()));
  }
  // PRESTO leaves out the spectra after its last whole block.
  if (const Index covered = mask.grid.intervals * mask.grid.interval_spectra;
      shape.spectra - covered >= kDefaultBlockSpectra) {
    console.warn(fmt::format(
        "{}: the mask covers {} of the {} spectra; in the rest only its whole channels are masked",
        path.string(), covered, shape.spectra));
  }
}

double percent_of(const RemovedSamples& removed, Index samples) {
  return 100.0 * static_cast<double>(samples) / static_cast<double>(removed.read);
}

}  // namespace

CleaningOptions::CleaningOptions(CommandLine& command_line) : command_line_(command_line) {
  command_line.section("Cleaning");
  command_line.file("mask", mask_file_, "Replace what this .mask lists; its .stats lies beside it");
  command_line.option("clip", clip_sigma_, {0.0, kMaxClipSigma},
                      "Replace spectra whose sum is this many deviations out");
  command_line.flag("noclip", no_clipping_, "Do not clip bursts of interference");
  command_line.flag("zerodm", zero_dm_, "Subtract the signal at DM 0, in place of clipping");
  command_line.option("ignorechan", ignored_channels_,
                      "Set channels to 0: a list such as 0:9,40, or a file that holds one");
}

double CleaningOptions::clip_sigma() const {
  if (!no_clipping_ && !zero_dm_) {
    return clip_sigma_;
  }
  if (no_clipping_ && command_line_.given("clip") && clip_sigma_ > 0.0) {
    throw UsageError("-clip and -noclip contradict each other");
  }
  return 0.0;
}

CleaningSettings CleaningOptions::broadband_settings(Console& console) const {
  CleaningSettings settings{.clip_sigma = clip_sigma(), .zero_dm = zero_dm_};
  if (zero_dm_ && command_line_.given("clip") && clip_sigma_ > 0.0) {
    console.warn("-clip has no effect with -zerodm");
  }
  return settings;
}

CleaningSettings CleaningOptions::settings(const RawData& raw, Console& console) const {
  CleaningSettings settings = broadband_settings(console);
  settings.block_spectra = raw.block_spectra();
  if (command_line_.given("ignorechan")) {
    settings.ignored_channels =
        read_index_list(ignored_channels_, raw.shape().layout.channels, "-ignorechan");
  }
  if (command_line_.given("mask")) {
    add_mask(mask_file_, raw, console, settings);
  }
  return settings;
}

std::shared_ptr<const CleaningPlan> CleaningOptions::plan(const RawData& raw,
                                                          Console& console) const {
  return plan_cleaning(raw, settings(raw, console));
}

void add_mask(const Path& path, const RawData& raw, Console& console, CleaningSettings& settings) {
  MaskAndStatistics files = read_mask_and_statistics(path);
  check_mask(files.mask, path, raw, console);
  settings.mask = std::move(files.mask);
  settings.statistics = std::move(files.statistics);
}

std::shared_ptr<const CleaningPlan> plan_cleaning(const RawData& raw,
                                                  const CleaningSettings& settings) {
  if (!settings.any()) {
    return nullptr;
  }
  return with_file_context(
      raw.path(), [&] { return std::make_shared<const CleaningPlan>(raw.shape(), settings); });
}

std::string describe_removed(const RemovedSamples& removed) {
  return fmt::format("{:.3f}% of the samples: {:.3f}% masked or ignored, {:.3f}% clipped",
                     percent_of(removed, removed.masked + removed.clipped),
                     percent_of(removed, removed.masked), percent_of(removed, removed.clipped));
}

void report_removed(const RemovedSamples& removed, Console& console) {
  if (removed.read == 0) {
    return;
  }
  console.note("removed " + describe_removed(removed));
  if (percent_of(removed, removed.clipped) > kHeavyClipping_percent) {
    console.warn(fmt::format(
        "clipping replaced {:.1f}% of the samples; for a bright source or a restless baseline, try "
        "-noclip or -zerodm",
        percent_of(removed, removed.clipped)));
  }
}

}  // namespace stretto
