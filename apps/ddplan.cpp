// ddplan, also called DDplan.py: chooses the trial DMs and their downsampling.
#include <fmt/format.h>

#include <string>
#include <vector>

#include "common/cli/tool.hpp"
#include "common/options/raw_options.hpp"
#include "stretto/formats/dedisp/dm_plan_figure.hpp"
#include "stretto/formats/dedisp/dm_plan_files.hpp"

namespace stretto {
namespace {

struct Options {
  DmPlanSettings settings;
  double resolution_ms = 0.0;
  std::string plot;
  std::string plan_file;
  bool writes_script = false;
  std::vector<std::string> raw_files;
};

void declare(CommandLine& command_line, Options& options) {
  const auto option = [&](char letter, const char* name, auto& value, CommandLine::Limits limits,
                          const char* help) {
    command_line.option(name, value, limits, help);
    command_line.abbreviate(name, letter);
  };
  DmPlanSettings& settings = options.settings;
  Sampling& sampling = settings.sampling;
  command_line.operands("FILE", options.raw_files,
                        "SIGPROC or PSRFITS files of one observation, to plan for");
  option('l', "loDM", settings.low_dm, {0.0, kMaxPlannedDm}, "The lowest DM (cm^-3 pc)");
  option('d', "hiDM", settings.high_dm, {0.0, kMaxPlannedDm}, "The DM to reach");
  option('c', "cohdm", settings.coherent_dm, {0.0, kMaxPlannedDm},
         "The DM that was removed within each channel");
  option('r', "res", options.resolution_ms, {0.0, 1e6}, "Acceptable time resolution (ms)");
  option('s', "subbands", settings.subbands, {0, kMaxChannels},
         "Plan calls of prepsubband with this many sub-bands");
  option('p', "procs", settings.processors, {1, 1 << 16},
         "Make each row's calls, or its DMs, a multiple of this");
  command_line.file("plan", options.plan_file, "Write the plan to this file, for dedisp --plan");
  command_line.option("outfile", options.plot,
                      "Plot the smearing into this .png, .ps or .eps file");
  command_line.abbreviate("outfile", 'o');
  command_line.option("output", options.plot, "The same");
  command_line.flag("write", options.writes_script,
                    "Write dedisp_ROOT.py, which runs prepsubband on the file");
  command_line.flag("w", options.writes_script, "The same");

  command_line.section("Without a file");
  option('f', "fctr", sampling.centre_mhz, {1e-3, 1e7}, "Centre of the band (MHz)");
  option('b', "bw", sampling.bandwidth_mhz, {1e-6, 1e7}, "Bandwidth (MHz)");
  option('n', "numchan", sampling.channels, {1, kMaxChannels}, "The number of channels");
  option('t', "dt", sampling.sample_time_s, {1e-12, 1e4}, "Sample time (s)");
  option('k', "blocklen", settings.block_spectra, {1, kMaxSpectra},
         "Spectra in a block, which every downsampling divides");
}

/// As in PRESTO, the file's header overrides the options that describe the data.
void take_sampling_from(const RawData& raw, Tool& tool, DmPlanSettings& settings) {
  const RawFileInfo& file = raw.files().front();
  const auto warn = [&](const std::string& message) {
    tool.console().warn(fmt::format("{}: {}", file.path.string(), message));
  };
  const auto replace = [&](const char* name, auto& value, auto found) {
    if (tool.command_line().given(name) && value != found) {
      warn(fmt::format("its value, {}, is used in place of --{} {}", found, name, value));
    }
    value = found;
  };
  const Sampling found = sampling_of(raw.shape());
  replace("fctr", settings.sampling.centre_mhz, found.centre_mhz);
  replace("bw", settings.sampling.bandwidth_mhz, found.bandwidth_mhz);
  replace("numchan", settings.sampling.channels, found.channels);
  replace("dt", settings.sampling.sample_time_s, found.sample_time_s);
  settings.sampling.filled_fraction = found.filled_fraction;
  replace("blocklen", settings.block_spectra, raw.block_spectra());
  if (file.coherent_dm != 0.0 && !tool.command_line().given("cohdm")) {
    warn(fmt::format("DM {0} was removed within its channels; give -c {0} to plan for that",
                     file.coherent_dm));
  }
  if (file.reference_dm > 0.0 && !tool.command_line().given("cohdm")) {
    warn(fmt::format("has refdm = {0}; if it is coherently dedispersed, give -c {0}",
                     file.reference_dm));
  }
}

/// As in PRESTO, a name with no known suffix gets .eps. Returns "" if no plot is wanted.
std::string plot_name(const std::string& typed) {
  if (typed.empty() || typed == "/dev/null") {
    return {};
  }
  const Path suffix = Path(typed).extension();
  return suffix == ".png" || suffix == ".ps" || suffix == ".eps" ? typed : typed + ".eps";
}

void run(Tool& tool) {
  Options options;
  declare(tool.command_line(), options);
  const RawOptions raw_options(tool.command_line());
  tool.parse();
  options.plot = plot_name(options.plot);
  if (!options.plot.empty()) {
    if (entry_name(options.plot) == entry_name(options.plan_file)) {
      throw UsageError(options.plot, "is also the other output");
    }
    check_replaceable(options.plot, FileKind::plot);
  }
  if (!options.plan_file.empty()) {
    check_replaceable(options.plan_file, FileKind::dm_plan);
  }
  if (options.writes_script && options.raw_files.empty()) {
    throw UsageError("-w needs the raw data, which its script names");
  }
  DmPlanSettings& settings = options.settings;
  settings.resolution_s = options.resolution_ms / 1000.0;

  std::string source;
  if (!options.raw_files.empty()) {
    const RawData raw({options.raw_files.begin(), options.raw_files.end()}, raw_options.overrides(),
                      tool.console().warning_handler());
    take_sampling_from(raw, tool, settings);
    source = format_dm_plan_source(settings, raw.path());
  } else if (raw_options.overrides().any()) {
    throw UsageError("the options for raw data need a file; see --help");
  }
  const DmPlan plan = plan_dms(settings);

  tool.console().print(source + format_dm_table(plan));
  if (!options.plan_file.empty()) {
    write_bytes(options.plan_file, FileKind::dm_plan, format_dm_plan(plan, tool.provenance()));
  }
  if (options.writes_script) {
    const std::string root = Path(options.raw_files.front()).stem();
    write_bytes("dedisp_" + root + ".py", FileKind::dm_script,
                format_dm_script(plan, options.raw_files, raw_options.arguments(), root));
  }
  if (!options.plot.empty()) {
    save_figure(dm_plan_figure(plan), options.plot, tool.console().warning_handler());
  }
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  return stretto::Tool::main(argc, argv, "ddplan",
                             "Choose the trial DMs of a search, and their downsampling.",
                             stretto::run);
}
