#include "library/preparation/cleaning.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "library/preparation/masking.hpp"
#include "stretto/formats/base/index_list.hpp"
#include "stretto/formats/rfi/mask_files.hpp"
#include "stretto/rfi/compute_rfi_stats.hpp"

namespace stretto {
namespace {

constexpr double kStartTolerance_days = 1e-9;
constexpr double kIntervalTolerance = 1e-6;
constexpr double kHeavyClipping_percent = 10.0;

/// Checks that the mask was made for these data. Otherwise it would silently replace the wrong
/// samples.
void check_mask(const RfiMask& mask, const Path& path, const RawData& raw,
                const WarningHandler& warn) {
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
  // This is only a warning, because PRESTO mislabels the channels of an ascending SIGPROC band.
  if (!(std::abs(mask.low_channel_mhz - shape.freq_mhz.front()) <= shape.channel_width_mhz / 2)) {
    warn(fmt::format("{}: the mask's lowest channel is at {:.9g} MHz, and the data's at {:.9g}",
                     path.string(), mask.low_channel_mhz, shape.freq_mhz.front()));
  }
  // PRESTO's masks omit the spectra after the last whole block, so a shortfall of less than a block
  // gets no warning.
  if (const Index covered = mask.grid.intervals * mask.grid.interval_spectra;
      shape.spectra - covered >= kDefaultBlockSpectra) {
    warn(fmt::format(
        "{}: the mask covers {} of the {} spectra; in the rest only its whole channels are masked",
        path.string(), covered, shape.spectra));
  }
}

double percent_of(const RemovedSamples& removed, Index samples) {
  return 100.0 * static_cast<double>(samples) / static_cast<double>(removed.read);
}

}  // namespace

CleaningSettings cleaning_settings(const CleaningConfig& config, const RawData& raw,
                                   const WarningHandler& warn) {
  CleaningSettings settings{
      .clip_sigma = config.mode == CleaningMode::none ? 0.0 : config.clip_sigma,
      .zero_dm = config.zero_dm,
      .block_spectra = raw.block_spectra(),
      .is_full = config.mode == CleaningMode::full};
  if (settings.is_full && recorded_intervals(MaskConfig().grid(raw), raw.shape()).empty()) {
    warn(
        fmt::format("{}: has no stretch without gaps that is long enough to level, so it is "
                    "cleaned as with --clean presto",
                    raw.path().string()));
    settings.is_full = false;
  }
  if (config.ignored_channels) {
    settings.ignored_channels =
        read_index_list(*config.ignored_channels, raw.shape().layout.channels, "-ignorechan");
  }
  if (config.mask_file) {
    add_mask(*config.mask_file, raw, warn, settings);
  }
  return settings;
}

void add_mask(const Path& path, const RawData& raw, const WarningHandler& warn,
              CleaningSettings& settings) {
  MaskAndStatistics files = read_mask_and_statistics(path);
  check_mask(files.mask, path, raw, warn);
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

void report_removed(const RemovedSamples& removed, const Messages& messages) {
  if (removed.read == 0) {
    return;
  }
  messages.note("removed " + describe_removed(removed));
  if (percent_of(removed, removed.clipped) > kHeavyClipping_percent) {
    messages.warn(fmt::format(
        "clipping replaced {:.1f}% of the samples; for a restless baseline, try -noclip or -zerodm",
        percent_of(removed, removed.clipped)));
  }
}

}  // namespace stretto
