#include "psrbench/tool_cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "psrbench/scratch_directory.hpp"
#include "psrbench/search_cases.hpp"
#include "stretto/formats/base/text.hpp"
#include "stretto/formats/beam/pass_file.hpp"
#include "stretto/formats/candidates/accel_files.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"

namespace stretto {
namespace {

using fmt::to_string;
using Words = std::vector<std::string>;

constexpr int kChannels = 4096;
constexpr Index kBeamTrials = 4500;
constexpr Index kMinTrials = 100;
constexpr Index kFolds = 100;
constexpr double kDmStep = 0.1;
/// Up to this --shrink, only the observation gets shorter and every trial DM is kept, so that the
/// passes keep their shape.
constexpr Index kShrinkOfAllTrials = 64;
constexpr double kDmTolerance = 3.0;
/// Barycentring moves a frequency by up to this fraction.
constexpr double kMaxDopplerShift = 1.1e-4;
constexpr const char* kResults = "results";

/// Returns at most 3, because a whole process runs long enough to be timed well in a few runs.
int process_runs(const Bench& bench) {
  return std::min(bench.runs, 3);
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Words backend_options(const Bench& bench, const Resources& resources, int threads) {
  const BackendInfo& info = resources.backend.info();
  return Words{"--backend", info.name, "-ncpus", to_string(threads)} +
         (info.is_host ? Words{} : Words{"--device", to_string(bench.device)});
}

/// Returns fakepsr's options for these pulsars, at the survey's sample time.
Words simulation_options(Index samples, const std::vector<SimulatedPulsar>& pulsars) {
  Words options = {"-nsamp", to_string(samples), "-dt", to_string(kSurveySampleTime_s)};
  for (const SimulatedPulsar& pulsar : pulsars) {
    options.push_back(fmt::format("--pulsar=period={},duty={},snr={},accel={}{}", pulsar.period_s,
                                  pulsar.duty_cycle, pulsar.snr, pulsar.acceleration_m_s2,
                                  pulsar.dm > 0.0 ? fmt::format(",dm={}", pulsar.dm) : ""));
  }
  return options;
}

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
      directory_.run(
          our_tool("fakepsr", simulation_options(input_.samples, input_.simulation.pulsars) +
                                  Words{"-seed", to_string(i), "-o", series.back()}));
    }
    directory_.run(
        our_tool("realfft", backend_options(bench, bench.cpu, bench.cpu.threads) + series));
  }

  Measurement time_ours(const Resources& resources, int threads) const {
    return time(our_tool("accelsearch", backend_options(bench_, resources, threads)),
                process_runs(bench_));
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

/// A simulated SKA beam with three binary pulsars, which every search must find.
class BeamFile {
 public:
  explicit BeamFile(const Bench& bench)
      : bench_(bench),
        directory_(bench.scratch),
        samples_(bench.length(kSurveySamples, Index{1} << 14)),
        trials_(std::clamp<Index>(kBeamTrials * kShrinkOfAllTrials / bench.shrink, kMinTrials,
                                  kBeamTrials)) {
    const double high_dm = kDmStep * static_cast<double>(trials_);
    add_binary(0.00213, 0.31 * high_dm, 9.0);
    add_binary(0.00577, 0.62 * high_dm, -11.0);
    add_binary(0.00893, 0.93 * high_dm, 4.0);
    directory_.run(
        our_tool("fakepsr", simulation_options(samples_, binaries_) +
                                Words{"-nchan", to_string(kChannels), "-o", "beam.fil"}));
  }

  Index folds() const { return kFolds * trials_ / kBeamTrials; }

  Measurement time(const Words& options) const {
    const Words search = {
        "-o", kResults, "-dmstep", to_string(kDmStep), "-numdms", to_string(trials_), "-zmax",
        "96", "-sigma", "2",       "beam.fil"};
    const Command command =
        our_tool("psrsearch",
                 backend_options(bench_, bench_.chosen, bench_.chosen.threads) + search + options);
    Measurement all;
    for (int run = 0; run < process_runs(bench_); ++run) {
      std::filesystem::remove_all(directory_ / kResults);  // Otherwise psrsearch would resume.
      const Measurement one = directory_.time(command, 1);
      check();
      all.seconds.push_back(one.median_s());
      all.peak_bytes = std::max(all.peak_bytes, one.peak_bytes);
      all.stages = step_times(one.median_s());
    }
    std::ranges::sort(all.seconds);
    all.work = static_cast<double>(trials_);
    all.work_unit = "DMs";
    all.figures.push_back({"times_real_time", duration_s() / all.median_s()});
    return all;
  }

 private:
  double duration_s() const { return static_cast<double>(samples_) * kSurveySampleTime_s; }

  void add_binary(double period_s, double dm, double z) {
    binaries_.push_back(
        {.period_s = period_s,
         .dm = dm,
         .duty_cycle = 0.1,
         .snr = 30.0,
         .acceleration_m_s2 = z * period_s * kSpeedOfLight_m_s / (duration_s() * duration_s())});
  }

  void check() const {
    const Path path = directory_ / kResults / "candidates.txt";
    const std::vector<Candidate> rows = parse_sifted_list(read_text(path, kGibibyte), path);
    for (const SimulatedPulsar& binary : binaries_) {
      const MeanMotion truth = mean_motion(binary, duration_s());
      if (std::ranges::none_of(rows, [&](const Candidate& row) {
            return std::abs(row.fourier().r - truth.r) <= 0.5 + kMaxDopplerShift * truth.r &&
                   std::abs(row.fourier().z - truth.z) <= 2.0 &&
                   std::abs(row.dm - binary.dm) <= kDmTolerance;
          })) {
        throw WrongResult(
            fmt::format("the binary of {} s at DM {} is not listed", binary.period_s, binary.dm));
      }
    }
  }

  std::vector<StepTime> step_times(double wall_s) const {
    std::vector<StepTime> totals;
    for (const auto& entry :
         std::filesystem::directory_iterator(directory_ / kResults / "passes")) {
      add_times(totals, read_pass(entry.path(), {}).pass.times);
    }
    for (const StepTime& time : totals) {
      wall_s -= time.seconds;
    }
    totals.push_back({"all else", wall_s});
    return totals;
  }

  const Bench& bench_;
  ScratchDirectory directory_;
  Index samples_;
  Index trials_;
  std::vector<SimulatedPulsar> binaries_;
};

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
  directory.run(our_tool("fakepsr", simulation_options(input.samples, input.simulation.pulsars) +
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
  Measurement exact = time(our_tool("dedisp", on_one_thread), "exact", process_runs(bench));
  Measurement subbanded =
      time(our_tool("prepsubband", on_one_thread + subbands), "staged", process_runs(bench));
  if (!bench.presto.empty()) {
    const Measurement presto = time({bench.presto / "prepsubband", subbands}, "presto", 1);
    compare_with_presto(bench, "-nsub 128", presto, subbanded);
    exact.figures.push_back({"times_presto", presto.median_s() / exact.median_s()});
  }
  bench.report_as("-nsub 128", subbanded);
  bench.report_as("exact", exact);
}

void search_whole_beam(const Bench& bench) {
  const BeamFile file(bench);
  const Words plain = {"--searches", "accel", "--no-coherent"};
  const Words bare_options = plain + Words{"--clean", "none", "-nobary", "--fold", "0"};
  const Words folded = {"--fold", to_string(file.folds())};
  const Measurement bare = file.time(bare_options);
  bench.report_as("bare", bare);
  for (const auto& [variant, options] :
       {std::pair{"with single pulses", bare_options + Words{"--pulses"}},
        {"cleaned, barycentred, folded", plain + folded},
        {"the same, coherent and slow", folded}}) {
    Measurement measurement = file.time(options);
    measurement.figures.push_back({"times_bare", measurement.median_s() / bare.median_s()});
    bench.report_as(variant, measurement);
  }
}

}  // namespace stretto
