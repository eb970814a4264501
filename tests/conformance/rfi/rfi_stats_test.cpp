#include "stretto/rfi/rfi_stats.hpp"

#include <algorithm>
#include <numeric>

#include "conformance/guarded_rows.hpp"
#include "conformance/harness.hpp"
#include "reference/spectrum/fourier.hpp"
#include "stretto/rfi/compute_rfi_stats.hpp"
#include "support/memory_source.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

struct Samples {
  std::vector<reference::Series> of_channel;
  std::vector<std::byte> packed;
};

/// Makes noise that spans the type's range. Channel 1 is constant, and channel 2 has a strong tone.
Samples make_samples(const RawLayout& layout, Index spectra) {
  const int top = (1 << std::min(sample_bits(layout.type), 16)) - 1;
  Random random(spectra);
  Samples samples{std::vector<reference::Series>(layout.channels),
                  std::vector<std::byte>(spectra * layout.spectrum_bytes())};
  std::vector<float> values(layout.channels);
  for (Index t = 0; t < spectra; ++t) {
    for (int channel = 0; channel < layout.channels; ++channel) {
      const Index level = channel == 1   ? 1
                          : channel == 2 ? top * (t / 2 % 2)
                                         : random.integer(0, std::min(top, 3 + 50 * channel));
      values[channel] = static_cast<float>(level - sample_bias(layout.type)) *
                        (layout.type == SampleType::f32 ? 1e-9F : 1.0F);
      samples.of_channel[channel].push_back(values[channel]);
    }
    pack_spectrum(
        layout, values,
        std::span(samples.packed).subspan(t * layout.spectrum_bytes(), layout.spectrum_bytes()));
  }
  return samples;
}

void check_cell(const IntervalStats& cell, std::span<const double> series) {
  const auto count = static_cast<double>(series.size());
  const double mean = std::accumulate(series.begin(), series.end(), 0.0) / count;
  CHECK(std::abs(cell.mean - mean) <= 1e-6 * std::abs(mean) + 1e-9 * cell.deviation);
  if (std::ranges::min(series) == std::ranges::max(series)) {
    CHECK(cell.deviation == 0.0F);
    CHECK(cell.max_power == 0.0F);
    return;
  }
  double variance = 0.0;
  for (const double value : series) {
    variance += (value - mean) * (value - mean) / (count - 1.0);
  }
  const reference::Spectrum spectrum = reference::dft({series.begin(), series.end()});
  double power = 0.0;
  for (std::size_t k = 5; k <= series.size() / 2; ++k) {
    power = std::max(power, std::norm(spectrum[k]) / (count * variance));
  }
  CHECK(std::abs(cell.deviation - std::sqrt(variance)) <= 1e-6 * std::sqrt(variance));
  CHECK(std::abs(cell.max_power - power) <= 1e-4 * std::max(power, 1.0));
}

/// Compares every `step`-th channel, and the last.
void check_meter(const RawLayout& layout, Index spectra, int step = 1) {
  const Samples samples = make_samples(layout, spectra);
  const auto worker = backend().make_worker(2);
  const GuardedRows<std::byte> interval(*worker, spectra, samples.packed);
  std::vector<IntervalStats> cells(layout.channels, {NAN, NAN, NAN});
  worker->make<RfiStats>({layout, spectra})->run(interval.view(), cells);
  for (int channel = 0; channel < layout.channels; ++channel) {
    if (channel % step == 0 || channel == layout.channels - 1) {
      CAPTURE(channel);
      check_cell(cells[channel], samples.of_channel[channel]);
    }
  }
}

TEST_CASE("cells of every sample type are measured as the reference measures them" *
          doctest::test_suite("sanitize")) {
  if (!backend_or_skip()) {
    return;
  }
  using enum SampleType;
  const std::vector<std::pair<RawLayout, Index>> cases = {
      {{24, u1, true, false}, 96},  {{8, u1, false, true}, 45},   {{20, u2, false, true}, 100},
      {{6, u4, true, true}, 16},    {{18, u4, false, false}, 33}, {{67, u8, true, false}, 1100},
      {{1, u8, false, false}, 101}, {{5, i8, false, false}, 64},  {{17, u16, true, false}, 50},
      {{4, i16, false, false}, 75}, {{19, f32, true, false}, 240}};
  for (const auto& one : cases) {
    example(fmt::format("{} channels of {} bits", one.first.channels, sample_bits(one.first.type)),
            [&] { check_meter(one.first, one.second); });
  }
}

TEST_CASE("an interval of more channels than a batch holds is measured") {
  if (backend_or_skip()) {
    check_meter({259, SampleType::u8, true, false}, 33600, 64);
  }
}

TEST_CASE("the statistics of cells do not depend on threads or on the budget") {
  if (!backend_or_skip()) {
    return;
  }
  constexpr Index kInterval = 700;  // Not a whole number of blocks.
  const RawLayout layout{34, SampleType::u8, true, false};
  const Samples samples = make_samples(layout, 9 * kInterval + 5);
  const RawShape shape{layout, std::vector(34, 1400.0), 1.0,
                       1e-3,   9 * kInterval + 5,       {{1500, 1510}}};
  const MemorySource source(shape, samples.packed);
  const CellGrid grid = plan_cells(shape, kInterval);
  Monitor monitor;
  const auto measure = [&](double clip_sigma, int threads, Index budget) {
    const MemoryMeter meter(backend());
    const CleaningPlan plan(shape, {.clip_sigma = clip_sigma, .block_spectra = 256});
    CellStatistics result =
        compute_rfi_stats({backend(), monitor, threads, budget}, grid, plan, source);
    meter.check_within(budget);
    return result;
  };

  const CellStatistics plain = measure(0.0, 3, kGibibyte);
  REQUIRE(grid.intervals == 10);
  for (Index interval = 0; interval < grid.intervals; ++interval) {
    CHECK(plain.is_padding(interval) == (interval == 2 || interval == 9));
    if (const Index i = grid.cell(interval, 20); !plain.is_padding(interval)) {
      check_cell({plain.max_power[i], plain.mean[i], plain.deviation[i]},
                 std::span(samples.of_channel[20]).subspan(interval * kInterval, kInterval));
    }
  }
  const CellStatistics clipped = measure(1.5, 1, kGibibyte);
  const Index tight = backend().footprint<RfiStats>({layout, kInterval}, 1).least + 64 * 1024;
  CHECK(clipped != plain);
  CHECK(measure(1.5, 4, kGibibyte) == clipped);
  CHECK(measure(1.5, 4, tight) == clipped);
  CHECK_THROWS_AS(measure(1.5, 1, 1024), DeviceError);
}

}  // namespace
}  // namespace stretto::test
