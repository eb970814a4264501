#include "stretto/beam/beam_search.hpp"

#include <atomic>
#include <utility>

#include "stretto/accel/search.hpp"
#include "stretto/backend/buffer.hpp"
#include "stretto/base/parallel.hpp"
#include "stretto/beam/beam_schedule.hpp"
#include "stretto/dedisp/dedisperse.hpp"
#include "stretto/single_pulse/pulse_search.hpp"

namespace stretto {
namespace {

/// The rows of a dedispersed block, as a source for the searches.
class BlockSeries : public SeriesSource {
 public:
  BlockSeries(const BeamPlan& plan, Index row, DeviceRows<const float> block)
      : plan_(plan), row_(row), block_(block) {}

  Index items() const override { return block_.rows(); }
  SeriesShape shape(Index /*item*/) const override { return plan_.series_shape(row_); }
  void read(Index /*item*/, Index /*first*/, std::span<float> /*values*/) const override {
    require(false, "a resident series is not read");
  }
  std::optional<DeviceRows<const float>> resident(Index item) const override {
    return block_.take_row(item);
  }
  std::vector<Range> recorded(Index /*item*/) const override { return plan_.rows[row_].recorded(); }

 private:
  const BeamPlan& plan_;
  Index row_;
  DeviceRows<const float> block_;
};

/// A list with one DM missing would pass for a whole one, so any failure ends the run.
class Collector : public CandidateSink, public PulseSink {
 public:
  Collector(const BeamPlan& plan, PassResult& pass) : plan_(plan), pass_(pass) {}

  double dm(Index item) const override { return plan_.dm(pass_.trials.begin + item); }
  void write(Index item, const AccelPlan& /*plan*/, const SearchResult& result) override {
    pass_.results[item].candidates = result.candidates;
  }
  void write(Index item, const PulsePlan& /*plan*/, PulseResult result) override {
    pass_.results[item].pulses = std::move(result.events);
    pass_.results[item].dropped_pulses = result.dropped_events;
  }
  void fail(Index /*item*/, const std::exception_ptr& error) override {
    std::rethrow_exception(error);
  }

 private:
  const BeamPlan& plan_;
  PassResult& pass_;
};

PassResult run_pass(Resources resources, const BeamPlan& plan, const BeamPass& pass,
                    const RawSource& source) {
  const DedispersionPlan& row = plan.rows[pass.row];
  const Index first = pass.trials.begin - plan.trials_of(pass.row).begin;
  const std::unique_ptr<Worker> owner = resources.backend.make_worker(1);
  const DeviceBuffer<float> block(*owner, pass.trials.size(), row.output_samples());
  resources.memory_bytes -= pass.block_bytes;

  PassResult result;
  result.trials = pass.trials;
  result.results.resize(pass.trials.size());
  result.device = resources.backend.info().device;
  const BlockSeries series(plan, pass.row, block.view());
  Collector collector(plan, result);
  Monitor clock;
  result.removed = clock.time("dedisperse", [&] {
    return dedisperse(resources, row, {first, first + pass.trials.size()}, source, block.view());
  });
  clock.time("search",
             [&] { search(resources, plan.search, series, collector, plan.zapping, plan.bank); });
  if (plan.pulses) {
    clock.time("single pulses", [&] { find_pulses(resources, *plan.pulses, series, collector); });
  }
  result.times = clock.times();
  return result;
}

}  // namespace

void search_beam(std::span<const Resources> devices, const BeamPlan& plan,
                 std::span<const Range> trials, const RawSource& source, const PassSink& sink) {
  require(!devices.empty(), "a search needs a device");
  Monitor& monitor = devices.front().monitor;
  const std::vector<BeamPass> passes =
      monitor.time("plan", [&] { return schedule_beam(devices, plan, trials); });
  monitor.expect_pipelines((plan.pulses ? 3.0 : 2.0) * static_cast<double>(passes.size()));

  std::atomic<std::size_t> next = 0;
  run_threads(static_cast<int>(devices.size()), [&](int device, const FirstFailure& failure) {
    for (std::size_t i = next++; i < passes.size() && !failure.happened(); i = next++) {
      sink(run_pass(devices[device], plan, passes[i], source));
    }
  });
}

}  // namespace stretto
