// rfifind: finds the channels and intervals of an observation that hold interference.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "common/cleaning_options.hpp"
#include "common/compute.hpp"
#include "common/raw_options.hpp"
#include "common/tool.hpp"
#include "rfifind/outputs.hpp"
#include "stretto/formats/index_list.hpp"
#include "stretto/formats/mask_files.hpp"
#include "stretto/measure_cells.hpp"

namespace stretto {
namespace {

struct Options {
  std::string root;
  double interval_s = 30.0;
  std::optional<Index> blocks;
  bool no_compute = false;
  FlaggingSettings flagging;
  std::string channels;
  std::string intervals;
};

void declare(CommandLine& command_line, Options& options) {
  FlaggingSettings& flagging = options.flagging;
  command_line.option("o", options.root, "Write TEXT_rfifind.mask and the rest (required)");
  command_line.option("time", options.interval_s, {0.0, 1e6},
                      "Seconds in an interval, rounded to whole blocks");
  command_line.option("blocks", options.blocks, {1, 1e9},
                      "Blocks in an interval: PSRFITS rows, or 2400 spectra each");
  command_line.option("timesig", flagging.time_sigma, {0.0, 1e9},
                      "Mask a cell whose mean or deviation strays by this many sigma");
  command_line.option("freqsig", flagging.freq_sigma, {0.01, 1e4},
                      "Mask a cell with a Fourier power of this many sigma");
  command_line.option("chanfrac", flagging.channel_fraction, {0.0, 1.0},
                      "Mask an interval whole if more than this fraction of it is bad");
  command_line.option("intfrac", flagging.interval_fraction, {0.0, 1.0},
                      "Mask a channel whole if more than this fraction of it is bad");
  command_line.option("zapchan", options.channels, "Mask these channels, such as 0:15,300");
  command_line.option("zapints", options.intervals, "Mask these intervals");
  command_line.flag("nocompute", options.no_compute, "Make a new mask from the saved statistics");
  command_line.ignore("wapp");
  command_line.ignore("numwapps", "N");
  command_line.ignore("window");
  for (const char* name : {"xwin", "rfixwin"}) {
    command_line.refuse(name, "plots go only to files");
  }
  command_line.refuse("rfips", "periodic signals are masked, but not listed or plotted one by one");
}

CellGrid grid_for(const Options& options, const RawData& raw) {
  const RawFileInfo& file = raw.files().front();
  const Index block = file.format == RawFormat::psrfits ? file.row_spectra : kUsualBlockSpectra;
  const double wanted =
      options.blocks
          ? static_cast<double>(*options.blocks)
          : options.interval_s / (static_cast<double>(block) * raw.shape().sample_time_s);
  const double spectra = static_cast<double>(block) * std::max(1.0, std::floor(wanted + 0.5));
  try {
    const CellGrid grid = plan_cells(raw.shape(), static_cast<Index>(std::min(spectra, 1e18)));
    if (grid.cells() > kMaxMaskCells) {
      throw InputError(fmt::format("a mask cannot have {} cells", grid.cells()));
    }
    return grid;
  } catch (const InputError& error) {
    throw InputError(file.path, fmt::format("{}; change -time or -blocks", error.what()));
  }
}

CellStatistics saved_statistics(Tool& tool, const Options& options, const RawData& raw) {
  const Path path = rfifind_path(options.root, ".stats");
  CellStatistics statistics = read_statistics(path);
  const CellGrid& grid = statistics.grid;
  if (grid.channels != raw.shape().layout.channels ||
      grid.intervals != ceil_div(raw.shape().spectra, grid.interval_spectra)) {
    throw InputError(path, "has other channels or another length than the raw data");
  }
  const CommandLine& command_line = tool.command_line();
  if ((command_line.given("time") || options.blocks) && grid != grid_for(options, raw)) {
    throw InputError(path,
                     fmt::format("has intervals of {} spectra, which -nocompute cannot change",
                                 grid.interval_spectra));
  }
  for (const char* name : {"clip", "noclip", "zerodm", "mask"}) {
    if (command_line.given(name)) {
      tool.console().warn(fmt::format("-{} cannot change the statistics that are saved", name));
    }
  }
  return statistics;
}

FlaggingSettings flagging_for(Tool& tool, const Options& options, const CellGrid& grid,
                              const CleaningPlan& cleaning) {
  FlaggingSettings settings = options.flagging;
  if (tool.command_line().given("zapchan")) {
    settings.channels = parse_index_list(options.channels, grid.channels, "-zapchan");
  }
  if (tool.command_line().given("zapints")) {
    settings.intervals = parse_index_list(options.intervals, grid.intervals, "-zapints");
  }
  for (int channel = 0; channel < grid.channels; ++channel) {
    if (cleaning.ignored_channels()[channel] != 0) {
      settings.channels.push_back(channel);
    }
  }
  return settings;
}

void run(Tool& tool) {
  Options options;
  tool.declare_inputs("SIGPROC or PSRFITS files of one observation, in any order");
  declare(tool.command_line(), options);
  const CleaningOptions cleaning_options(tool.command_line());
  const RawOptions raw_options(tool.command_line());
  Compute compute(tool);
  tool.parse();
  if (options.root.empty()) {
    throw UsageError("-o is required; see --help");
  }
  if (options.blocks && tool.command_line().given("time")) {
    throw UsageError("-time and -blocks exclude each other");
  }

  const WarningHandler warn = tool.console().warning_handler();
  const RawData raw = tool.monitor().time(
      "open", [&] { return RawData(tool.inputs(), raw_options.overrides(), warn); });
  const auto asked = cleaning_options.plan(raw, tool.console());
  const auto cleaning =
      asked ? asked : std::make_shared<CleaningPlan>(raw.shape(), CleaningSettings{});
  CellStatistics statistics;
  if (options.no_compute) {
    statistics = saved_statistics(tool, options, raw);
  }
  const CellGrid grid = options.no_compute ? statistics.grid : grid_for(options, raw);
  const FlaggingSettings settings = flagging_for(tool, options, grid, *cleaning);
  RfifindOutputs outputs(options.root, raw);

  if (!options.no_compute) {
    statistics = measure_cells(compute.resources(), grid, *cleaning, raw);
    raw.report_replacements(warn);
  }
  const Flagging flagging =
      tool.monitor().time("flag", [&] { return flag_cells(statistics, settings); });
  const RfiMask mask = make_mask(grid, flagging, settings, raw.shape(), raw.observation().start);
  const Findings findings{statistics, flagging, mask};
  tool.monitor().time("write", [&] { outputs.commit(findings); });
  print_summary(findings, tool.console());
  tool.monitor().time("plot", [&] { outputs.plot(findings, warn); });
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  return stretto::Tool::main(argc, argv, "rfifind",
                             "Find interference in raw data, and write a mask that removes it.",
                             stretto::run);
}
