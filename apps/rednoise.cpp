// rednoise: whitens spectra.
#include "common/cli/compute.hpp"
#include "common/outputs/series_outputs.hpp"
#include "stretto/spectrum/spectrum_filters.hpp"

namespace stretto {
namespace {

Path whitened_path(const Path& input) {
  check_is_spectrum(input);
  return Path(input).replace_extension() += "_red.fft";
}

class WhitenedWriter : public SeriesWriter {
 public:
  WhitenedWriter(Tool& tool, const SeriesFiles& files) : SeriesWriter(tool, files, whitened_path) {}

  /// Commits the spectrum last, so that it never exists without its .inf.
  void finish(Index item) override {
    OutputFile& spectrum = output(item);
    Inf inf = files().inf(item).inf;
    inf.name = Path(spectrum.path()).replace_extension();
    write_bytes(inf.name + ".inf", FileKind::inf, format_inf(inf));
    spectrum.commit();
  }
};

void declare_options(CommandLine& line, WhiteningSettings& settings) {
  line.section("Windows");
  line.option("startwidth", settings.start_width, {2, 10000}, "Bins in the first window");
  line.option("endwidth", settings.end_width, {2, 10000}, "Bins in the longest windows");
  line.option("endfreq", settings.end_hz, {0, 1e15},
              "Frequency, in Hz, from which windows have -endwidth bins");
  line.refuse({"inplace"}, "the result is always written to ROOT_red.fft");
}

void run(Tool& tool) {
  WhiteningSettings settings;
  tool.declare_inputs("Spectra (.fft)");
  declare_options(tool.command_line(), settings);
  Compute compute(tool);
  tool.parse();
  if (settings.start_width > settings.end_width) {
    throw UsageError("-startwidth must not be more than -endwidth");
  }

  const std::vector<Path> inputs = inputs_with_own_outputs(tool, whitened_path);
  const SeriesFiles files(inputs, {}, tool.console().warning_handler());
  WhitenedWriter writer(tool, files);
  compute.prefer_cpu_if_small(inputs);
  whiten(compute.resources(), settings, files, writer);
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  return stretto::Tool::main(argc, argv, "rednoise", "Remove red noise from spectra", stretto::run);
}
