// fakepsr: simulates filterbanks and time series of noise and pulsars, or injects pulsars into real
// data.
#include <fmt/format.h>

#include <utility>

#include "common/cli/compute.hpp"
#include "common/cli/tool.hpp"
#include "fakepsr/injection.hpp"
#include "fakepsr/outputs.hpp"
#include "fakepsr/signal_options.hpp"
#include "stretto/formats/raw/sigproc.hpp"

namespace stretto {
namespace {

struct Options {
  std::string path;
  SimulationOutput output = {.path = {}, .source_name = "fake", .start_mjd = 60000.0};
  Index samples = Index{1} << 18;
  double sample_time_s = 64e-6;
  int channels = 256;
  double centre_mhz = 1400.0;
  double bandwidth_mhz = 300.0;
  std::string bits = "8";
  bool is_signed = false;
  bool ascending = false;
  Index seed = 1;
  bool no_noise = false;
  double rolloff_db = 0.0;
  int polarisations = 1;
  Index subint_spectra = 2048;
  bool is_scaled = false;
};

void declare_options(CommandLine& command_line, Options& options) {
  command_line.section("Observation");
  command_line.option("o", options.path,
                      "The file to write: NAME.fil, NAME.fits, or NAME.dat with NAME.inf");
  command_line.option("nsamp", options.samples, {1, 1e12}, "Number of samples in time");
  command_line.option("dt", options.sample_time_s, {1e-9, 1e4}, "Sample time in s");
  command_line.option("nchan", options.channels, {1, kMaxChannels}, "Number of channels");
  command_line.option("fctr", options.centre_mhz, {1, 1e7}, "Centre of the band in MHz");
  command_line.option("bw", options.bandwidth_mhz, {1e-6, 1e7}, "Bandwidth in MHz");
  command_line.choice("nbits", options.bits, {"1", "2", "4", "8", "16", "32"},
                      "Bits in a filterbank's sample; 32 is float");
  command_line.flag("signed", options.is_signed, "Write signed samples, of 8 or 16 bits");
  command_line.flag("ascending", options.ascending, "Put the lowest channel first");
  command_line.option("source", options.output.source_name, "The source's name");
  command_line.option("mjd", options.output.start_mjd, {0, kMaxMjd}, "Time of the first sample");
  command_line.option("seed", options.seed, {0, 1e15}, "Seed of the random numbers");
  command_line.flag("nonoise", options.no_noise, "Leave the noise out");
  command_line.option("rolloff", options.rolloff_db, {0, 20},
                      "How far a rounded bandpass falls at its edges, in dB");
  declare_threads(command_line, options.output.threads);
  command_line.section("PSRFITS");
  command_line.option("npol", options.polarisations, {1, 2}, "Number of polarisations");
  command_line.option("nsblk", options.subint_spectra, {1, 65536}, "Spectra in a subint");
  command_line.flag("scaled", options.is_scaled,
                    "Store the bandpass as scales, not in the samples");
}

/// Returns whether the output is a time series. Throws UsageError if the options do not suit the
/// output's format.
bool writes_series(const CommandLine& command_line, const Path& path) {
  if (path.extension() != ".fil" && path.extension() != ".fits" && path.extension() != ".dat") {
    throw UsageError("give the output with -o NAME.fil, NAME.fits or NAME.dat");
  }
  for (const char* option : {"npol", "nsblk", "scaled"}) {
    if (path.extension() != ".fits" && command_line.given(option)) {
      throw UsageError(fmt::format("-{} is for PSRFITS: give -o NAME.fits", option));
    }
  }
  if (command_line.given("scaled") && !command_line.given("rolloff")) {
    throw UsageError("-scaled needs a bandpass to store: give -rolloff");
  }
  for (const char* option : {"nbits", "signed", "ascending", "rolloff"}) {
    if (path.extension() == ".dat" && command_line.given(option)) {
      throw UsageError(fmt::format("-{} is for filterbanks, and a .dat holds floats", option));
    }
  }
  return path.extension() == ".dat";
}

RawShape raw_shape(const Options& options) {
  using enum SampleType;
  if (options.bandwidth_mhz >= 2.0 * options.centre_mhz) {
    throw UsageError("the band reaches down to 0 MHz; lower -bw or raise -fctr");
  }
  for (const SampleType type : {u1, u2, u4, u8, i8, u16, i16, f32}) {
    if (sample_bits(type) == std::stoi(options.bits) &&
        (sample_bias(type) > 0) == options.is_signed) {
      return make_raw_shape({options.channels, type, !options.ascending},
                            options.centre_mhz - options.bandwidth_mhz / 2.0, options.bandwidth_mhz,
                            options.sample_time_s, options.samples);
    }
  }
  throw UsageError("-signed needs -nbits 8 or 16");
}

std::string format_truth(const std::vector<SimulatedPulsar>& pulsars, double duration_s) {
  std::string text =
      fmt::format("#{:>6} {:>16} {:>16} {:>10} {:>8} {:>16} {:>10} {:>10} {:>12}\n", "pulsar",
                  "period_ms", "freq_hz", "dm", "snr", "r", "z", "w", "accel_m_s2");
  int number = 0;
  for (const SimulatedPulsar& pulsar : pulsars) {
    const auto [r, z, w] = mean_motion(pulsar, duration_s);
    text +=
        fmt::format("{:7} {:16.9f} {:16.9f} {:10.3f} {:8.2f} {:16.4f} {:10.4f} {:10.4f} {:12.4f}\n",
                    ++number, 1e3 * duration_s / r, r / duration_s, pulsar.dm, pulsar.snr, r, z, w,
                    kSpeedOfLight_m_s * z / (r * duration_s));
  }
  return text;
}

void simulate_psrfits(Tool& tool, const Options& options, const RawShape& raw,
                      Simulation simulation) {
  const double scaled_db = options.is_scaled ? std::exchange(simulation.rolloff_db, 0.0) : 0.0;
  const SimulatedFilterbank first(raw, simulation, {0, options.polarisations});
  const SimulatedFilterbank second(raw, simulation, {1, options.polarisations});
  std::vector<const RawSource*> polarisations = {&first, &second};
  polarisations.resize(options.polarisations);
  write_psrfits(options.output,
                PsrfitsWriter(options.output.observation(), polarisations, options.subint_spectra,
                              bandpass_gains(options.channels, scaled_db)),
                tool.monitor());
}

/// Writes the simulated file, and returns its duration in seconds.
double simulate(Tool& tool, const Options& options, const Simulation& simulation, bool series,
                double dm) {
  const RawShape raw = raw_shape(options);
  if (series) {
    write_series(options.output, SimulatedSeries(raw.spectra, raw.sample_time_s, simulation), raw,
                 dm, tool.monitor());
  } else if (options.output.path.extension() == ".fits") {
    simulate_psrfits(tool, options, raw, simulation);
  } else {
    const SimulatedFilterbank data(raw, simulation);
    write_filterbank(options.output, format_filterbank_header(options.output.observation(), raw),
                     data, tool.monitor());
  }
  return raw.duration_s();
}

void run(Tool& tool) {
  Options options;
  declare_options(tool.command_line(), options);
  PulsarOptions pulsar_options(tool.command_line());
  InterferenceOptions interference_options(tool.command_line());
  Injection injection(tool);
  tool.parse();
  options.output.path = options.path;
  const bool series = writes_series(tool.command_line(), options.output.path);
  const bool injects = injection.wanted(options.output.path);
  injection.describe(options.output);

  const std::vector<SimulatedPulsar> pulsars = pulsar_options.pulsars(series);
  Simulation simulation{pulsars, static_cast<std::uint64_t>(options.seed), !options.no_noise};
  simulation.rolloff_db = options.rolloff_db;
  interference_options.add_to(simulation, series);
  const double duration_s = injects
                                ? injection.run(options.output, simulation)
                                : simulate(tool, options, simulation, series, pulsar_options.dm());
  tool.console().print(format_truth(pulsars, duration_s));
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  return stretto::Tool::main(argc, argv, "fakepsr",
                             "Simulate noise and pulsars, or inject pulsars into real data",
                             stretto::run);
}
