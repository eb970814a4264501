// prepsubband: dedisp with the options and defaults of PRESTO's tool of that name.
#include <fmt/format.h>

#include <algorithm>

#include "common/options/dm_options.hpp"
#include "common/outputs/dedispersion_job.hpp"

namespace stretto {
namespace {

constexpr int kDefaultSubbands = 32;

struct Options {
  bool write_subbands = false;
  double subband_dm = 0.0;
};

void declare(CommandLine& command_line, Options& options) {
  command_line.flag("sub", options.write_subbands, "Write the sub-bands, and not time series");
  command_line.option("subdm", options.subband_dm, {0.0, kMaxDm}, "The DM for -sub");
  command_line.flag("runavg", "No effect on raw data; else refused");
  command_line.ignore("wapp");
  command_line.ignore("numwapps", "N");
  command_line.ignore("window");
}

/// Checks the options for sub-band input. Each sub-band is treated as a channel, so there is no
/// second level of sub-bands.
void take_subbands(Tool& tool, const Options& options, DedispersionSettings& settings) {
  if (tool.command_line().given("runavg")) {
    throw UsageError("-runavg is not supported: rednoise removes a drifting baseline");
  }
  if (options.write_subbands) {
    throw UsageError("-sub needs raw data, and the input is sub-bands already");
  }
  const auto files = std::ranges::count_if(
      tool.inputs(), [](const Path& path) { return path.extension() != ".inf"; });
  if (tool.command_line().given("nsub") && settings.subbands != files) {
    throw UsageError(
        fmt::format("-nsub is {}, but {} sub-bands are named", settings.subbands, files));
  }
  settings.subbands = 0;
}

void run(Tool& tool) {
  Options options;
  tool.declare_inputs("SIGPROC or PSRFITS files of one observation, or the files of -sub");
  const DmRangeOptions range(tool.command_line(), kDefaultSubbands);
  declare(tool.command_line(), options);
  DedispersionJob job(tool,
                      {.starts_as_presto = true, .redundant_invert = RedundantInvert::ignore});
  tool.parse();

  DedispersionSettings settings = range.settings();
  const bool reads_subbands = std::ranges::any_of(tool.inputs(), names_subband);
  if (reads_subbands) {
    take_subbands(tool, options, settings);
  }
  // These are only warnings, because PRESTO ignores the options and so scripts pass them.
  tool.warn_if_given({"runavg"}, "has no effect on raw data");
  if (options.write_subbands) {
    tool.warn_if_given({"lodm", "dmstep", "numdms"}, "has no effect with -sub");
    settings.dms = {options.subband_dm};
    settings.keep_subbands = true;
  } else {
    tool.warn_if_given({"subdm"}, "has no effect without -sub");
  }
  job.open(reads_subbands ? InputKind::subbands : InputKind::raw);
  job.run({settings}, options.write_subbands ? OutputKind::subbands : OutputKind::floats);
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  return stretto::Tool::main(argc, argv, "prepsubband",
                             "Dedisperse raw data at many DMs, by way of sub-bands.", stretto::run);
}
