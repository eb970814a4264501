// prepdata: dedisp at one DM, with the options and defaults of PRESTO's tool of that name.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/options/dm_options.hpp"
#include "common/outputs/dedispersion_job.hpp"

namespace stretto {
namespace {

struct Options {
  std::optional<double> dm;
  int downsample = 1;
  bool write_shorts = false;
};

void declare(CommandLine& command_line, Options& options) {
  command_line.option("dm", options.dm, {0.0, kMaxDm}, "The DM (cm^-3 pc) [0]");
  command_line.option("downsamp", options.downsample, {1, kMaxDecimation},
                      "Sum this many samples into one, after dedispersing");
  command_line.flag("shorts", options.write_shorts, "Write 16-bit integers, as a .sdat");
  command_line.ignore("window");
}

/// Returns the DM in the series' .inf, which -dm cannot change.
double dm_of_series(const DedispersionInput& series, const Options& options, Console& console) {
  constexpr double kDmRoundingInNames = 0.005;
  const double dm = series.inf().dm();
  if (dm < 0.0) {
    throw InputError(series.path(), fmt::format("its DM, {}, is negative", dm));
  }
  if (options.dm && std::abs(*options.dm - dm) > kDmRoundingInNames) {
    console.warn(fmt::format("-dm has no effect on a series; its DM stays {}", dm));
  }
  return dm;
}

void run(Tool& tool) {
  Options options;
  tool.declare_inputs("SIGPROC or PSRFITS files of one observation, or one time series");
  declare(tool.command_line(), options);
  DedispersionJob job(tool, {.names_have_dms = false,
                             .starts_as_presto = true,
                             .redundant_invert = RedundantInvert::ignore});
  tool.parse();

  const bool reads_series = std::ranges::any_of(tool.inputs(), names_series);
  const DedispersionInput& input = job.open(reads_series ? InputKind::series : InputKind::raw);
  const double dm =
      reads_series ? dm_of_series(input, options, tool.console()) : options.dm.value_or(0.0);
  // With one sub-band, every channel is shifted to the nearest spectrum before the downsampling.
  job.run({{.dms = {dm}, .downsample = options.downsample, .subbands = 1, .sum_spectra = true}},
          options.write_shorts ? OutputKind::shorts : OutputKind::floats);
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  return stretto::Tool::main(argc, argv, "prepdata",
                             "Dedisperse raw data at one DM, or cut or barycentre a time series.",
                             stretto::run);
}
