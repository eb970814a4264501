// Tests how the pipelines handle failures, and sizes that would be too slow on a real backend.
#include <doctest/doctest.h>

#include <algorithm>
#include <functional>

#include "stretto/accel/search_schedule.hpp"
#include "stretto/simulate/simulation.hpp"
#include "support/memory_series.hpp"
#include "support/memory_source.hpp"
#include "unit/backend/mock_backend.hpp"

namespace stretto::test {
namespace {

constexpr Index kBudget = 256 * kMebibyte;

using Failures = std::map<Index, std::string>;

AccelSettings small_search() {
  AccelSettings settings;
  settings.zmax = 2;
  settings.harmonics = 2;
  return settings;
}

SimulatedSeries pulsar_series(Index samples, Index items) {
  return {samples, 1e-3, {{{.period_s = 0.0317, .duty_cycle = 0.3, .snr = 15.0}}}, items};
}

SimulatedFilterbank noise_filterbank(Index spectra) {
  return {make_raw_shape({8, SampleType::u8}, 1250.0, 300.0, 64e-6, spectra), {}};
}

/// Wraps a source, and calls `before` ahead of each call, with the item and whether it is a read.
class WatchedSeries : public SeriesSource {
 public:
  WatchedSeries(const SeriesSource& source, std::function<void(Index, bool)> before)
      : source_(source), before_(std::move(before)) {}

  Index items() const override { return source_.items(); }
  SeriesShape shape(Index item) const override {
    before_(item, false);
    return source_.shape(item);
  }
  void read(Index item, Index first, std::span<float> values) const override {
    before_(item, true);
    source_.read(item, first, values);
  }

 private:
  const SeriesSource& source_;
  std::function<void(Index, bool)> before_;
};

/// Supplies no data, and reports each request to `on_read`.
class HollowSource : public RawSource {
 public:
  HollowSource(RawShape shape, std::function<void(Range)> on_read)
      : shape_(std::move(shape)), on_read_(std::move(on_read)) {}

  const RawShape& shape() const override { return shape_; }
  void read(Range spectra, std::span<std::byte> /*packed*/) const override { on_read_(spectra); }

 private:
  RawShape shape_;
  std::function<void(Range)> on_read_;
};

class CallbackSink : public DedispersionSink {
 public:
  explicit CallbackSink(std::function<void(Range)> on_write) : on_write_(std::move(on_write)) {}

  void write(Index /*trial*/, Index first_sample, std::span<const float> samples) override {
    on_write_({first_sample, first_sample + std::ssize(samples)});
  }

 private:
  std::function<void(Range)> on_write_;
};

/// A sink that acts as if the disk were full for one item.
class RefusingCollector : public Collector {
 public:
  explicit RefusingCollector(Index refused) : refused_(refused) {}

  using Collector::write;
  void finish(Index item) override {
    refuse(item);
    Collector::finish(item);
  }
  void write(Index item, const AccelPlan& plan, const SearchResult& result) override {
    refuse(item);
    Collector::write(item, plan, result);
  }

 private:
  void refuse(Index item) const {
    if (item == refused_) {
      throw OutputError("disk full");
    }
  }

  Index refused_;
};

/// Makes each backend call of a run fail in turn. The error must reach the caller, and all the
/// memory must be freed.
void fail_each_call(const std::function<void(const Resources&)>& run, Index budget = kBudget) {
  for (const int threads : {1, 3}) {
    Monitor monitor;
    MockBackend sound({});
    run({sound, monitor, threads, budget});
    REQUIRE(sound.calls() > 5);
    for (Index call = 0; call < sound.calls(); ++call) {
      CAPTURE(call);
      MockBackend failing({.failing_call = call});
      bool thrown = false;
      try {
        run({failing, monitor, threads, budget});
      } catch (const DeviceError& error) {
        thrown = std::string(error.what()) == MockBackend::kFailure;
      }
      // Workers take items dynamically, so one run may make fewer calls than another.
      CHECK(thrown == (failing.calls() > call));
      CHECK(failing.held_bytes() == 0);
    }
  }
}

TEST_CASE("a failure of the device at any step ends the run with its error, and leaks nothing") {
  const SimulatedFilterbank raw = noise_filterbank(13001);
  const DedispersionPlan plan(raw.shape(), {{0.0, 5.0, 10.0}});
  fail_each_call([&](const Resources& resources) {
    MemorySink sink({0, 3}, plan.output_samples());
    dedisperse(resources, plan, {0, 3}, raw, sink);
  });
  const SimulatedSeries series = pulsar_series(2048, 3);
  fail_each_call([&](const Resources& resources) {
    Collector sink;
    transform(resources, series, sink);
  });
  fail_each_call([&](const Resources& resources) {
    Collector sink;
    search(resources, small_search(), series, sink);
  });
}

TEST_CASE("workers that take turns with a finder find the same, and none is left waiting") {
  AccelSettings settings = small_search();
  settings.coherent = true;
  const SimulatedSeries series = pulsar_series(2048, 4);
  const AccelPlan plan = plan_accel_search(settings, {{0, 1024}, series.shape(0).duration_s},
                                           make_template_bank(settings, 1));
  MockBackend backend({});
  Monitor monitor;
  const Resources tight{backend, monitor, 3,
                        2 * search_worker_bytes(backend, plan, true, 1).preferred - 1};
  const SearchSchedule schedule = schedule_search(tight, plan, true, series.items());
  REQUIRE(schedule.finders == 1);
  REQUIRE(schedule.workers > 1);

  Collector shared;
  search(tight, settings, series, shared);
  CHECK(backend.take_peak_bytes() <= tight.memory_bytes);
  Collector alone;
  search({backend, monitor, 1, kBudget}, settings, series, alone);
  for (Index item = 0; item < series.items(); ++item) {
    CHECK(!alone.candidates().at(item).empty());
    CHECK(numbers_of(shared.candidates().at(item)) == numbers_of(alone.candidates().at(item)));
  }
  fail_each_call(
      [&](const Resources& resources) {
        Collector sink;
        search(resources, settings, series, sink);
      },
      tight.memory_bytes);
}

TEST_CASE("dedispersion passes on an error of its source or sink, from whichever worker meets it") {
  const RawShape shape = noise_filterbank(40000).shape();
  const DedispersionPlan plan(shape, {{0.0, 5.0}, 1, 50000});
  for (const Index bad : {0, 20000, 39999, 45000}) {
    CAPTURE(bad);
    MockBackend backend({});
    Monitor monitor;
    const Resources resources{backend, monitor, 3, kBudget};
    const HollowSource damaged(shape, [&](Range spectra) {
      if (spectra.contains(std::min<Index>(bad, 39999))) {
        throw InputError("damaged");
      }
    });
    CallbackSink full([&](Range samples) {
      if (samples.contains(bad)) {
        throw OutputError("disk full");
      }
    });
    CallbackSink roomy([](Range /*samples*/) {});
    CHECK_THROWS_AS(dedisperse(resources, plan, {0, 2}, damaged, roomy), InputError);
    CHECK_THROWS_AS(dedisperse(resources, plan, {0, 2}, noise_filterbank(40000), full),
                    OutputError);
    CHECK(backend.held_bytes() == 0);
  }
}

TEST_CASE("bad items fail alone, and the others get the results that they would have had") {
  MemorySeries items;
  items.add_all(pulsar_series(4096, 4));
  items.add_all(pulsar_series(1 << 21, 1));  // Item 4 is too large for the budget.
  items.add_all(pulsar_series(3000, 3));
  const WatchedSeries source(items, [](Index item, bool reading) {
    if (item == (reading ? 1 : 5)) {
      throw InputError("damaged");
    }
  });
  for (const bool is_host : {true, false}) {
    MockBackend backend({.is_host = is_host});
    Monitor monitor;
    const Resources resources{backend, monitor, is_host ? 2 : 3, 6 * kMebibyte};
    RefusingCollector spectra(2);
    RefusingCollector found(2);
    transform(resources, source, spectra);
    search(resources, small_search(), source, found);
    const Failures expected = {{1, "input"}, {2, "output"}, {4, "device"}, {5, "input"}};
    CHECK(spectra.failures() == expected);
    CHECK(found.failures() == expected);
    CHECK(backend.take_peak_bytes() <= resources.memory_bytes);

    for (const Index item : {0, 3, 6, 7}) {
      std::vector<float> values(items.shape(item).values);
      items.read(item, 0, values);
      MemorySeries one;
      one.add(items.shape(item), values);
      Collector own_spectrum;
      Collector own_found;
      transform({backend, monitor, 1, kBudget}, one, own_spectrum);
      search({backend, monitor, 1, kBudget}, small_search(), one, own_found);
      CHECK(spectra.values().at(item) == own_spectrum.values().at(0));
      CHECK(numbers_of(found.candidates().at(item)) == numbers_of(own_found.candidates().at(0)));
      CHECK(!found.candidates().at(item).empty());
    }
  }
}

TEST_CASE("a search reports the items that leave it nothing to do, or have no counts") {
  MemorySeries items;
  items.add({Domain::time, 0, 1e-3}, {1, 2});
  items.add({Domain::frequency, 0, 1.0}, std::vector(1000, -1.0F));
  items.add({Domain::frequency, 0, 1.0, 10}, std::vector(1000, 1.0F));
  items.add({Domain::frequency, 0, 1.0}, std::vector(1000, 1.0F));
  AccelSettings settings = small_search();
  settings.normalisation = Normalisation::photon;
  MockBackend backend({});
  Monitor monitor;
  Collector sink;
  search({backend, monitor, 2, kBudget}, settings, items, sink);
  CHECK(sink.failures() == Failures{{0, "input"}, {1, "input"}, {2, "input"}});
  CHECK(sink.candidates().contains(3));
}

TEST_CASE("a fault that is not an item's own ends the run") {
  const SimulatedSeries series = pulsar_series(2048, 6);
  const WatchedSeries source(series, [](Index item, bool reading) {
    if (reading && item == 2) {
      throw std::bad_alloc();
    }
  });
  MockBackend backend({});
  Monitor monitor;
  Collector spectra;
  Collector found;
  CHECK_THROWS_AS(transform({backend, monitor, 3, kBudget}, source, spectra), std::bad_alloc);
  CHECK_THROWS_AS(search({backend, monitor, 3, kBudget}, small_search(), source, found),
                  std::bad_alloc);
  CHECK(spectra.failures().empty());
  CHECK(found.failures().empty());
}

TEST_CASE("dedispersion gives the same series through a device's staging, and all its progress") {
  const SimulatedFilterbank raw = noise_filterbank(70001);
  std::vector<double> dms(100);
  std::ranges::generate(dms, [dm = 0.0]() mutable { return dm += 0.7; });
  const DedispersionPlan plan(raw.shape(), {dms});
  std::vector<std::vector<float>> results;
  for (const bool is_host : {true, false}) {
    MockBackend backend({.is_host = is_host});
    double done = 0.0;
    Monitor monitor([&](double fraction) { done = fraction; });
    MemorySink sink({0, 100}, plan.output_samples());
    dedisperse({backend, monitor, is_host ? 1 : 3, kBudget}, plan, {0, 100}, raw, sink);
    results.push_back(sink.values());
    CHECK(done == doctest::Approx(1.0));
  }
  CHECK((results[0] == results[1]));
}

TEST_CASE("dedispersion reads and writes each of more than 2^32 samples") {
  constexpr Index kSpectra = (Index{1} << 32) + 12345;
  const RawShape shape = make_raw_shape({8, SampleType::u1}, 1250.0, 300.0, 64e-6, kSpectra);
  const DedispersionPlan plan(shape, {{10.0}, 1, kSpectra});
  // One worker reads the data in order. Its first read measures the levels that pad the end.
  Index read = 0;
  Index written = 0;
  const HollowSource source(
      shape, [&](Range spectra) { read = spectra.begin == read ? spectra.end : read; });
  CallbackSink sink([&](Range samples) { written = samples.begin == written ? samples.end : -1; });
  MockBackend backend({.is_host = true, .dedisperses = false});
  Monitor monitor;
  dedisperse({backend, monitor, 1, kBudget}, plan, {0, 1}, source, sink);
  CHECK(read == kSpectra);
  CHECK(written == kSpectra);
}

}  // namespace
}  // namespace stretto::test
