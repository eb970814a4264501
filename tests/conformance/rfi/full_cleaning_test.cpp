// The stages of full cleaning against direct sums in double, and the whole of it on dirty data.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "conformance/comparison.hpp"
#include "conformance/guarded_rows.hpp"
#include "conformance/harness.hpp"
#include "stretto/base/dispersion.hpp"
#include "stretto/rfi/compute_rfi_stats.hpp"
#include "stretto/rfi/rfi_flagging.hpp"
#include "stretto/rfi/rfi_stats.hpp"
#include "stretto/simulate/simulation.hpp"
#include "stretto/spectrum/find_interference.hpp"
#include "support/memory_source.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

constexpr double kTwoPi = 2.0 * std::numbers::pi;

/// Packed spectra, and the values [spectrum][channel] that they hold.
struct Spectra {
  Spectra(const RawLayout& layout, Index count, const std::function<double(Index, int)>& value_of)
      : bytes(count * layout.spectrum_bytes()), values(count, std::vector<float>(layout.channels)) {
    for (Index t = 0; t < count; ++t) {
      for (int channel = 0; channel < layout.channels; ++channel) {
        values[t][channel] = static_cast<float>(value_of(t, channel));
      }
      const auto packed =
          std::span(bytes).subspan(t * layout.spectrum_bytes(), layout.spectrum_bytes());
      pack_spectrum(layout, values[t], packed);
      unpack_spectrum(layout, packed, values[t]);
    }
  }

  std::vector<std::byte> bytes;
  std::vector<std::vector<float>> values;
};

Spectra noise_spectra(const RawLayout& layout, Index count) {
  Random random(5);
  const SampleScale scale = simulated_scale(layout.type);
  return {layout, count,
          [&](Index, int) { return scale.mean + scale.deviation * random.normal(); }};
}

void for_each_layout(const std::function<void(const RawLayout&)>& body) {
  using enum SampleType;
  for (const RawLayout layout : {RawLayout{328, u1, true, true},
                                 {136, u2, false, true},
                                 {12, u2, true},
                                 {70, u4},
                                 {131, u8, true},
                                 {5, i8},
                                 {33, u16},
                                 {64, i16, true},
                                 {97, f32}}) {
    example(fmt::format("{} channels of {} bits", layout.channels, sample_bits(layout.type)),
            [&] { body(layout); });
  }
}

constexpr Index kSpectra = 65536;
constexpr double kSampleTime_s = 250e-6;
constexpr double kTone_hz = 217.3;
constexpr Range kBurst{20'000, 20'100};
constexpr Index kPulse = 40'000;
constexpr double kPulseDm = 60.0;

/// 64 channels whose gain slopes by 10 dB and whose baseline drifts. A quarter of them have a
/// burst, three have a tone, one is noisy, and all have a dispersed pulse of S/N 320.
MemorySource dirty_source() {
  const RawLayout layout{64, SampleType::f32, true};
  RawShape shape = make_raw_shape(layout, 1250.0, 300.0, kSampleTime_s, kSpectra);
  Random random(7);
  Spectra spectra(layout, kSpectra, [&](Index t, int channel) {
    const double time_s = static_cast<double>(t) * kSampleTime_s;
    const double lag_s = dispersion_delay_s(kPulseDm, shape.freq_mhz[channel]) -
                         dispersion_delay_s(kPulseDm, shape.freq_mhz.back());
    const Index arrival = kPulse + std::llround(lag_s / kSampleTime_s);
    double value = 50.0 + 0.1 * time_s + (channel == 50 ? 4.0 : 1.0) * random.normal();
    value += kBurst.contains(t) && channel >= 16 && channel < 32 ? 3.0 : 0.0;
    value += channel >= 6 && channel < 9 ? 0.06 * std::sin(kTwoPi * kTone_hz * time_s) : 0.0;
    value += Range{arrival, arrival + 4}.contains(t) ? 20.0 : 0.0;
    return value * std::pow(10.0, channel / 64.0);
  });
  return {std::move(shape), std::move(spectra.bytes)};
}

CleaningSettings measure(const Resources& resources, const RawSource& source) {
  const RawShape& shape = source.shape();
  const CellGrid grid = plan_cells(shape, 4000);
  CleaningSettings settings{.clip_sigma = 6.0, .is_full = true};
  settings.statistics = compute_rfi_stats(resources, grid, CleaningPlan(shape, {}), source);
  FlaggingSettings flagging;
  flagging.neighbours.emplace(grid, shape.sample_time_s, resources.threads);
  settings.mask = make_mask(grid, flag_cells(settings.statistics, flagging), flagging, shape, {});
  settings.levelling =
      std::make_shared<Levelling>(settings.statistics, &*settings.mask, shape, resources.threads);
  settings.interference = std::make_shared<Interference>(
      find_interference(resources, source, settings, settings.statistics));
  return settings;
}

/// The series at DM 0, and then the one at the pulse's DM.
std::vector<float> cleaned_series(const Resources& resources, const RawSource& source,
                                  const CleaningSettings& settings) {
  const DedispersionPlan plan(
      source.shape(), {.dms = {0.0, kPulseDm},
                       .output_samples = kSpectra,
                       .cleaning = std::make_shared<CleaningPlan>(source.shape(), settings)});
  MemorySink sink({0, 2}, kSpectra);
  dedisperse(resources, plan, {0, 2}, source, sink);
  return sink.values();
}

}  // namespace

TEST_CASE("subbands are the sums of their channels" * doctest::test_suite("sanitize")) {
  if (!backend_or_skip()) {
    return;
  }
  for_each_layout([](const RawLayout& layout) {
    constexpr int kDownsample = 3;
    constexpr Index kSamples = 45;
    const Spectra spectra = noise_spectra(layout, kDownsample * kSamples);
    const auto worker = backend().make_worker(2);
    const GuardedRows<std::byte> rows(*worker, kDownsample * kSamples, spectra.bytes);
    const SubbandGrid grid(layout);
    std::vector<float> sums(grid.count() * kSamples);
    worker->make<SubbandSummer>({layout})->run(rows.view(), kDownsample,
                                               {sums.data(), grid.count(), kSamples});
    Comparison comparison("sums", "subband", "sample");
    Index channel = 0;
    for (int subband = 0; subband < grid.count(); ++subband) {
      std::vector<double> expected(kSamples);
      for (; channel < grid.channels_of(subband).end; ++channel) {
        for (Index t = 0; t < kDownsample * kSamples; ++t) {
          expected[t / kDownsample] += spectra.values[t][channel];
        }
      }
      for (Index t = 0; t < kSamples; ++t) {
        comparison.add(subband, t, sums[subband * kSamples + t], expected[t],
                       1e-7 * std::abs(expected[t]));
      }
    }
    CHECK(channel == layout.channels);
    comparison.check();
  });
}

TEST_CASE("levelled samples follow their ramps and blanks, without bias" *
          doctest::test_suite("sanitize")) {
  if (!backend_or_skip()) {
    return;
  }
  for_each_layout([](const RawLayout& layout) {
    constexpr Index kRows = 150;
    const Spectra spectra = noise_spectra(layout, kRows);
    const SampleScale scale = simulated_scale(layout.type);
    std::vector<ChannelRamp> ramps(layout.channels);
    for (int position = 1; position < layout.channels; ++position) {
      const double gain = (position == 3 ? 200.0 : 3.0 + position % 5) / scale.deviation;
      ramps[position] = {static_cast<float>(scale.mean), static_cast<float>(0.01 * scale.deviation),
                         static_cast<float>(gain), static_cast<float>(-0.001 * gain)};
    }
    std::vector<Blank> blanks(kRows);
    blanks[17] = {0b10, -2.5F};
    const auto run = [&](Backend& on) {
      const auto worker = on.make_worker(2);
      const GuardedRows<std::byte> raw(*worker, kRows, spectra.bytes);
      const GuardedRows<std::byte> levelled(*worker, kRows, layout.channels);
      worker->make<Leveller>({layout, kRows})
          ->run(raw.view(), 1'000'000, ramps, blanks, levelled.view());
      return levelled.get();
    };
    const std::vector<std::byte> levelled = run(backend());
    const Range blanked = SubbandGrid(levelled_layout(layout)).channels_of(1);
    Comparison comparison("levelled samples", "spectrum", "channel");
    double bias = 0.0;
    for (Index t = 0; t < kRows; ++t) {
      for (int channel = 0; channel < layout.channels; ++channel) {
        const ChannelRamp& ramp = ramps[layout.position(channel)];
        const auto time = static_cast<double>(t);
        const double value =
            t == 17 && blanked.contains(channel)
                ? -2.5
                : (spectra.values[t][channel] - ramp.baseline - time * ramp.baseline_step) *
                      (ramp.scale + time * ramp.scale_step);
        const double expected = std::clamp(kLevelledZero + value, 0.0, 255.0);
        const auto got =
            static_cast<double>(levelled[t * layout.channels + layout.position(channel)]);
        comparison.add(t, channel, got, expected, ramp.scale == 0.0F && value == 0.0 ? 0.0 : 1.001);
        bias += got - expected;
      }
    }
    comparison.check();
    CHECK(std::abs(bias) < 2.0 * std::sqrt(kRows * layout.channels));
    for_each_other_backend([&](Backend& other) { CHECK(run(other) == levelled); });
  });
}

TEST_CASE("a cell's statistics give the bin and the phase of its strongest line" *
          doctest::test_suite("sanitize")) {
  if (!backend_or_skip()) {
    return;
  }
  constexpr Index kLength = 250;
  const RawLayout layout{5, SampleType::f32, true};
  const Spectra spectra(layout, kLength, [](Index t, int channel) {
    return std::cos(kTwoPi * (10.0 + channel) * static_cast<double>(t) / kLength + channel - 2.0);
  });
  const auto worker = backend().make_worker(1);
  const GuardedRows<std::byte> rows(*worker, kLength, spectra.bytes);
  std::vector<IntervalStats> cells(layout.channels);
  worker->make<RfiStats>({layout, kLength})->run(rows.view(), cells);
  for (int channel = 0; channel < layout.channels; ++channel) {
    CHECK(cells[channel].peak_bin == 10 + channel);
    CHECK(std::abs(cells[channel].peak_phase_rad - (channel - 2.0)) < 1e-4);
  }
}

TEST_CASE("full cleaning levels a sloping band, removes its interference, and spares a pulse") {
  if (!backend_or_skip()) {
    return;
  }
  const MemorySource source = dirty_source();
  Monitor monitor;
  const Resources resources{backend(), monitor, 1, 512 * kMebibyte};
  const CleaningSettings settings = measure(resources, source);
  CHECK(settings.mask->whole_channels == std::vector<Index>{50});
  CHECK(settings.mask->masked_fraction() < 0.05);
  REQUIRE(settings.interference->tones.size() == 1);
  CHECK(std::abs(settings.interference->tones[0].freq_hz - kTone_hz) < 0.06);

  const std::vector<float> series = cleaned_series(resources, source, settings);
  const auto snr = [&](Index trial, Range samples) {
    double sum = 0.0;
    for (Index t = samples.begin; t < samples.end; ++t) {
      sum += series[trial * kSpectra + t] - 64.0 * kLevelledZero;
    }
    return sum / kLevelledNoise / std::sqrt(63.0 * static_cast<double>(samples.size()));
  };
  CHECK(std::abs(snr(0, kBurst)) < 8.0);  // It was 60.
  CHECK(snr(1, {kPulse, kPulse + 4}) > 0.95 * 320.0);
  CHECK(std::abs(snr(0, {30'000, 34'000})) < 10.0);  // The drift alone would give 400.

  const Resources other{backend(), monitor, 3, 16 * kMebibyte};
  check_identical("other resources", cleaned_series(other, source, measure(other, source)), series,
                  kSpectra);
  for_each_other_backend([&](Backend& another) {
    check_identical("another backend",
                    cleaned_series({another, monitor, 2, 512 * kMebibyte}, source, settings),
                    series, kSpectra);
  });
}

}  // namespace stretto::test
