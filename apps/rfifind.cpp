// rfifind: finds the channels and intervals of an observation that hold interference.
#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "common/cli/compute.hpp"
#include "common/cli/tool.hpp"
#include "common/options/cleaning_options.hpp"
#include "common/options/flagging_options.hpp"
#include "common/options/raw_options.hpp"
#include "library/preparation/rfifind_outputs.hpp"
#include "stretto/formats/rfi/mask_files.hpp"

namespace stretto {
namespace {

constexpr double kDefaultInterval_s = 30.0;

struct Options {
  std::string root;
  bool no_compute = false;
};

void declare(CommandLine& command_line, Options& options) {
  command_line.option("o", options.root, "Write TEXT_rfifind.mask and the rest (required)");
  command_line.flag("nocompute", options.no_compute, "Make a new mask from the saved statistics");
  command_line.ignore("wapp");
  command_line.ignore("numwapps", "N");
  command_line.ignore("window");
  command_line.refuse({"xwin", "rfixwin"}, "plots go only to files");
  command_line.refuse({"rfips"},
                      "periodic signals are masked, but not listed or plotted one by one");
}

CellStatistics saved_statistics(Tool& tool, const Options& options,
                                const FlaggingOptions& flagging_options, const RawData& raw) {
  const Path path = rfifind_path(options.root, ".stats");
  CellStatistics statistics = read_statistics(path);
  const CellGrid& grid = statistics.grid;
  if (grid.channels != raw.shape().layout.channels ||
      grid.intervals != ceil_div(raw.shape().spectra, grid.interval_spectra)) {
    throw InputError(path, "has other channels or another length than the raw data");
  }
  if (flagging_options.has_interval() && grid != flagging_options.config().grid(raw)) {
    throw InputError(path,
                     fmt::format("has intervals of {} spectra, which -nocompute cannot change",
                                 grid.interval_spectra));
  }
  tool.warn_if_given({"clip", "noclip", "zerodm", "mask"},
                     "cannot change the statistics that are saved");
  return statistics;
}

/// Prints PRESTO's counts of cells (which its summary calls intervals), and then the counts of
/// fully masked channels and intervals.
void print_summary(const Findings& findings, Console& console) {
  const auto& flags = findings.flagging.flags;
  const RfiMask& mask = findings.mask;
  const Index all = std::ssize(flags);
  const Index good = std::ranges::count(flags, 0);
  const Index padded =
      std::ranges::count_if(flags, [](int cell) { return (cell & kPaddingCell) != 0; });
  const auto line = [all](const char* kind, Index count) {
    return fmt::format("  Number of {} intervals:  {:7}  ({:6.3f}%)\n", kind, count,
                       100.0 * static_cast<double>(count) / static_cast<double>(all));
  };
  console.print(fmt::format(
      "Total number of intervals in the data:  {}\n\n{}{}{}\n"
      "Channels masked whole:   {} of {} ({} dead)\nIntervals masked whole:  {} of {}\n",
      all, line("padded", padded), line(" good ", good), line(" bad  ", all - good - padded),
      mask.whole_channels.size(), mask.grid.channels, findings.flagging.dead_channels.size(),
      mask.whole_intervals.size(), mask.grid.intervals));
  if (padded == all) {
    console.warn(
        fmt::format("nothing was tested: the data hold no whole interval of {:g} s; "
                    "shorten it with -time or -blocks",
                    mask.interval_s));
  } else if (good == 0) {
    console.warn("every cell that was tested is masked");
  }
}

void run(Tool& tool) {
  Options options;
  tool.declare_inputs("SIGPROC or PSRFITS files of one observation, in any order");
  declare(tool.command_line(), options);
  const FlaggingOptions flagging_options(tool.command_line(), kDefaultInterval_s);
  const CleaningOptions cleaning_options(tool.command_line(), CleaningMode::presto);
  const RawOptions raw_options(tool.command_line(), RedundantInvert::ignore);
  Compute compute(tool);
  tool.parse();
  if (options.root.empty()) {
    throw UsageError("-o is required; see --help");
  }
  flagging_options.validate();

  const WarningHandler warn = tool.console().warning_handler();
  const RawData raw = tool.monitor().time(
      "open", [&] { return RawData(tool.inputs(), raw_options.overrides(), warn); });
  const CleaningSettings cleaning = cleaning_options.settings(raw, tool.console());
  CellStatistics statistics;
  if (options.no_compute) {
    statistics = saved_statistics(tool, options, flagging_options, raw);
  }
  MaskConfig config = flagging_options.config();
  config.min_intervals = 0;
  const CellGrid grid = options.no_compute ? statistics.grid : config.grid(raw);
  const FlaggingSettings settings = config.settings(grid, cleaning, raw, compute.threads());
  RfifindOutputs outputs(options.root, raw);

  if (!options.no_compute) {
    statistics = compute_raw_rfi_stats(compute.resources(), grid, cleaning, raw);
    raw.report_replacements(warn);
  }
  const Flagging flagging =
      tool.monitor().time("flag", [&] { return flag_cells(statistics, settings); });
  const RfiMask mask = make_mask(grid, flagging, settings, raw.shape(), raw.observation().start);
  const Findings findings{statistics, flagging, mask};
  tool.monitor().time("write", [&] { outputs.commit(findings); });
  print_summary(findings, tool.console());
  tool.monitor().time("plot", [&] { plot_mask(options.root, raw, findings, warn); });
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  return stretto::Tool::main(argc, argv, "rfifind",
                             "Find interference in raw data, and write a mask that removes it.",
                             stretto::run);
}
