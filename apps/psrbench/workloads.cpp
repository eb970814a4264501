#include "psrbench/workloads.hpp"

#include <fmt/format.h>

#include "psrbench/batch_cases.hpp"
#include "psrbench/beam_cases.hpp"
#include "psrbench/dedispersion_cases.hpp"
#include "psrbench/search_cases.hpp"
#include "psrbench/tool_cases.hpp"

namespace stretto {
namespace {

Workload one_row(const char* name, const char* summary,
                 const std::function<PreparedCase(const Bench&)>& prepare,
                 bool uses_cufft = false) {
  const auto run = [=](const Bench& bench) {
    bench.report(prepare(bench)(uses_cufft ? *bench.cufft : bench.chosen));
  };
  return {name, "main", summary, uses_cufft, run, prepare, uses_cufft};
}

Workload survey_beam(const Survey& survey) {
  return {survey.name, "surveys", survey.summary, false,
          [&survey](const Bench& bench) { search_survey_beam(bench, survey); }};
}

// The cases outside the main group are a quarter as long, which does not change their throughput.
constexpr Index kShortSamples = kSurveyCase.samples / 4;

void run_dedispersion(const Bench& bench, const std::string& variant,
                      const DedispersionCase& shape) {
  bench.report_as(variant, dedisperse_on_device(bench.brief(), shape)(bench.chosen));
}

void run_search(const Bench& bench, const std::string& variant, const SearchCase& shape) {
  bench.report_as(variant, search_on_device(bench.brief(), shape)(bench.chosen));
}

void dedispersion_on_cpu(const Bench& bench) {
  const PreparedCase timed_case = dedisperse_on_device(bench.brief(), {.samples = kShortSamples});
  Resources resources = bench.cpu;
  for (const int threads : bench.thread_counts()) {
    resources.threads = threads;
    bench.report_as(fmt::format("-ncpus {}", threads), timed_case(resources));
  }
}

void dedispersion_depths(const Bench& bench) {
  using enum SampleType;
  for (const SampleType type : {u1, u2, u4, u8, u16, f32}) {
    run_dedispersion(bench, fmt::format("{}-bit", sample_bits(type)),
                     {.type = type, .samples = kShortSamples});
  }
}

void dedispersion_shapes(const Bench& bench) {
  const auto shrink = static_cast<double>(bench.shrink);
  run_dedispersion(bench, "300-400 MHz, DM 1000 by 0.01",
                   {.low_edge_mhz = 300.0,
                    .bandwidth_mhz = 100.0,
                    .sample_time_s = 81.92e-6 * shrink,
                    .samples = kShortSamples,
                    .dm_step = 0.01,
                    .low_dm = 990.0});
  for (const double dm_step : {0.5, 2.0, 10.0}) {
    run_dedispersion(bench, fmt::format("DM step {}", dm_step),
                     {.sample_time_s = kSurveyCase.sample_time_s * shrink,
                      .samples = kShortSamples,
                      .dm_step = dm_step});
  }
  for (const Index trials : {1, 32, 130}) {
    run_dedispersion(bench, fmt::format("{} DMs", trials),
                     {.samples = kShortSamples, .trials = trials, .low_dm = 50.0});
  }
  run_dedispersion(bench, "4000 channels, 250014 samples", {.channels = 4000, .samples = 250'014});
}

void dedispersion_sweep(const Bench& bench) {
  const auto compare = [&](int channels, Index samples, Index trials) {
    DedispersionCase shape = kPaperCase;
    shape.channels = channels;
    shape.samples = samples;
    shape.trials = trials;
    const std::string size = fmt::format("{} ch, {} x {}", channels, samples, trials);
    const Measurement serial = dedisperse_serially(bench.brief(), shape);
    bench.report_as(size + ", serial (slice)", serial);
    const PreparedCase timed_case = dedisperse_on_device(bench.brief(), shape);
    Measurement threaded = timed_case(bench.cpu);
    threaded.stages.clear();
    threaded.figures = {{"times_serial", serial.median_s() / threaded.median_s()}};
    bench.report_as(size + ", CPU", threaded);
    if (bench.has_gpu()) {
      Measurement gpu = timed_case(bench.chosen);
      gpu.stages.clear();
      gpu.figures = {{"times_serial", serial.median_s() / gpu.median_s()},
                     {"times_cpu", threaded.median_s() / gpu.median_s()}};
      bench.report_as(size + ", GPU", gpu);
    }
  };
  for (const int channels : {32, 64, 128, 256, 512}) {
    compare(channels, kPaperCase.samples, kPaperCase.trials);
  }
  for (const Index samples : {8192, 16384, 32768, 65536}) {
    compare(kPaperCase.channels, samples, kPaperCase.trials);
  }
  for (const Index trials : {80, 320, 1280, 5120}) {
    compare(kPaperCase.channels, kPaperCase.samples, trials);
  }
}

void correlation_sweep(const Bench& bench) {
  constexpr double kBeamTime_s = 540.0;
  for (const int zmax : {48, 96, 150, 200, 300}) {
    const PreparedCase timed_case = correlate_on_device(bench.brief(), zmax);
    for (const Resources* resources : {&bench.chosen, &*bench.cufft}) {
      Measurement measurement = timed_case(*resources);
      measurement.figures = {{"planes_in_540_s", std::floor(kBeamTime_s / measurement.median_s())}};
      bench.report_as(
          fmt::format("{} templates, {}", zmax + 1, resources == &bench.chosen ? "fused" : "cuFFT"),
          measurement);
    }
  }
}

void search_shapes(const Bench& bench) {
  run_search(bench, "2^23 samples, zmax 200", {});
  run_search(bench, "8400000 samples", {.samples = 8'400'000});
  run_search(bench, "8388602 samples (2 x a prime)", {.samples = 8'388'602});
  for (const int harmonics : {8, 16, 32}) {
    run_search(bench, fmt::format("zmax 0, {} harmonics", harmonics),
               {.zmax = 0, .harmonics = harmonics});
  }
  for (const int harmonics : {16, 32}) {
    run_search(bench, fmt::format("zmax 200, {} harmonics", harmonics), {.harmonics = harmonics});
  }
  for (const int zmax : {600, 1200}) {
    run_search(bench, fmt::format("zmax {}", zmax), {.zmax = zmax});
  }
}

/// At zmax 200 and wmax 600 the whole plane would take 100 GB, so the search must work in tiles.
void wide_jerk_search(const Bench& bench) {
  Resources resources = bench.chosen;
  resources.memory_bytes = std::min(resources.memory_bytes, 7 * kGibibyte);
  const Measurement measurement = search_on_device(bench.brief(), {.wmax = 600})(resources);
  if (measurement.peak_bytes > resources.memory_bytes) {
    throw WrongResult("the jerk search took more memory than its budget");
  }
  bench.report(measurement);
}

void crowded_search(const Bench& bench) {
  for (const auto& [zmax, harmonics] : {std::pair(200, 8), std::pair(0, 16)}) {
    Measurement measurement = search_on_device(
        bench.brief(), {.zmax = zmax, .harmonics = harmonics, .crowded = true})(bench.chosen);
    measurement.figures.push_back(
        {"refinement_share", measurement.stages.back().seconds / measurement.median_s()});
    bench.report_as(fmt::format("zmax {}, {} harmonics", zmax, harmonics), measurement);
  }
}

/// Times ten times the work, and then the same within a memory budget that forces the search to
/// tile its plane.
void scaling(const Bench& bench) {
  const Index tight_bytes = std::min(bench.chosen.memory_bytes, 4 * kGibibyte);
  const auto run = [&](const std::string& variant, const PreparedCase& timed_case,
                       Index budget_bytes) {
    Resources resources = bench.chosen;
    resources.memory_bytes = budget_bytes;
    Measurement measurement = timed_case(resources);
    if (measurement.peak_bytes > budget_bytes) {
      throw WrongResult(variant + " took more memory than its budget");
    }
    measurement.stages.clear();
    bench.report_as(fmt::format("{} in {} MiB", variant, budget_bytes / kMebibyte), measurement);
  };
  for (const auto& [samples, trials] :
       {std::pair<Index, Index>(1 << 17, 512), {10 << 17, 512}, {1 << 17, 5120}}) {
    run(fmt::format("dedisp {} x {}", samples, trials),
        dedisperse_host_to_host(bench.brief(), {.samples = samples, .trials = trials}),
        tight_bytes);
  }
  for (const Index samples : {kSurveySamples, 10 * kSurveySamples}) {
    const PreparedCase timed_case = search_on_device(bench.brief(), {.samples = samples});
    for (const Index budget_bytes : {bench.chosen.memory_bytes, tight_bytes}) {
      run(fmt::format("accel {}", samples), timed_case, budget_bytes);
    }
  }
}

}  // namespace

const std::vector<Workload>& all_workloads() {
  static const std::vector<Workload> workloads = {
      one_row("dedisp-paper", "1024 channels at 420 MHz, 131072 samples, 5120 DMs, on the device",
              [](const Bench& bench) { return dedisperse_on_device(bench, kPaperCase); }),
      one_row("dedisp-survey", "4096 channels at 1400 MHz, 2^20 samples, 1024 DMs, on the device",
              [](const Bench& bench) { return dedisperse_on_device(bench, kSurveyCase); }),
      one_row("dedisp-survey-float", "the same with float samples",
              [](const Bench& bench) {
                return dedisperse_on_device(bench, {.type = SampleType::f32});
              }),
      one_row("dedisp-survey-host", "dedisp-survey from host memory to host memory",
              [](const Bench& bench) { return dedisperse_host_to_host(bench, kSurveyCase); }),
      one_row("dedisp-survey-clean", "dedisp-survey-host with a mask, clipping and barycentring",
              [](const Bench& bench) { return clean_and_dedisperse(bench, kSurveyCase); }),
      one_row("plane", "the power plane of 2^23 samples at zmax 96, whole bins, on the device",
              [](const Bench& bench) { return correlate_on_device(bench, 96); }),
      one_row(
          "plane-cufft", "the same by --method cufft",
          [](const Bench& bench) { return correlate_on_device(bench, 96); }, true),
      one_row("accel", "2^23 samples, zmax 200, 8 harmonics, from spectrum to peaks, on the device",
              [](const Bench& bench) { return find_peaks_on_device(bench, {}); }),
      one_row("jerk", "the same with zmax 100 and wmax 100",
              [](const Bench& bench) {
                return find_peaks_on_device(bench, {.zmax = 100, .wmax = 100});
              }),
      one_row("resample", "the same by --method resample: the time for each of 65 trials",
              [](const Bench& bench) { return resample_on_device(bench, {.resample_steps = 32}); }),
      one_row("orbit", "the same for a bank of orbits: the time for each of 65 templates",
              [](const Bench& bench) { return resample_on_device(bench, {.orbits = true}); }),
      one_row("accel-series",
              "accel from time series to candidates: the time for each of a batch of noise",
              [](const Bench& bench) { return accel_batch(bench, 0); }),
      one_row("accel-coherent", "the same with --coherent --peaks 300, as in a survey's beam",
              [](const Bench& bench) { return accel_batch(bench, 300); }),
      one_row(
          "accel-coherent-deep", "the same with the default of accelsearch --coherent",
          [](const Bench& bench) { return accel_batch(bench, AccelSettings().screened_peaks); }),
      one_row("slow", "ffasearch of such a batch, from 0.2 to 120 s with --drift-step 1",
              [](const Bench& bench) { return slow_batch(bench, false); }),
      one_row("slow-defaults", "the same with the defaults of ffasearch",
              [](const Bench& bench) { return slow_batch(bench, true); }),
      {"accel-files", "main", "accelsearch on 64 spectra of accel in files: the time for each",
       false, search_many_files},
      {"accel-process", "main", "accelsearch on one, from start to exit", false, search_one_file},
      survey_beam(kSurveys[0]),
      survey_beam(kSurveys[1]),
      survey_beam(kSurveys[2]),
      survey_beam(kSurveys[3]),
      {"beam", "beam",
       "psrsearch of 537 s, 4096 channels and 4500 DMs at zmax 96, from start to exit", false,
       search_whole_beam},
      {"accel-cpu", "cpu", "the same on the CPU, with one thread and with all, beside PRESTO",
       false, search_on_cpu},
      {"dedisp-cpu", "cpu", "a quarter of dedisp-survey on the CPU, with one thread and with all",
       false, dedispersion_on_cpu},
      {"dedisp-process", "cpu",
       "prepsubband and dedisp from file to files on one thread, beside PRESTO", false,
       dedisperse_file_on_cpu},
      {"fft", "sweeps", "our FFT, cuFFT and FFTW on segments, and real transforms up to 2^26",
       false, compare_ffts},
      {"dedisp-sweep", "sweeps",
       "dedisp-paper over channels, samples and DMs, against the CPU and a serial loop", false,
       dedispersion_sweep},
      {"plane-sweep", "sweeps", "fused against cuFFT, from 49 to 301 templates", true,
       correlation_sweep},
      {"dedisp-depths", "cliffs", "1- to 32-bit samples", false, dedispersion_depths},
      {"dedisp-shapes", "cliffs", "a low band, large DM steps, few DMs, uneven sizes", false,
       dedispersion_shapes},
      {"accel-shapes", "cliffs", "uneven lengths, zmax 0 to 1200, up to 32 harmonics", false,
       search_shapes},
      {"accel-crowded", "cliffs", "a bright pulsar under interference", false, crowded_search},
      {"jerk-wide", "cliffs", "zmax 200 and wmax 600 in tiles, within 7 GiB", true,
       wide_jerk_search},
      {"scale", "cliffs", "ten times the samples and ten times the DMs, and a budget of 4 GiB",
       false, scaling},
  };
  return workloads;
}

}  // namespace stretto
