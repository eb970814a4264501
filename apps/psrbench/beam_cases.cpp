#include "psrbench/beam_cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "psrbench/search_cases.hpp"
#include "psrbench/tool_cases.hpp"
#include "stretto/formats/base/text.hpp"
#include "stretto/formats/beam/pass_file.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"

namespace stretto {
namespace {

using fmt::to_string;

constexpr int kChannels = 4096;
constexpr Index kTrials = 4500;
constexpr Index kMinTrials = 100;
constexpr Index kFolds = 100;
constexpr double kDmStep = 0.1;
/// Up to this --shrink only the length falls, so that the passes keep their shape.
constexpr Index kShrinkOfAllTrials = 64;
constexpr double kDmTolerance = 3.0;
/// Barycentring moves a frequency by up to this fraction.
constexpr double kEarthSpeed = 1.1e-4;
constexpr const char* kResults = "results";

class BeamFile {
 public:
  explicit BeamFile(const Bench& bench)
      : bench_(bench),
        directory_(bench.scratch),
        samples_(bench.length(kSurveySamples, Index{1} << 14)),
        trials_(
            std::clamp<Index>(kTrials * kShrinkOfAllTrials / bench.shrink, kMinTrials, kTrials)) {
    const double high_dm = kDmStep * static_cast<double>(trials_);
    add_binary(0.00213, 0.31 * high_dm, 9.0);
    add_binary(0.00577, 0.62 * high_dm, -11.0);
    add_binary(0.00893, 0.93 * high_dm, 4.0);
    directory_.run(
        our_tool("fakepsr", simulation_options(samples_, binaries_) +
                                Words{"-nchan", to_string(kChannels), "-o", "beam.fil"}));
  }

  Index folds() const { return kFolds * trials_ / kTrials; }

  Measurement time(const Words& options) const {
    const Words search = {
        "-o", kResults, "-dmstep", to_string(kDmStep), "-numdms", to_string(trials_), "-zmax",
        "96", "-sigma", "2",       "beam.fil"};
    const Command command =
        our_tool("psrsearch",
                 backend_options(bench_, bench_.chosen, bench_.chosen.threads) + search + options);
    Measurement all;
    for (int run = 0; run < process_runs(bench_); ++run) {
      std::filesystem::remove_all(directory_ / kResults);  // Or it would resume.
      const Measurement one = directory_.time(command, 1);
      check();
      all.seconds.push_back(one.median_s());
      all.peak_bytes = std::max(all.peak_bytes, one.peak_bytes);
      all.stages = stages(one.median_s());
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
            return std::abs(row.fourier().r - truth.r) <= 0.5 + kEarthSpeed * truth.r &&
                   std::abs(row.fourier().z - truth.z) <= 2.0 &&
                   std::abs(row.dm - binary.dm) <= kDmTolerance;
          })) {
        throw WrongResult(
            fmt::format("the binary of {} s at DM {} is not listed", binary.period_s, binary.dm));
      }
    }
  }

  std::vector<StepTime> stages(double wall_s) const {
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

void search_whole_beam(const Bench& bench) {
  const BeamFile file(bench);
  const Words bare_options = {"-nomask", "-noclip", "-nobary", "--fold", "0"};
  const Measurement bare = file.time(bare_options);
  bench.report_as("bare", bare);
  for (const auto& [variant, options] :
       {std::pair{"with single pulses", bare_options + Words{"--pulses"}},
        {"cleaned, barycentred, folded", {"--fold", to_string(file.folds())}}}) {
    Measurement measurement = file.time(options);
    measurement.figures.push_back({"times_bare", measurement.median_s() / bare.median_s()});
    bench.report_as(variant, measurement);
  }
}

}  // namespace stretto
