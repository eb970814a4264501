// The spin at which a candidate is folded, from the epoch and frame of its own search.
#include "stretto/fold/fold_targets.hpp"

#include <doctest/doctest.h>

#include "library/host/backends.hpp"
#include "stretto/simulate/simulation.hpp"
#include "support/messages.hpp"

namespace stretto::test {
namespace {

const Mjd kStart{59000, 0.25};

struct FoldedSpins : FoldSink {
  std::optional<SearchedFold> fold;  // Its reference members dangle after write().
  Spin folded;
  std::exception_ptr error;

  void write(Index /*target*/, const SearchedFold& searched) override {
    fold.emplace(searched);
    folded = searched.fold.spec.spin;
  }
  void fail(Index /*target*/, const std::exception_ptr& failure) override { error = failure; }
  void finish_reading(const RemovedSamples& /*removed*/) override {}
};

/// Folds 8.192 s of noise at 50 Hz, rising by 0.1 Hz/s, as found in `search`.
FoldedSpins fold_as(const Stretch& search, bool data_are_barycentric,
                    std::optional<BarycentricTrack> track = {}, double start = 0.0) {
  const SimulatedFilterbank raw(make_raw_shape({4, SampleType::u8}, 1250.0, 300.0, 1e-3, 8192), {});
  const auto backend = open_cpu_backend();
  Monitor monitor;
  FoldedSpins sink;
  const FoldTarget target{{50.0, 0.1}, 0.0, search};
  fold_targets({*backend, monitor, 1, kGibibyte},
               {{raw}, kStart, data_are_barycentric, std::move(track)}, {&target, 1},
               {.start = start, .grid = {.search_period = false, .search_pdot = false}}, sink);
  return sink;
}

/// The signal arrives 100 s later at the barycentre, and the site recedes at 1e-4 of c.
BarycentricTrack receding() {
  return {kStart.plus_seconds(100.0), 3.0, {0.0, -3e-4, -6e-4, -9e-4, -12e-4}, 1e-4};
}

doctest::Approx closely(double value) {
  return doctest::Approx(value).epsilon(1e-8);
}

}  // namespace

TEST_CASE("a phase model's start has the means that a search measures") {
  const Spin start = PhaseModel{{100.0, 0.5, 0.03}}.at_start(10.0);
  CHECK(start.turns(10.0) / 10.0 == closely(100.0));
  CHECK((start.at(10.0).freq_hz - start.freq_hz) / 10.0 == closely(0.5));
}

TEST_CASE("a segment's candidate is taken from the segment's epoch to the first folded sample") {
  const Stretch segment{0.0, 2.0, kStart.plus_seconds(6.0), false};
  CHECK(fold_as(segment, false).folded.freq_hz == closely(49.4));
  CHECK(fold_as(segment, false, {}, 0.5).folded.freq_hz == closely(50.0 - 0.1 * (6.0 - 4.096)));
  // A search with no epoch, or of another scan, can only be taken to start with the data.
  CHECK(fold_as({0.0, 2.0}, false).folded.freq_hz == 50.0);
  CHECK(fold_as({0.0, 2.0, kStart.plus_seconds(-600.0)}, false).folded.freq_hz == 50.0);
}

TEST_CASE("a candidate is folded in the frame of its search, or not at all") {
  const FoldedSpins barycentric =
      fold_as({0.0, 2.0, kStart.plus_seconds(106.0), true}, false, receding());
  CHECK(barycentric.folded.freq_hz == closely(49.4 * (1.0 - 1e-4)));
  CHECK(barycentric.fold->barycentric->spin.freq_hz == closely(49.4));

  const FoldedSpins topocentric =
      fold_as({0.0, 2.0, kStart.plus_seconds(6.0), false}, false, receding());
  CHECK(topocentric.folded.freq_hz == closely(49.4));
  CHECK_FALSE(topocentric.fold->barycentric);

  for (const bool data_are_barycentric : {false, true}) {
    const FoldedSpins refused =
        fold_as({0.0, 2.0, kStart, !data_are_barycentric}, data_are_barycentric);
    REQUIRE(refused.error);
    CHECK_HAS(message_of<InputError>([&] { std::rethrow_exception(refused.error); }),
              "centric, and these data are not");
  }
}

}  // namespace stretto::test
