#include "psrbench/tool_cases.hpp"

#include <fmt/format.h>

#include "psrbench/scratch_directory.hpp"
#include "psrbench/search_cases.hpp"
#include "psrbench/tool_words.hpp"
#include "stretto/formats/candidates/accel_files.hpp"

namespace stretto {
namespace {

using fmt::to_string;

constexpr int kChannels = 4096;

Words search_options(const SearchInput& input) {
  return {"-zmax", to_string(input.settings.zmax), "-numharm", to_string(input.settings.harmonics)};
}

/// Checks the ACCEL file of a search, then deletes it so that the next check cannot read a stale
/// one.
void check_search(const ScratchDirectory& directory, const SearchInput& input,
                  const std::string& file) {
  const Path accel = accel_path(directory / file, input.settings);
  input.check(read_accel_files(accel, [](const std::string&) {}).candidates);
  std::filesystem::remove(accel);
  std::filesystem::remove(accel.string() + ".json");
}

/// Spectrum files for the accel workload, each with different noise.
class SpectrumFiles {
 public:
  SpectrumFiles(const Bench& bench, int count)
      : bench_(bench), directory_(bench.scratch), input_(bench, {}) {
    Words series;
    for (int i = 0; i < count; ++i) {
      series.push_back(fmt::format("s{}.dat", i));
      files_.push_back(fmt::format("s{}.fft", i));
      directory_.run(our_tool("fakepsr", simulation_options(input_.samples, kSurveySampleTime_s,
                                                            input_.simulation.pulsars) +
                                             Words{"-seed", to_string(i), "-o", series.back()}));
    }
    directory_.run(
        our_tool("realfft", backend_options(bench, bench.cpu, bench.cpu.threads) + series));
  }

  Measurement time_ours(const Resources& resources, int threads) const {
    return time(our_tool("accelsearch", search_backend_options(bench_, resources, threads)),
                bench_.process_runs());
  }

  Measurement time_presto(int threads) const {
    return time({bench_.presto / "accelsearch", {"-inmem", "-ncpus", to_string(threads)}}, 1);
  }

 private:
  /// Returns the time for each file.
  Measurement time(Command command, int runs) const {
    command.arguments = command.arguments + search_options(input_) + files_;
    Measurement measurement = directory_.time(command, runs);
    for (const std::string& file : files_) {
      check_search(directory_, input_, file);
    }
    for (double& seconds : measurement.seconds) {
      seconds /= static_cast<double>(files_.size());
    }
    measurement.work = 1.0;
    measurement.work_unit = "files";
    return measurement;
  }

  const Bench& bench_;
  ScratchDirectory directory_;
  SearchInput input_;
  Words files_;
};

/// Reports PRESTO's time, and adds the speed-up over PRESTO to our measurement.
void compare_with_presto(const Bench& bench, const std::string& variant, const Measurement& presto,
                         Measurement& ours) {
  bench.report_as("PRESTO " + variant, presto);
  ours.figures.push_back({"times_presto", presto.median_s() / ours.median_s()});
}

}  // namespace

void search_many_files(const Bench& bench) {
  bench.report(SpectrumFiles(bench, 64).time_ours(bench.chosen, bench.chosen.threads));
}

void search_one_file(const Bench& bench) {
  bench.report(SpectrumFiles(bench, 1).time_ours(bench.chosen, bench.chosen.threads));
}

void search_on_cpu(const Bench& bench) {
  const SpectrumFiles files(bench, 1);
  double one_thread_s = 0.0;
  for (const int threads : bench.thread_counts()) {
    const std::string variant = fmt::format("-ncpus {}", threads);
    Measurement ours = files.time_ours(bench.cpu, threads);
    if (threads == 1) {
      one_thread_s = ours.median_s();
    } else {
      ours.figures.push_back({"times_one_thread", one_thread_s / ours.median_s()});
    }
    if (!bench.presto.empty()) {
      compare_with_presto(bench, variant, files.time_presto(threads), ours);
    }
    bench.report_as(variant, ours);
  }
}

void dedisperse_file_on_cpu(const Bench& bench) {
  constexpr int kTrials = 128;
  const ScratchDirectory directory(bench.scratch);
  SearchInput input(bench, {.samples = Index{1} << 18, .zmax = 0, .corners = false});
  input.simulation.pulsars.front().dm = 56.0;
  directory.run(our_tool(
      "fakepsr", simulation_options(input.samples, kSurveySampleTime_s, input.simulation.pulsars) +
                     Words{"-nchan", to_string(kChannels), "-o", "raw.fil"}));
  const Words trials = {"-nobary", "-noclip",
                        "-lodm",   "50",
                        "-dmstep", "0.1",
                        "-numdms", to_string(kTrials),
                        "-numout", to_string(input.samples),
                        "raw.fil"};
  const auto time = [&](Command command, const std::string& root, int runs) {
    command.arguments = command.arguments + Words{"-o", root} + trials;
    Measurement measurement = directory.time(command, runs);
    const std::string series = root + "_DM56.00.dat";
    directory.run(
        our_tool("accelsearch", search_options(input) + Words{"--backend", "cpu", series}));
    check_search(directory, input, series);
    measurement.work = static_cast<double>(input.samples * kTrials * kChannels);
    measurement.work_unit = "adds";
    return measurement;
  };
  const Words on_one_thread = backend_options(bench, bench.cpu, 1);
  const Words subbands = {"-nsub", "128"};
  Measurement exact = time(our_tool("dedisp", on_one_thread), "exact", bench.process_runs());
  Measurement subbanded =
      time(our_tool("prepsubband", on_one_thread + subbands), "staged", bench.process_runs());
  if (!bench.presto.empty()) {
    const Measurement presto = time({bench.presto / "prepsubband", subbands}, "presto", 1);
    compare_with_presto(bench, "-nsub 128", presto, subbanded);
    exact.figures.push_back({"times_presto", presto.median_s() / exact.median_s()});
  }
  bench.report_as("-nsub 128", subbanded);
  bench.report_as("exact", exact);
}

}  // namespace stretto
