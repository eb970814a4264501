#include "psrbench/batch_cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "psrbench/search_cases.hpp"
#include "stretto/accel/search.hpp"
#include "stretto/backend/buffer.hpp"
#include "stretto/ffa/ffa_search.hpp"

namespace stretto {
namespace {

/// Enough series in device memory to keep the workers of a backend busy. Each has its own noise,
/// and the first also has the pulsar.
class Batch : public SeriesSource {
 public:
  Batch(const Resources& resources, Index length, const SimulatedPulsar& pulsar)
      : worker_(resources.backend.make_worker(1)),
        series_(*worker_, resources.backend.info().is_host ? resources.threads : kGpuSeries,
                length) {
    for (Index item = 0; item < series_.view().rows(); ++item) {
      Simulation simulation{.seed = static_cast<std::uint64_t>(1 + item)};
      if (item == 0) {
        simulation.pulsars = {pulsar};
      }
      const std::vector<float> samples = simulate_series(length, simulation, resources.threads);
      upload(*worker_, one_row(std::span(samples)), series_.view().take_row(item));
    }
  }

  Index items() const override { return series_.view().rows(); }
  SeriesShape shape(Index /*item*/) const override {
    const Index samples = series_.view().columns();
    return {Domain::time, samples, static_cast<double>(samples) * kSurveySampleTime_s};
  }
  void read(Index /*item*/, Index /*first*/, std::span<float> /*values*/) const override {
    require(false, "a resident series is not read");
  }
  std::optional<DeviceRows<const float>> resident(Index item) const override {
    return series_.view().take_row(item);
  }

 private:
  static constexpr Index kGpuSeries = 128;

  std::unique_ptr<Worker> worker_;
  DeviceBuffer<float> series_;
};

/// Throws WrongResult unless the first series' best candidate is the pulsar, and the others have
/// only what noise can give.
class Checker : public CandidateSink, public FfaSink {
 public:
  explicit Checker(double r) : r_(r) {}

  void write(Index item, const AccelPlan& /*plan*/, const SearchResult& result) override {
    check(item, result.candidates);
  }
  void write(Index item, const FfaPlan& /*plan*/, std::vector<FourierCandidate> found) override {
    check(item, found);
  }
  void fail(Index /*item*/, const std::exception_ptr& error) override {
    std::rethrow_exception(error);
  }

 private:
  void check(Index item, std::span<const FourierCandidate> found) const {
    constexpr double kAboveNoise = 7.0;
    if (item == 0 && (found.empty() || std::abs(found.front().r - r_) > 0.2)) {
      throw WrongResult(fmt::format("the best candidate is not at r = {:.2f}", r_));
    }
    if (item > 0 && !found.empty() && found.front().sigma > kAboveNoise) {
      throw WrongResult(fmt::format("noise has a candidate of sigma {:.1f}", found.front().sigma));
    }
  }

  double r_;
};

using SearchBatch = std::function<void(const Resources&, const Batch&, Checker&)>;

PreparedCase time_batch(const Bench& bench, Index length, const SimulatedPulsar& pulsar,
                        const SearchBatch& search_batch) {
  return [=](const Resources& resources) {
    const Batch batch(resources, length, pulsar);
    Checker checker(mean_motion(pulsar, batch.shape(0).duration_s).r);
    Measurement measurement =
        bench.time(resources, [&] { search_batch(resources, batch, checker); });
    const auto count = static_cast<double>(batch.items());
    for (double& seconds : measurement.seconds) {
      seconds /= count;
    }
    if (measurement.energy_j) {
      *measurement.energy_j /= count;
    }
    measurement.work = static_cast<double>(length);
    measurement.work_unit = "samples";
    measurement.figures.push_back({"series", count});
    return measurement;
  };
}

}  // namespace

PreparedCase accel_batch(const Bench& bench, int peaks) {
  AccelSettings settings;
  settings.coherent = peaks > 0;
  settings.screened_peaks = peaks;
  const auto bank = make_template_bank(settings, bench.cpu.threads);
  return time_batch(bench, bench.length(kSurveySamples, 16384),
                    {.period_s = 0.0071234, .duty_cycle = 0.08, .snr = 14.0},
                    [=](const Resources& resources, const Batch& batch, Checker& checker) {
                      search(resources, settings, batch, checker, {}, bank);
                    });
}

PreparedCase slow_batch(const Bench& bench, bool with_defaults) {
  const FfaSettings settings =
      with_defaults ? FfaSettings() : FfaSettings{0.2, 120.0, std::nullopt, 1};
  return time_batch(bench, bench.length(kSurveySamples, 131072),
                    {.period_s = 0.61234, .duty_cycle = 0.01, .snr = 12.0},
                    [=](const Resources& resources, const Batch& batch, Checker& checker) {
                      ffa_search(resources, settings, batch, checker);
                    });
}

}  // namespace stretto
