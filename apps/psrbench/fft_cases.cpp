// Timed FFTs. Each transform is checked against a direct sum.
#include <fmt/format.h>

#include <cmath>

#include "library/host/backends.hpp"
#include "psrbench/search_cases.hpp"
#include "psrbench/workloads.hpp"
#include "stretto/accel/peak_finder.hpp"
#include "stretto/backend/buffer.hpp"
#include "stretto/base/phasor.hpp"
#include "stretto/spectrum/spectrum_stages.hpp"

namespace stretto {
namespace {

constexpr Index kLongestSeries = Index{1} << 26;

/// Throws WrongResult unless `found` is the sum of values[n] exp(2 pi i n turns). The tolerance
/// assumes that the values have a standard deviation of 1.
template <class Value>
void check_bin(std::span<const Value> values, double turns, Complex found) {
  const std::complex<double> step = phasor(turns);
  std::complex<double> sum;
  for (auto value = values.rbegin(); value != values.rend(); ++value) {
    sum = sum * step + std::complex<double>(*value);
  }
  if (!(std::abs(sum - std::complex<double>(found)) < 1e-4 * std::sqrt(values.size()))) {
    throw WrongResult(fmt::format("a transform of {} points", values.size()));
  }
}

/// Adds the operation count and the hardware limit. `passes` is the number of times that each
/// complex point is read from or written to device memory.
Measurement in_flops(Measurement measurement, double points, double flops_per_point,
                     const Backend& backend, double passes) {
  measurement.work = points * flops_per_point;
  measurement.work_unit = "flop";
  measurement.limit = binding_limit({passes * points * kBytes<Complex>, 0.0, measurement.work},
                                    backend.info().peak);
  measurement.figures = {{"gflops", 1e-9 * measurement.work / measurement.median_s()}};
  return measurement;
}

Measurement time_segments(const Bench& bench, const Resources& resources,
                          std::span<const float> noise, int length) {
  constexpr Index kCheckedBin = 37;
  const Index rows = std::ssize(noise) / 2 / length;
  const auto host = HostRows<const float>(noise.data(), rows, 2 * Index{length}).as<Complex>();
  const std::unique_ptr<Worker> worker = resources.backend.make_worker(resources.threads);
  const DeviceBuffer<Complex> from(*worker, rows, length);
  const DeviceBuffer<Complex> to(*worker, rows, length);
  upload(*worker, host, from.view());
  const auto fft = worker->make<BatchFft>({length, rows});
  const Measurement measurement = bench.time(resources, [&] { fft->run(from.view(), to.view()); });
  check_bin(host[rows - 1], static_cast<double>(kCheckedBin) / length,
            value_at(*worker, to.view(), rows - 1, kCheckedBin));
  return in_flops(measurement, static_cast<double>(rows * length), 5.0 * std::log2(length),
                  resources.backend, 2.0);
}

/// Times our FFT inside the fused correlation, where it is used. The overlaps, products and powers
/// add to the time, but are not counted as operations.
Measurement time_fused(const Bench& bench, int length) {
  const std::unique_ptr<Backend> backend =
      open_cuda_backend({bench.device, CorrelationMethod::fused});
  backend->tune({{"segment_length", length}});
  const Measurement measurement = correlate_on_device(
      bench, 96)({*backend, bench.chosen.monitor, bench.chosen.threads, bench.chosen.memory_bytes});
  return in_flops(measurement, measurement.work, 5.0 * std::log2(length), *backend, 0.5);
}

Measurement time_series(const Bench& bench, const Resources& resources,
                        std::span<const float> series, bool with_transfers) {
  const Index samples = std::ssize(series);
  const std::unique_ptr<Worker> worker = resources.backend.make_worker(resources.threads);
  const Allocation transfers = worker->allocate_pinned(samples * kBytes<float>);
  const HostRows<float> host(reinterpret_cast<float*>(transfers.get()), 1, samples);
  const DeviceBuffer<float> rows(*worker, 1, samples);
  const auto fft = worker->make<RealFft>({samples});
  const Measurement measurement = bench.time(
      resources,
      [&] {
        if (with_transfers) {
          upload(*worker, host, rows.view());
        }
        fft->forward(rows.view());
        if (with_transfers) {
          download(*worker, rows.view(), host);
        }
      },
      [&] {
        std::copy(series.begin(), series.end(), host.data());
        upload(*worker, host, rows.view());
      });
  const Index bin = samples / 7;
  check_bin(series, -static_cast<double>(bin) / static_cast<double>(samples),
            value_at(*worker, rows.view().as<Complex>(), 0, bin));
  return in_flops(measurement, 0.5 * static_cast<double>(samples), 5.0 * std::log2(samples),
                  resources.backend, 2.0);
}

}  // namespace

void compare_ffts(const Bench& full_bench) {
  const Bench bench = full_bench.brief();
  std::vector<float> noise(bench.length(kLongestSeries, 65536));
  SimulatedSeries(std::ssize(noise), 1.0, {}).read(0, 0, noise);

  for (const int length : BatchFft::kLengths) {
    const auto name = [length](const char* means) {
      return fmt::format("{} complex, {}", length, means);
    };
    if (bench.has_gpu()) {
      bench.report_as(name("ours, in correlation"), time_fused(bench, length));
      bench.report_as(name("ours"), time_segments(bench, bench.chosen, noise, length));
      bench.report_as(name("cuFFT"), time_segments(bench, *bench.cufft, noise, length));
    }
    bench.report_as(name("FFTW"), time_segments(bench, bench.cpu, noise, length));
  }
  for (const int power : {17, 20, 23, 26}) {
    const auto series = std::span<const float>(noise).first(bench.length(Index{1} << power, 1024));
    const auto name = [power](const char* means) {
      return fmt::format("2^{} real, {}", power, means);
    };
    if (bench.has_gpu()) {
      bench.report_as(name("cuFFT"), time_series(bench, bench.chosen, series, false));
      bench.report_as(name("cuFFT with transfers"), time_series(bench, bench.chosen, series, true));
    }
    bench.report_as(name("FFTW"), time_series(bench, bench.cpu, series, false));
  }
}

}  // namespace stretto
