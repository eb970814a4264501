// The search of a whole beam: its shards and passes, and the files that let it resume.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "stretto/accel/search.hpp"
#include "stretto/beam/beam_schedule.hpp"
#include "stretto/formats/beam/beam_files.hpp"
#include "stretto/simulate/simulation.hpp"
#include "support/messages.hpp"
#include "support/random.hpp"
#include "unit/backend/mock_backend.hpp"

namespace stretto::test {
namespace {

const SimulatedFilterbank& filterbank() {
  static const SimulatedFilterbank data(
      make_raw_shape({16, SampleType::u8}, 1250.0, 300.0, 1e-3, 8192),
      {{{.period_s = 0.0317, .dm = 20.0, .duty_cycle = 0.2, .snr = 30.0}}});
  return data;
}

/// Each row is downsampled twice as much as the last.
BeamPlan make_plan(const std::vector<Index>& row_trials) {
  BeamPlan plan;
  plan.search.zmax = 2;
  plan.search.harmonics = 2;
  plan.bank = make_template_bank(plan.search, 1);
  plan.pulses = PulseSettings{.threshold = 3.5};
  DedispersionSettings row;
  double dm = 0.0;
  for (const Index trials : row_trials) {
    row.dms.resize(trials);
    std::ranges::generate(row.dms, [&] { return dm += 2.0; });
    plan.rows.emplace_back(filterbank().shape(), row);
    row.downsample *= 2;
  }
  return plan;
}

/// The bytes of a pass of all the trials, which hold every value that was found.
std::string search_all(std::span<const Resources> devices, const BeamPlan& plan,
                       const std::vector<Range>& trials, Index& passes) {
  PassResult all;
  all.trials = {0, plan.trials()};
  all.results.resize(plan.trials());
  std::mutex mutex;
  search_beam(devices, plan, trials, filterbank(), [&](const PassResult& pass) {
    const std::lock_guard lock(mutex);
    std::ranges::copy(pass.results, all.results.begin() + pass.trials.begin);
    ++passes;
  });
  CHECK(all.results[9].candidates.at(0).r == doctest::Approx(8.192 / 0.0317).epsilon(0.002));
  CHECK_FALSE(all.results[9].pulses.empty());
  return format_pass(all, 0);
}

template <class T>
void append(std::string& bytes, std::initializer_list<T> values) {
  bytes.append(reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(T));
}

/// Laid out from the manual, as the first release wrote it.
std::string pass_of_version_1() {
  std::string bytes = "stretto-pass";
  append<std::int32_t>(bytes, {1});
  append<Index>(bytes, {77, 4, 5, 100, 10, 1, 3});
  bytes += "CPU";
  append<Index>(bytes, {1, 6});
  bytes += "search";
  append<double>(bytes, {2.5});
  append<Index>(bytes, {1, 1});
  append<double>(bytes, {250.5, -4, 0, 60, 8, 61, 250.4, -3.5, 0, 120, 2, 60, 1, 0.5, 0.9});
  append<Index>(bytes, {2, 1, 1500, 4});
  append<double>(bytes, {30, 1.5, 0.004, 7.5});
  std::uint64_t hash = 14695981039346656037U;
  for (const char byte : bytes) {
    hash = (hash ^ static_cast<unsigned char>(byte)) * 1099511628211U;
  }
  append<std::uint64_t>(bytes, {hash});
  return bytes;
}

}  // namespace

TEST_CASE("shards make up the trials, and differ by at most two series") {
  Random random(3);
  for (int round = 0; round < 20; ++round) {
    const BeamPlan plan = make_plan({random.integer(1, 20), random.integer(1, 20)});
    const Index shards = random.integer(1, 50);
    Index next = 0;
    std::vector<Index> samples(shards);
    for (Index shard = 0; shard < shards; ++shard) {
      const Range trials = shard_trials(plan, shard, shards);
      REQUIRE(trials.begin == next);
      for (; next < trials.end; ++next) {
        samples[shard] += plan.series_shape(plan.row_of(next)).values;
      }
    }
    CHECK(next == plan.trials());
    CHECK(std::ranges::max(samples) - std::ranges::min(samples) <= 2 * 8192);
  }
}

TEST_CASE("a beam's results are the same for any devices, budget and order, and keep the budget") {
  const BeamPlan plan = make_plan({24, 8});
  Monitor monitor;
  MockBackend host({.is_host = true});
  Index passes = 0;
  const std::string expected =
      search_all(std::array{Resources{host, monitor, 2, kGibibyte}}, plan, {{0, 32}}, passes);
  CHECK(passes == 2);

  MockBackend first({});
  MockBackend second({});
  const Index least = beam_stage_bytes({first, monitor, 1, kGibibyte}, plan, 0).least;
  const Index budget = least + Index{3} * 8192 * kBytes<float>;
  const std::array devices = {Resources{first, monitor, 1, budget},
                              Resources{second, monitor, 1, 2 * budget}};
  CHECK(search_all(devices, plan, {{0, 7}, {7, 27}, {27, 32}}, passes) == expected);
  CHECK(passes > 10);
  CHECK(first.take_peak_bytes() <= budget);
  CHECK(second.take_peak_bytes() <= 2 * budget);

  const std::array small = {Resources{first, monitor, 1, least}};
  CHECK_HAS(message_of<DeviceError>([&] {
              schedule_beam(small, plan, std::array{Range{0, 1}});
            }),
            "the search needs");
}

TEST_CASE("a device that fails ends a beam's search, and gives no pass that is incomplete") {
  const BeamPlan plan = make_plan({3});
  Monitor monitor;
  const auto search_on = [&](MockBackend& backend, bool& has_pass) {
    search_beam(std::array{Resources{backend, monitor, 1, kGibibyte}}, plan,
                std::array{Range{0, 3}}, filterbank(), [&](const PassResult&) { has_pass = true; });
  };
  MockBackend sound({});
  bool has_pass = false;
  search_on(sound, has_pass);
  CHECK(has_pass);
  for (Index call = 0; call < sound.calls(); call += 3) {
    MockBackend backend({.failing_call = call});
    has_pass = false;
    CHECK(message_of<DeviceError>([&] { search_on(backend, has_pass); }) == MockBackend::kFailure);
    CHECK_FALSE(has_pass);
    CHECK(backend.held_bytes() == 0);
  }
}

TEST_CASE("a pass of version 1 is read whole, and any damage to it is seen") {
  const std::string bytes = pass_of_version_1();
  const auto [id, pass] = parse_pass(bytes, "p");
  CHECK(id == 77);
  CHECK(pass.trials == Range{4, 5});
  CHECK(pass.removed == RemovedSamples{100, 10, 1});
  CHECK(pass.device == "CPU");
  CHECK(pass.times.at(0).seconds == 2.5);
  const TrialResult& result = pass.results.at(0);
  CHECK(result.candidates.at(0).sigma == 8);
  CHECK(result.candidates.at(0).fits.at(0).purity == 0.9);
  CHECK(result.dropped_pulses == 2);
  CHECK(result.pulses == std::vector<PulseEvent>{{30, 1.5, 0.004, 1500, 4, 7.5F}});
  CHECK(format_pass(pass, id) == bytes);

  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string damaged = bytes;
    damaged[at] ^= 2;
    CHECK_THROWS_AS(parse_pass(damaged, "p"), InputError);
    CHECK_THROWS_AS(parse_pass(bytes.substr(0, at), "p"), InputError);
  }
}

}  // namespace stretto::test
