#include <algorithm>

#include "conformance/comparison.hpp"
#include "conformance/guarded_rows.hpp"
#include "conformance/harness.hpp"
#include "reference/spectrum/fourier.hpp"
#include "stretto/accel/peak_finder.hpp"
#include "stretto/backend/buffer.hpp"
#include "stretto/spectrum/spectrum_stages.hpp"
#include "stretto/spectrum/whitening_plan.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

constexpr double kSpectrumL2 = 1e-5;

/// Rows start at an odd complex element, and each row has a different alignment.
constexpr Placement kAwkwardFloats = {34, 6};
constexpr Placement kAwkwardBins = {17, 3};

struct FftSpec {
  Index samples = 0;
  Index rows = 1;
  double offset = 0.0;  ///< In standard deviations. Row i has i + 1 times as much.
  double scale = 1.0;
};

std::vector<float> make_series(const FftSpec& spec) {
  Random random(spec.samples);
  std::vector<float> values;
  for (Index row = 0; row < spec.rows; ++row) {
    for (Index t = 0; t < spec.samples; ++t) {
      const double mean = spec.offset * static_cast<double>(row + 1);
      values.push_back(static_cast<float>(spec.scale * (mean + random.normal())));
    }
  }
  return values;
}

std::vector<float> run_fft(Backend& on, int threads, Index rows, const std::vector<float>& values,
                           void (RealFft::*direction)(DeviceRows<float>), Placement placement) {
  const Index samples = std::ssize(values) / rows;
  const auto worker = on.make_worker(threads);
  const GuardedRows<float> device(*worker, rows, values, placement);
  const MemoryMeter meter(on);
  const auto fft = worker->make<RealFft>({samples});
  ((*fft).*direction)(device.view());
  meter.check_within(on.footprint<RealFft>({samples}, threads).least);
  return device.get();
}

/// Bin 0, the sum of the samples, is checked separately, because its size would hide other errors.
void check_fft(Backend& on, const FftSpec& spec) {
  const Index n = spec.samples;
  const std::vector<float> series = make_series(spec);
  const std::vector<float> got =
      run_fft(on, 2, spec.rows, series, &RealFft::forward, kAwkwardFloats);
  const double rms = spec.scale * std::sqrt(static_cast<double>(n));
  Comparison sums("bin 0", "row", "bin");
  Comparison bins("spectra (the bin after the last is Nyquist's)", "row", "bin");
  std::vector<float> spectra;
  for (Index row = 0; row < spec.rows; ++row) {
    const reference::Spectrum expected =
        reference::packed_spectrum({series.begin() + row * n, series.begin() + (row + 1) * n});
    const float* floats = &got[row * n];
    const double sum = expected[0].real();
    sums.add(row, 0, floats[0], sum, 2e-7 * std::abs(sum) + kSpectrumL2 * rms);
    for (Index k = 1; k < n / 2; ++k) {
      bins.add(row, k, {floats[2 * k], floats[2 * k + 1]}, expected[k], kSpectrumL2 * rms);
    }
    bins.add(row, n / 2, floats[1], expected[0].imag(), kSpectrumL2 * rms);
    for (const reference::Complex value : expected) {
      spectra.insert(spectra.end(),
                     {static_cast<float>(value.real()), static_cast<float>(value.imag())});
    }
  }
  sums.check();
  bins.check_l2(kSpectrumL2);

  const std::vector<float> back =
      run_fft(on, 2, spec.rows, spectra, &RealFft::inverse, kAwkwardFloats);
  Comparison samples("series from the inverse", "row", "sample");
  for (Index i = 0; i < std::ssize(series); ++i) {
    samples.add(i / n, i % n, back[i], series[i], 1e-5 * spec.scale + 2.5e-7 * std::abs(series[i]));
  }
  samples.check_l2(kSpectrumL2);
}

void check_ffts(const std::vector<FftSpec>& specs) {
  if (backend_or_skip()) {
    for (const FftSpec& spec : specs) {
      example(fmt::format("{} rows of {} samples, offset {:g}, scale {:g}", spec.rows, spec.samples,
                          spec.offset, spec.scale),
              [&] { check_fft(backend(), spec); });
    }
  }
}

struct WhiteningSpec {
  enum class Shape { red, white, zero, half_zero, cliff, equal };

  Index bins = 0;
  Index rows = 1;
  Shape shape = Shape::red;
  double scale = 1.0;
};

reference::Spectrum make_spectrum(const WhiteningSpec& spec, Index row) {
  using enum WhiteningSpec::Shape;
  reference::Spectrum spectrum = Random(spec.bins + row).noise_spectrum(spec.bins);
  for (Index k = 0; k < spec.bins; ++k) {
    const double gain = spec.shape == red ? 1.0 + 3000.0 / static_cast<double>(k + 1) : 1.0;
    const bool zeroed = spec.shape == zero || (spec.shape == half_zero && k % 700 > 300);
    const bool fallen = spec.shape == cliff && k > spec.bins - 90;
    const reference::Complex value = spec.shape == equal ? reference::Complex(3, -4) : spectrum[k];
    spectrum[k] = zeroed ? 0.0 : value * spec.scale * (fallen ? 0.1 : gain);
  }
  spectrum[0] *= 1e6;
  return spectrum;
}

std::vector<Complex> run_whitener(Backend& on, int threads, Index rows,
                                  const std::vector<Complex>& values, Placement placement) {
  const WhiteningPlan plan = plan_whitening(std::ssize(values) / rows);
  const auto worker = on.make_worker(threads);
  const GuardedRows<Complex> device(*worker, rows, values, placement);
  const MemoryMeter meter(on);
  worker->make<Whitener>(plan)->run(device.view());
  meter.check_within(plan.workspace_bytes());
  return device.get();
}

void check_whitener(Backend& on, const WhiteningSpec& spec) {
  std::vector<Complex> values;
  std::vector<reference::Spectrum> expected;
  for (Index row = 0; row < spec.rows; ++row) {
    reference::Spectrum spectrum = make_spectrum(spec, row);
    const std::vector<Complex> rounded = round_to_single(spectrum);
    values.insert(values.end(), rounded.begin(), rounded.end());
    expected.push_back(reference::whiten(spectrum));
  }
  const std::vector<Complex> got = run_whitener(on, 2, spec.rows, values, kAwkwardBins);
  Comparison comparison("whitened spectra", "row", "bin");
  for (Index i = 0; i < std::ssize(got); ++i) {
    const reference::Complex value = expected[i / spec.bins][i % spec.bins];
    comparison.add(i / spec.bins, i % spec.bins, got[i], value, kSpectrumL2 * std::abs(value));
  }
  comparison.check();

  const std::vector<Complex> last(values.end() - spec.bins, values.end());
  check_identical("the last row, alone on one thread and in a batch",
                  run_whitener(on, 1, 1, last, {}), std::span(got).last(spec.bins), spec.bins);
}

void check_whiteners(const std::vector<WhiteningSpec>& specs) {
  if (backend_or_skip()) {
    for (const WhiteningSpec& spec : specs) {
      example(fmt::format("{} rows of {} bins, shape {}, scale {:g}", spec.rows, spec.bins,
                          static_cast<int>(spec.shape), spec.scale),
              [&] { check_whitener(backend(), spec); });
    }
  }
}

TEST_SUITE_BEGIN("sanitize");

TEST_CASE("real FFT: short lengths, in strided batches") {
  check_ffts({{2, 3}, {4, 2}, {6, 5, 10.0}, {30, 2}, {202, 3, 1e3}, {1000, 4}, {4096, 2, 1e5}});
}

TEST_CASE("whitening: short spectra and extreme values") {
  using enum WhiteningSpec::Shape;
  check_whiteners({{2},
                   {5, 2},
                   {7},
                   {8},
                   {17},
                   {18, 3},
                   {19},
                   {1501, 3},
                   {1501, 1, zero},
                   {1501, 2, half_zero},
                   {1501, 2, cliff},
                   {1501, 1, equal},
                   {1501, 1, white, 1e20},
                   {1501, 1, white, 1e-20},
                   {1501, 1, white, 1e-39}});
}

TEST_CASE("batch FFT: both lengths, in a batch that does not fill its last block") {
  if (!backend_or_skip()) {
    return;
  }
  constexpr Index kRows = 5;
  const auto worker = backend().make_worker(2);
  for (const int length : BatchFft::kLengths) {
    const std::vector<float> values = make_series({.samples = 2 * Index{length}, .rows = kRows});
    const auto input = HostRows<const float>(values.data(), kRows, 2 * Index{length}).as<Complex>();
    const DeviceBuffer<Complex> from(*worker, kRows, length);
    const DeviceBuffer<Complex> to(*worker, kRows, length);
    upload(*worker, input, from.view());
    worker->make<BatchFft>({length, kRows})->run(from.view(), to.view());
    std::vector<Complex> output(kRows * length);
    download(*worker, to.view(), HostRows<Complex>(output.data(), kRows, length));

    Comparison comparison("inverse transforms", "row", "point");
    for (Index row = 0; row < kRows; ++row) {
      const reference::Spectrum forward = reference::dft({input[row].begin(), input[row].end()});
      for (Index n = 0; n < length; ++n) {
        comparison.add(row, n, output[row * length + n], forward[(length - n) % length],
                       kSpectrumL2 * std::sqrt(length));
      }
    }
    comparison.check_l2(kSpectrumL2);
  }
}

TEST_SUITE_END();

TEST_CASE("real FFT: awkward lengths") {
  check_ffts({{2 * 1009, 3},
              {2 * 4099},
              {2 * 3 * 5 * 7 * 11 * 13, 2},
              {4 * 127 * 131},
              {2 * 59049},
              {192000, 2},
              {1 << 18},
              {64, 1031}});
}

TEST_CASE("real FFT: a large offset reaches no bin but the first, at any scale") {
  check_ffts({{10000, 3, 1e3},
              {2 * 1009, 2, -1e6},
              {3 * 5 * 7 * 1024, 1, 1e6},
              {1 << 16, 2, 1e6},
              {6000, 2, 10.0, 1e20},
              {6000, 2, 10.0, 1e-20}});
}

TEST_CASE("real FFT: identical for any threads, batch and alignment, and alike on any backend") {
  if (!backend_or_skip()) {
    return;
  }
  for (const Index samples : {Index{2002}, Index{1} << 17, Index{168000}}) {
    for (const bool forward : {true, false}) {
      const auto direction = forward ? &RealFft::forward : &RealFft::inverse;
      example(fmt::format("{} samples, {}", samples, forward ? "forward" : "inverse"), [&] {
        const std::vector<float> values = make_series({samples, 5, 0.01});
        const std::vector<float> batch = run_fft(backend(), 1, 5, values, direction, {});
        check_identical("rows on 3 threads, misaligned, and on one",
                        run_fft(backend(), 3, 5, values, direction, kAwkwardFloats), batch,
                        samples);
        const std::vector<float> last(values.end() - samples, values.end());
        check_identical("the last row, alone and in a batch",
                        run_fft(backend(), 2, 1, last, direction, {2, 0}),
                        std::span(batch).last(samples), samples);
        for_each_other_backend([&](Backend& other) {
          const std::vector<float> theirs = run_fft(other, 2, 5, values, direction, {});
          const double largest = std::ranges::max(theirs);
          Comparison comparison("rows on two backends", "row", "float");
          for (Index i = 0; i < std::ssize(batch); ++i) {
            comparison.add(i / samples, i % samples, batch[i], theirs[i], kSpectrumL2 * largest);
          }
          comparison.check_l2(kSpectrumL2);
        });
      });
    }
  }
}

TEST_CASE("whitening: long spectra and many rows") {
  check_whiteners({{96000, 2}, {500009}, {101, 700}});
}

}  // namespace
}  // namespace stretto::test
