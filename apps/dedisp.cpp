// dedisp: from raw data to one time series for each trial DM.
#include <fmt/core.h>

#include <optional>
#include <string>

#include "common/barycentre_options.hpp"
#include "common/compute.hpp"
#include "common/raw_options.hpp"
#include "common/tool.hpp"
#include "stretto/dedisperse.hpp"
#include "stretto/formats/dedispersed_files.hpp"
#include "stretto/formats/text.hpp"

namespace stretto {
namespace {

constexpr int kUsualDmDecimals = 2;

struct Options {
  std::string root;
  double low_dm = 0.0;
  double dm_step = 1.0;
  Index dm_count = 10;
  int downsample = 1;
  std::optional<Index> output_samples;
  std::optional<int> dm_decimals;
  bool no_clipping = false;
};

void declare(CommandLine& command_line, Options& options) {
  constexpr double kMaxDm = 1e7;
  command_line.option("o", options.root, "Write TEXT_DM<dm>.dat and .inf (required)");
  command_line.option("lodm", options.low_dm, {0.0, kMaxDm}, "The lowest DM (cm^-3 pc)");
  command_line.option("dmstep", options.dm_step, {0.0, kMaxDm}, "The step between DMs");
  command_line.option("numdms", options.dm_count, {1, kMaxTrials}, "The number of DMs");
  command_line.option("downsamp", options.downsample, {1, kMaxDownsample},
                      "Average this many spectra into each sample");
  command_line.option("numout", options.output_samples, {1, kMaxSpectra},
                      "Cut or pad to this many samples [the next length that transforms fast]");
  command_line.option("dmprec", options.dm_decimals, {0, kMaxDmDecimals},
                      "Decimals of the DM in file names [2, or as many as tell the DMs apart]");
  command_line.flag("noclip", options.no_clipping, "Do not clip bursts of interference");
}

/// The rest of prepsubband's options.
void refuse_others(CommandLine& command_line) {
  for (const char* name : {"nsub", "sub", "subdm", "runavg"}) {
    command_line.refuse(name, "each channel is shifted by its own delay, with no sub-bands");
  }
  for (const char* name : {"clip", "mask", "zerodm", "ignorechan"}) {
    command_line.refuse(name, "interference is not removed");
  }
  for (const char* name : {"start", "offset"}) {
    command_line.refuse(name, "the output starts with the first spectrum");
  }
  for (const char* name : {"wapp", "numwapps", "window"}) {
    command_line.refuse(name, "only SIGPROC and PSRFITS files are read");
  }
}

DedispersionSettings settings_from(const Options& options) {
  DedispersionSettings settings;
  settings.downsample = options.downsample;
  settings.output_samples = options.output_samples.value_or(0);
  for (Index trial = 0; trial < options.dm_count; ++trial) {
    // 3 * 0.1 is not the 0.3 that the user means, and the .inf would show the difference.
    const double dm = options.low_dm + static_cast<double>(trial) * options.dm_step;
    settings.dms.push_back(parse_real(fmt::format("{:.14g}", dm)).value_or(dm));
  }
  return settings;
}

int choose_dm_decimals(const Options& options, const std::vector<double>& dms) {
  const int decimals = distinct_dm_decimals(dms, options.dm_decimals.value_or(kUsualDmDecimals));
  if (options.dm_decimals && decimals != *options.dm_decimals) {
    throw UsageError(fmt::format("with -dmprec {} two DMs would share a file; they need {}",
                                 *options.dm_decimals, decimals));
  }
  return decimals;
}

DedispersionPlan plan_for(const RawData& raw, DedispersionSettings settings) {
  try {
    return {raw.shape(), std::move(settings)};
  } catch (const InputError& error) {
    throw InputError(raw.files().front().path, error.what());
  }
}

void warn_of_departures(const Options& options, int dm_decimals, Console& console) {
  if (!options.no_clipping) {
    console.warn("the output is unclipped, as with -noclip");
  }
  if (!options.dm_decimals && dm_decimals != kUsualDmDecimals) {
    console.warn(fmt::format("the DMs are so close that file names have {} decimals", dm_decimals));
  }
}

void run(Tool& tool) {
  Options options;
  tool.declare_inputs("SIGPROC or PSRFITS files of one observation, in any order");
  declare(tool.command_line(), options);
  refuse_others(tool.command_line());
  const BarycentreOptions barycentre_options(tool.command_line());
  const RawOptions raw_options(tool.command_line());
  Compute compute(tool);
  tool.parse();
  if (options.root.empty()) {
    throw UsageError("-o is required; see --help");
  }
  DedispersionSettings settings = settings_from(options);
  const int dm_decimals = choose_dm_decimals(options, settings.dms);

  const WarningHandler warn = tool.console().warning_handler();
  const RawData raw = tool.monitor().time(
      "open", [&] { return RawData(tool.inputs(), raw_options.overrides(), warn); });
  settings.barycentre = tool.monitor().time("plan", [&] {
    return barycentre_options.track(raw, raw_options.overrides(), tool.console());
  });
  const DedispersionPlan plan = plan_for(raw, std::move(settings));
  DedispersedFiles files(options.root, plan, dm_decimals, describe_series(raw, plan));

  const Resources resources = compute.resources();
  warn_of_departures(options, dm_decimals, tool.console());
  if (const auto& track = plan.barycentre()) {
    tool.console().print(
        fmt::format("Average topocentric velocity (c) = {:.7g}\n", track->velocity));
  }
  dedisperse(resources, plan, {0, plan.trials()}, raw, files);
  files.commit();
  raw.report_replacements(warn);
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  return stretto::Tool::main(argc, argv, "dedisp",
                             "Dedisperse raw data into one time series for each trial DM.",
                             stretto::run);
}
