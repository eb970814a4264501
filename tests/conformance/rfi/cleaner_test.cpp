// Tests masking, clipping and zero-DM filtering by checking the dedispersed series.
#include "reference/rfi/interference.hpp"

#include <algorithm>
#include <cmath>

#include "conformance/comparison.hpp"
#include "conformance/harness.hpp"
#include "reference/dedisp/dedispersion.hpp"
#include "stretto/simulate/simulation.hpp"
#include "support/memory_source.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

constexpr Index kBlock = 300;
constexpr Index kInterval = 470;  // Its edges fall inside blocks.
constexpr Index kAmpleBytes = 512 * kMebibyte;
constexpr double kSampleTime_s = 64e-6;

struct Spec {
  RawLayout layout = {.channels = 72};
  Index spectra = 2950;
  int downsample = 1;
  double clip_sigma = 4.0;
  bool zero_dm = false;
  bool mask = true;
  std::vector<Index> ignored = {0, 3, 4, 17};
  std::vector<Range> gaps = {{1000, 1050}, {1790, 2390}};
  std::vector<Range> dropouts = {};  // These spectra are recorded, but hold zeros.
};

struct Result {
  std::vector<float> series;
  RemovedSamples removed;
};

/// Noise on a bandpass, with short bursts, one burst longer than a block, and a random mask.
class Example {
 public:
  explicit Example(const Spec& spec) : spec_(spec), source_(make_source()) {
    const int channels = spec.layout.channels;
    rules_ = {spec.layout.type != SampleType::f32,
              spec.clip_sigma,
              spec.zero_dm,
              kBlock,
              std::vector<bool>(channels),
              0,
              {},
              {}};
    for (const Index channel : spec.ignored) {
      rules_.ignored[channel] = true;
    }
    CleaningSettings settings{spec.clip_sigma, spec.zero_dm, kBlock, spec.ignored};
    if (spec.mask) {
      add_mask(settings);
    }
    cleaning_ = std::make_shared<const CleaningPlan>(source_.shape(), settings);
  }

  Index samples() const { return spec_.spectra / spec_.downsample; }

  Result run(Backend& backend, const std::vector<double>& dms, int threads = 1,
             Index memory_bytes = kAmpleBytes) const {
    const DedispersionPlan plan(source_.shape(), {.dms = dms,
                                                  .downsample = spec_.downsample,
                                                  .output_samples = samples(),
                                                  .cleaning = cleaning_});
    MemorySink sink({0, plan.trials()}, samples());
    Monitor monitor;
    const MemoryMeter meter(backend);
    const RemovedSamples removed = dedisperse({backend, monitor, threads, memory_bytes}, plan,
                                              {0, plan.trials()}, source_, sink);
    meter.check_within(memory_bytes);
    return {sink.values(), removed};
  }

  /// The DMs used here sweep past the end of the data, and give each channel a different delay.
  void check(Backend& backend, int threads = 1) const {
    const std::vector<double> dms = {0.0, 0.21, 0.5};
    const Result result = run(backend, dms, threads);
    const reference::CleanedData cleaned = reference::clean(values_, rules_);
    const bool is_exact = rules_.integers && !spec_.zero_dm;
    const SampleScale scale = simulated_scale(spec_.layout.type);
    const double tolerance =
        is_exact ? 0.0 : 1e-6 * spec_.layout.channels * (std::abs(scale.mean) + scale.deviation);
    Comparison comparison("cleaned series", "trial", "sample");
    for (Index trial = 0; trial < std::ssize(dms); ++trial) {
      for (Index sample = 0; sample < samples(); ++sample) {
        const auto sum = static_cast<float>(direct_sum(cleaned, dms[trial], sample));
        comparison.add(trial, sample, result.series[trial * samples() + sample],
                       sum / static_cast<float>(spec_.downsample), tolerance);
      }
    }
    comparison.check();
    const auto recorded =
        std::ranges::count_if(values_, [](const auto& one) { return !one.empty(); });
    CHECK(result.removed.read == recorded * spec_.layout.channels);
    CHECK(result.removed.masked == cleaned.masked_samples);
    CHECK(result.removed.clipped == cleaned.clipped_samples);
    CHECK((cleaned.clipped_samples > 0) == (spec_.clip_sigma > 0.0 && !spec_.zero_dm));
  }

 private:
  double level(int channel) const {
    const SampleScale scale = simulated_scale(spec_.layout.type);
    return scale.mean + 0.3 * scale.deviation * std::sin(channel);
  }

  MemorySource make_source() {
    const RawLayout& layout = spec_.layout;
    RawShape shape = make_raw_shape(layout, 300.0, 100.0, kSampleTime_s, spec_.spectra);
    shape.gaps = spec_.gaps;
    const double deviation = simulated_scale(layout.type).deviation;
    std::vector<std::byte> bytes(spec_.spectra * layout.spectrum_bytes());
    std::vector<float> values(layout.channels);
    values_.resize(round_up(spec_.spectra + 2 * kBlock, kBlock));
    for (Index t = 0; t < spec_.spectra; ++t) {
      const bool is_burst = t % 97 == 50 || (2500 <= t && t < 2830);
      for (int channel = 0; channel < layout.channels; ++channel) {
        values[channel] = static_cast<float>(
            level(channel) + deviation * (random_.normal() + (is_burst ? 2.0 : 0.0)));
      }
      if (std::ranges::any_of(spec_.dropouts, [&](Range lost) { return lost.contains(t); })) {
        std::ranges::fill(values, 0.0F);
      }
      const auto packed =
          std::span(bytes).subspan(t * layout.spectrum_bytes(), layout.spectrum_bytes());
      pack_spectrum(layout, values, packed);
      unpack_spectrum(layout, packed, values);
      if (std::ranges::none_of(spec_.gaps, [&](Range gap) { return gap.contains(t); })) {
        values_[t].assign(values.begin(), values.end());
      }
    }
    return {std::move(shape), std::move(bytes)};
  }

  /// Channel 9 and interval 3 are wholly masked.
  void add_mask(CleaningSettings& settings) {
    const CellGrid grid{spec_.layout.channels, ceil_div(std::ssize(values_), kInterval), kInterval};
    const double deviation = simulated_scale(spec_.layout.type).deviation;
    RfiMask& mask = settings.mask.emplace();
    mask.grid = grid;
    settings.statistics = {
        grid, std::vector(grid.cells(), 5.0F), {}, std::vector(grid.cells(), 1.0F)};
    rules_.interval = kInterval;
    rules_.masked.resize(grid.intervals);
    rules_.means.resize(grid.intervals);
    for (Index interval = 0; interval < grid.intervals; ++interval) {
      for (int channel = 0; channel < grid.channels; ++channel) {
        const bool is_masked = channel == 9 || interval == 3 || random_.uniform() < 0.2;
        const auto mean = static_cast<float>(level(channel) + 0.05 * deviation * random_.uniform());
        mask.cells.push_back(is_masked ? 1 : 0);
        settings.statistics.mean.push_back(mean);
        rules_.masked[interval].push_back(is_masked);
        rules_.means[interval].push_back(mean);
      }
    }
  }

  double direct_sum(const reference::CleanedData& cleaned, double dm, Index sample) const {
    const std::vector<double>& freq_mhz = source_.shape().freq_mhz;
    double sum = 0.0;
    for (int channel = 0; channel < spec_.layout.channels; ++channel) {
      const Index delay = reference::delay_samples(dm, freq_mhz[channel], freq_mhz.back(),
                                                   kSampleTime_s * spec_.downsample);
      for (int i = 0; i < spec_.downsample; ++i) {
        sum += cleaned.spectra.at((sample + delay) * spec_.downsample + i)[channel];
      }
    }
    return sum;
  }

  Spec spec_;
  Random random_{7};
  std::vector<reference::Series> values_;  // [spectrum][channel], empty where missing.
  MemorySource source_;
  reference::Cleaning rules_;
  std::shared_ptr<const CleaningPlan> cleaning_;
};

TEST_SUITE_BEGIN("sanitize");

TEST_CASE(
    "interference: every kind of sample is masked, clipped and filtered as the reference is") {
  if (!backend_or_skip()) {
    return;
  }
  using enum SampleType;
  int number = 0;
  for (const SampleType type : {u1, u2, u4, u8, i8, u16, i16, f32}) {
    for (const bool zero_dm : {false, true}) {
      const RawLayout layout{72, type, number % 3 != 0, number % 4 == 1 || number % 4 == 2};
      example(
          fmt::format("example {}: {} bits, zero-DM {}", number, sample_bits(type), zero_dm), [&] {
            Example({.layout = layout, .downsample = number % 5 == 0 ? 7 : 1, .zero_dm = zero_dm})
                .check(backend());
          });
      ++number;
    }
  }
}

TEST_SUITE_END();

TEST_CASE("interference: each option alone, wide spectra, and samples longer than a block") {
  if (!backend_or_skip()) {
    return;
  }
  const auto check = [](const char* name, const Spec& spec) {
    example(name, [&] { Example(spec).check(backend(), 2); });
  };
  check("clipping", {.mask = false, .ignored = {}});
  check("a mask", {.clip_sigma = 0.0, .ignored = {}});
  check("ignored channels", {.clip_sigma = 0.0, .mask = false});
  check("zero-DM", {.zero_dm = true, .mask = false, .ignored = {}});
  check("zero-DM and ignored channels", {.zero_dm = true, .mask = false});
  check("1100 channels", {.layout = {1100, SampleType::u8, true}});
  check("1100 channels, zero-DM", {.layout = {1100, SampleType::u4}, .zero_dm = true});
  check("dropouts",
        {.spectra = 5950, .mask = false, .dropouts = {{100, 163}, {400, 464}, {2950, 4780}}});
  check("downsampling by 413", {.downsample = 413});
}

TEST_CASE("interference: the same bits for any threads, budget, DM list and backend") {
  if (!backend_or_skip()) {
    return;
  }
  for (const bool zero_dm : {false, true}) {
    // Workers start just after a gap, inside one, and where a block edge splits an output sample.
    const Example data({.layout = {24, SampleType::u8, true},
                        .spectra = 120'000,
                        .downsample = 7,
                        .zero_dm = zero_dm,
                        .gaps = {{29'000, 31'500}, {58'000, 66'000}}});
    data.check(backend(), 4);
    const Result first = data.run(backend(), {0.4});
    const auto check = [&](const char* what, const Result& other) {
      check_identical(what, std::span(other.series).first(data.samples()), first.series,
                      data.samples());
      CHECK(other.removed == first.removed);
    };
    check("threads", data.run(backend(), {0.4}, 4));
    check("a small budget", data.run(backend(), {0.4}, 3, kMebibyte));
    check("other DMs", data.run(backend(), {0.4, 0.0, 0.41, 0.42, 0.43, 9.0, 20.0}, 2));
    for_each_other_backend(
        [&](Backend& other) { check("another backend", data.run(other, {0.4}, 2)); });
  }
}

}  // namespace
}  // namespace stretto::test
