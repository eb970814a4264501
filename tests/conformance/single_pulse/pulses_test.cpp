#include "reference/single_pulse/pulses.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>

#include "conformance/guarded_rows.hpp"
#include "conformance/harness.hpp"
#include "stretto/single_pulse/pulse_finder.hpp"
#include "stretto/single_pulse/pulse_search.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

using Values = std::vector<float>;
constexpr double kSampleTime_s = 0.001;
constexpr PulseSettings kAllWidths{.max_width_s = 0.3};

Values noise(Index samples, double mean = 0.0, double deviation = 1.0) {
  Random random(samples);
  Values values(samples);
  std::ranges::generate(values,
                        [&] { return static_cast<float>(mean + deviation * random.normal()); });
  return values;
}

void add_boxcar(Values& values, Index first, int width, double snr) {
  for (Index i = first; i < first + width; ++i) {
    values.at(i) += static_cast<float>(snr / std::sqrt(width));
  }
}

// ---- The stage

reference::Series slice(const Values& values, Range range) {
  return {values.begin() + range.begin, values.begin() + range.end};
}

void check_fits(const PulsePlan& plan, const Values& values, const std::vector<BlockFit>& fits) {
  for (std::size_t i = 0; i < fits.size(); ++i) {
    CAPTURE(i);
    const Range window = plan.blocks[i].window;
    const auto [level, slope, deviation] =
        reference::fit_baseline(slice(values, window), plan.settings.subtract_median);
    CHECK(std::abs(fits[i].level - level) <= 1e-12 * (std::abs(level) + deviation));
    CHECK(std::abs(fits[i].slope - slope) <= 1e-6 * std::abs(slope) + 1e-12 * deviation);
    CHECK(std::abs(fits[i].deviation - deviation) <= 1e-5 * deviation);
  }
}

void check_parts(const PulsePlan& plan, const Values& values, PulseFinder& finder,
                 DeviceRows<const float> series) {
  const std::vector<Index> chosen = {std::ssize(plan.blocks) - 1, 0};
  std::vector<PartMoments> moments(chosen.size() * PulseBlock::kParts);
  finder.measure_parts(series, chosen, moments);
  for (int i = 0; i < std::ssize(moments); ++i) {
    const auto part =
        slice(values, plan.blocks[chosen[i / PulseBlock::kParts]].part(i % PulseBlock::kParts));
    const auto count = static_cast<double>(part.size());
    const double mean = std::accumulate(part.begin(), part.end(), 0.0) / count;
    double variance = 0.0;
    for (const double value : part) {
      variance += (value - mean) * (value - mean) / (count - 1.0);
    }
    CHECK(std::abs(moments[i].mean - mean) <= 1e-12 * (std::abs(mean) + std::sqrt(variance)));
    CHECK(std::abs(moments[i].variance - variance) <= 1e-9 * variance);
  }
}

reference::Series normalise(const PulsePlan& plan, const Values& values,
                            const std::vector<BlockFit>& fits) {
  reference::Series normalised(values.size());
  for (std::size_t i = 0; i < fits.size(); ++i) {
    const auto& [samples, window] = plan.blocks[i];
    const double middle = static_cast<double>(window.begin + window.end - 1) / 2.0;
    for (Index t = samples.begin; t < samples.end && fits[i].deviation > 0.0F; ++t) {
      normalised[t] =
          (values[t] - fits[i].level - fits[i].slope * (static_cast<double>(t) - middle)) /
          fits[i].deviation;
    }
  }
  return normalised;
}

/// The crossings must match the reference's, except for boxcars that lie right at the threshold.
void check_crossings(const PulsePlan& plan, const reference::Series& normalised,
                     const std::vector<Crossing>& crossings) {
  Index faults = 0;
  Index matched = 0;
  for (const int width : std::span(kPulseWidths).first(plan.widths)) {
    std::vector<Crossing> own;
    std::ranges::copy_if(crossings, std::back_inserter(own),
                         [&](const Crossing& crossing) { return crossing.width == width; });
    auto next = own.begin();
    for (Index sample = -width; sample < plan.samples + width; ++sample) {
      const double snr = reference::boxcar_snr(normalised, sample, width);
      const double tolerance = 1e-4 + 1e-5 * std::abs(snr);
      if (next != own.end() && next->sample == sample) {
        faults +=
            std::abs(next->snr - snr) > tolerance || next->snr < plan.settings.threshold - 1e-4;
        ++next;
        ++matched;
      } else {
        faults += snr > plan.settings.threshold + tolerance;
      }
    }
  }
  CHECK(faults == 0);
  CHECK(matched == std::ssize(crossings));
}

/// Returns the number of crossings.
Index check_stage(const PulseSettings& settings, const Values& values,
                  const std::vector<Range>& recorded = {}) {
  const Index samples = std::ssize(values);
  const PulsePlan plan =
      plan_pulse_search(settings, samples, kSampleTime_s,
                        recorded.empty() ? std::vector{Range{0, samples}} : recorded);
  const auto worker = backend().make_worker(2);
  const GuardedRows<float> series(*worker, 1, values, {.margin = recorded.empty() ? 0 : 3});
  const auto finder = worker->make<PulseFinder>(plan);
  std::vector<BlockFit> fits(plan.blocks.size());
  finder->fit_blocks(series.view(), fits);
  check_fits(plan, values, fits);
  check_parts(plan, values, *finder, series.view());
  std::vector<Crossing> crossings;
  finder->find(series.view(), fits, [&](std::span<const Crossing> some) {
    crossings.insert(crossings.end(), some.begin(), some.end());
  });
  check_crossings(plan, normalise(plan, values, fits), crossings);
  CHECK(series.get() == values);
  return std::ssize(crossings);
}

TEST_CASE("pulse blocks and boxcars are those of the reference" * doctest::test_suite("sanitize")) {
  if (!backend_or_skip()) {
    return;
  }
  Values values = noise(9001);
  for (const Index first : {0, 2030, 3790, 8981}) {
    add_boxcar(values, first, 20, 15.0);
  }
  example("every width, with breaks and a constant block", [&] {
    Values broken = values;
    std::fill_n(broken.begin() + 5000, 1000, 7.25F);
    CHECK(check_stage({.threshold = 2.5, .max_width_s = 1.0}, broken,
                      {{0, 2500}, {2600, 2601}, {2700, 2737}, {2990, 9001}}) > 100);
  });
  example("long blocks", [&] { CHECK(check_stage({.block_samples = 4000}, values) > 10); });
  example("the medians of a few levels", [&] {
    Values levels = values;
    std::ranges::transform(levels, levels.begin(), [](float x) { return std::round(x) - 3.0F; });
    CHECK(check_stage({.subtract_median = true}, levels) > 10);
    CHECK(check_stage({.block_samples = 2000, .subtract_median = true}, values) > 10);
  });
}

TEST_CASE("pulse boxcars hold at any scale, and in any number") {
  if (!backend_or_skip()) {
    return;
  }
  const PulseSettings low{.threshold = 3.0};
  example("a high level", [&] { CHECK(check_stage(low, noise(3000, 1e6)) > 0); });
  example("tiny", [&] { CHECK(check_stage(low, noise(3000, 0.0, 1e-25)) > 0); });
  example("huge", [&] { CHECK(check_stage(low, noise(3000, 0.0, 1e25)) > 0); });
  example("the longest blocks", [&] {
    CHECK(check_stage({.threshold = 3.0, .block_samples = 32000}, noise(33000)) > 0);
  });
  example("a glitch leaves the boxcars after it alone", [&] {
    Values values = noise(3000);
    values[1100] = 1e8F;
    CHECK(check_stage({.threshold = 3.0, .subtract_median = true}, values) > 0);
  });
  example("more crossings than a batch holds",
          [&] { CHECK(check_stage({.threshold = 0.01}, noise(20000)) > 80000); });
}

// ---- The pipeline

/// Supplies copies of one series to the pipeline, and collects their results.
class Search : public SeriesSource, public PulseSink {
 public:
  explicit Search(Values series) : values(std::move(series)), stretches{{0, std::ssize(values)}} {}

  PulseResult run(const PulseSettings& settings, int threads = 1, Index budget = kGibibyte) {
    results.clear();
    Monitor monitor;
    const MemoryMeter meter(backend());
    find_pulses({backend(), monitor, threads, budget}, settings, *this, *this);
    meter.check_within(budget);
    return results.at(0);
  }

  Index items() const override { return copies; }
  SeriesShape shape(Index) const override {
    return {Domain::time, std::ssize(values), static_cast<double>(values.size()) * kSampleTime_s};
  }
  void read(Index, Index first, std::span<float> piece) const override {
    std::copy_n(values.begin() + first, piece.size(), piece.begin());
  }
  std::optional<DeviceRows<const float>> resident(Index) const override { return on_device; }
  std::vector<Range> recorded(Index) const override { return stretches; }

  double dm(Index) const override { return 12.5; }
  void write(Index item, const PulsePlan&, PulseResult result) override {
    const std::lock_guard lock(mutex_);
    results[item] = std::move(result);
  }
  void fail(Index, const std::exception_ptr& error) override { std::rethrow_exception(error); }

  Values values;
  std::vector<Range> stretches;
  Index copies = 1;
  std::optional<DeviceRows<const float>> on_device;
  std::map<Index, PulseResult> results;

 private:
  std::mutex mutex_;
};

double strongest_in(const PulseResult& result, Range samples) {
  double snr = 0.0;
  for (const PulseEvent& event : result.events) {
    snr = samples.contains(event.sample) ? std::max<double>(snr, event.snr) : snr;
  }
  return snr;
}

TEST_CASE("pulse events are the reference's, whatever the threads, the budget and the source") {
  if (!backend_or_skip()) {
    return;
  }
  Search search(noise(16000, 50.0));
  for (int i = 0; i < 12; ++i) {
    add_boxcar(search.values, 990 + 1217 * i, kPulseWidths.at(i), i < 8 ? 16.0 : 7.0);
  }
  PulseSettings settings{.threshold = 3.0, .max_width_s = 0.3};
  const std::vector<reference::Pulse> wanted = reference::find_pulses(
      slice(search.values, {0, 16000}), {kPulseWidths.begin(), kPulseWidths.end()}, 3.0);
  const PulseResult result = search.run(settings);
  REQUIRE(wanted.size() > 50);
  REQUIRE(result.events.size() == wanted.size());
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const PulseEvent& event = result.events[i];
    CHECK(std::pair(event.sample, event.width) == std::pair(wanted[i].sample, wanted[i].width));
    CHECK(std::abs(event.snr - wanted[i].snr) < 1e-4);
    CHECK(event.time_s == doctest::Approx(static_cast<double>(event.sample) * kSampleTime_s));
    CHECK(event.width_s == doctest::Approx(event.width * kSampleTime_s));
    CHECK(event.dm == 12.5);
  }

  CHECK(search.run(settings, 3).events == result.events);
  search.copies = 3;
  search.run(settings, 3);
  CHECK(search.results.at(2).events == result.events);
  Monitor monitor;
  const Index least =
      pulse_search_bytes({backend(), monitor, 1, 0}, settings, search.shape(0), search.stretches);
  CHECK_THROWS_AS(search.run(settings, 1, least), DeviceError);
  const auto worker = backend().make_worker(1);
  const GuardedRows<float> row(*worker, 1, search.values, {.margin = 1});
  search.on_device = row.view();
  CHECK(search.run(settings, 1, least).events == result.events);

  settings.max_events = 5;
  const PulseResult few = search.run(settings);
  CHECK(few.dropped_events == std::ssize(wanted) - 5);
  const float weakest = std::ranges::min(few.events, {}, &PulseEvent::snr).snr;
  std::vector<PulseEvent> strongest = result.events;
  std::erase_if(strongest, [&](const PulseEvent& event) { return event.snr < weakest; });
  CHECK(few.events == strongest);
}

TEST_CASE("a bright pulse keeps its S/N, however wide it is and wherever it lies in its block") {
  if (!backend_or_skip()) {
    return;
  }
  const Values quiet = noise(30000, 100.0);
  for (const int width : {1, 30, 100, 300}) {
    for (const Index first : {Index{20000}, Index{20400}, Index{21000} - width / 2}) {
      for (const double snr : {1e3, 1e5}) {
        INFO("width " << width << " at " << first << " with S/N " << snr);
        Search search(quiet);
        add_boxcar(search.values, first, width, snr);
        const PulseResult result = search.run(kAllWidths);
        CHECK(strongest_in(result, {first, first + width}) > 0.9 * snr);
        CHECK(strongest_in(result, {first, first + width}) < 1.1 * snr);
        CHECK(strongest_in(result, {0, first - 300}) == 0.0);
        CHECK(strongest_in(result, {first + width + 300, 30000}) == 0.0);
        CHECK(result.bad_blocks == 0);
      }
    }
  }
}

TEST_CASE("a pulse as wide as a block is found, and blocks of other noise are not searched") {
  if (!backend_or_skip()) {
    return;
  }
  Search search(noise(40000));
  for (int i = 0; i < 1000; ++i) {
    search.values[5000 + i] += 1e3F * std::exp(-std::pow(static_cast<float>(i - 500) / 200, 2.0F));
    search.values[15000 + i] += 4.0F * std::sin(0.08F * static_cast<float>(i));
    search.values[25000 + i] *= 0.1F;
  }
  const PulseResult result = search.run({});
  CHECK(strongest_in(result, {5400, 5600}) > 50.0);
  CHECK(strongest_in(result, {6000, 40000}) == 0.0);
  CHECK(result.bad_blocks == 2);
  CHECK(strongest_in(search.run({.skip_bad_blocks = false}), {15000, 16000}) > 5.0);
}

TEST_CASE("a wide search gives pulses of any width the S/N of their direct sums" *
          doctest::test_suite("sanitize")) {
  if (!backend_or_skip()) {
    return;
  }
  for (const int width : {3, 40, 200, 900, 3000}) {
    CAPTURE(width);
    Search search(noise(100'007));
    search.stretches = {{13, 20'005}, {20'500, 100'007}};
    add_boxcar(search.values, 60'000, width, 25.0);
    const PulseResult result = search.run({.max_width_s = 5000 * kSampleTime_s, .wide = true});
    REQUIRE(!result.events.empty());
    const PulseEvent best = std::ranges::max(result.events, {}, &PulseEvent::snr);
    CHECK(best.width == width);
    CHECK(std::abs(best.sample - width / 2 - 60'000) <= width / 20);
    const auto first = search.values.begin() + best.sample - best.width / 2;
    const double direct = std::accumulate(first, first + best.width, 0.0) / std::sqrt(best.width);
    CHECK(best.snr == doctest::Approx(direct).epsilon(0.1));
    CHECK(std::ranges::count_if(result.events, [](auto event) { return event.snr > 6.5F; }) == 1);
  }
}

TEST_CASE("pulses are found from the first recorded sample to the last, and nowhere else") {
  if (!backend_or_skip()) {
    return;
  }
  Search search(noise(12345, 1000.0));
  search.stretches = {{0, 4321}, {6100, 6400}, {7990, 12345}};
  std::fill(search.values.begin() + 4321, search.values.begin() + 6100, 0.0F);
  std::fill(search.values.begin() + 6400, search.values.begin() + 7990, 1e6F);
  const std::vector<Index> edges = {0, 4320, 6100, 6399, 7990, 12344};
  for (const Index sample : edges) {
    search.values[sample] += 12.0F;
  }
  std::vector<Index> found;
  for (const PulseEvent& event : search.run({}).events) {
    if (event.width == 1) {
      found.push_back(event.sample);
    }
    CHECK(
        std::ranges::any_of(edges, [&](Index edge) { return std::abs(event.sample - edge) < 5; }));
  }
  CHECK(found == edges);

  CHECK(Search(Values(2500, 3.0F)).run({}).events.empty());
  CHECK(Search({1.0F}).run({}).events.empty());
  Values overflowing(2000, 3e38F);
  overflowing[7] = -3e38F;
  CHECK_THROWS_AS(Search(overflowing).run({}), InputError);
}

}  // namespace
}  // namespace stretto::test
