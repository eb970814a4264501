// The pipelines over many series, whose workers and batches change with the threads and the budget.
#include "conformance/comparison.hpp"
#include "conformance/harness.hpp"
#include "stretto/simulate/simulation.hpp"
#include "support/memory_series.hpp"

namespace stretto::test {
namespace {

constexpr Index kSamples = 30000;
constexpr Index kItems = 5;

using Pipeline = std::function<void(const Resources&, Collector&)>;
using Compare = std::function<void(const Collector&, const Collector&, Index item)>;

SimulatedSeries make_series() {
  return {kSamples, 1e-3, {{{.period_s = 0.0317, .duty_cycle = 0.1, .snr = 20.0}}}, kItems};
}

/// Lowers the memory budget until it is too small. All items must then be refused as too large.
void check_every_budget(const Pipeline& pipeline, const Compare& compare) {
  const auto run = [&](int threads, Index budget, Collector& sink) {
    Monitor monitor;
    const MemoryMeter meter(backend());
    pipeline({backend(), monitor, threads, budget}, sink);
    meter.check_within(budget);
  };
  Collector ample;
  run(1, 512 * kMebibyte, ample);
  CHECK(ample.failures().empty());
  for (Index budget = 256 * kMebibyte; budget > 0; budget = budget * 2 / 5) {
    INFO("a budget of " << budget << " bytes");
    Collector sink;
    run(budget > 4 * kMebibyte ? 3 : 1, budget, sink);
    if (!sink.failures().empty()) {
      CHECK(budget < 64 * kMebibyte);
      for (Index item = 0; item < kItems; ++item) {
        CHECK(sink.failures().at(item) == "device");
      }
      return;
    }
    for (Index item = 0; item < kItems; ++item) {
      INFO("item " << item);
      compare(sink, ample, item);
    }
  }
  FAIL_CHECK("no budget was refused");
}

TEST_CASE("transform: identical for any threads and budget, and within it") {
  if (backend_or_skip()) {
    check_every_budget([](const Resources& resources,
                          Collector& sink) { transform(resources, make_series(), sink); },
                       [](const Collector& got, const Collector& expected, Index item) {
                         check_identical("spectra", got.values().at(item),
                                         expected.values().at(item), kSamples);
                       });
  }
}

TEST_CASE("search: identical for any threads and budget, and within it") {
  if (backend_or_skip()) {
    AccelSettings settings;
    settings.zmax = 8;
    check_every_budget(
        [&](const Resources& resources, Collector& sink) {
          search(resources, settings, make_series(), sink);
        },
        [](const Collector& got, const Collector& expected, Index item) {
          const std::vector<FourierCandidate>& candidates = got.candidates().at(item);
          CHECK(std::abs(candidates.at(0).r - 30.0 / 0.0317) < 0.5);
          CHECK(numbers_of(candidates) == numbers_of(expected.candidates().at(item)));
        });
  }
}

}  // namespace
}  // namespace stretto::test
