// Raw data that stay in memory.
#include "stretto/backend/raw_cache.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <vector>

#include "stretto/backend/cached_source.hpp"
#include "stretto/simulate/simulation.hpp"
#include "support/memory_source.hpp"
#include "support/random.hpp"
#include "unit/backend/mock_backend.hpp"

namespace stretto::test {
namespace {

class CountedSource : public RawSource {
 public:
  explicit CountedSource(Index spectra)
      : data_(make_raw_shape({16, SampleType::u8}, 1250.0, 300.0, 1e-3, spectra), {}) {}

  const RawShape& shape() const override { return data_.shape(); }
  void read(Range spectra, std::span<std::byte> packed) const override {
    spectra_read_ += spectra.size();
    data_.read(spectra, packed);
  }
  Index take_spectra_read() const { return spectra_read_.exchange(0); }

 private:
  SimulatedFilterbank data_;
  mutable std::atomic<Index> spectra_read_ = 0;
};

}  // namespace

TEST_CASE("a raw cache gives exactly the spectra that it has kept") {
  constexpr Index kSpectra = 300;
  const CountedSource source(kSpectra);
  MockBackend backend({});
  Monitor monitor;
  const std::unique_ptr<Worker> worker = backend.make_worker(1);
  Random random(5);
  Index hits = 0;
  for (int round = 0; round < 20; ++round) {
    const Space space = round % 2 == 0 ? Space::device : Space::host;
    RawCache cache({backend, monitor, 1, kGibibyte}, source, space);
    CHECK(cache.resources().memory_bytes ==
          kGibibyte - RawCache::kReadBackBytes - (space == Space::device ? 16 * kSpectra : 0));
    std::vector<bool> is_kept(kSpectra);
    for (int step = 0; step < 60; ++step) {
      const Index begin = random.integer(0, kSpectra - 1);
      const Range spectra{begin, std::min(begin + random.integer(1, 40), kSpectra)};
      std::vector<std::byte> expected(spectra.size() * 16);
      source.read(spectra, expected);
      const auto first = is_kept.begin() + begin;
      REQUIRE(cache.holds(spectra) == (std::count(first, first + spectra.size(), false) == 0));
      if (cache.holds(spectra)) {
        ++hits;
        const std::byte* kept = space == Space::device ? cache.on_device(spectra).data()
                                                       : cache.on_host(spectra).data();
        REQUIRE(std::equal(expected.begin(), expected.end(), kept));
      } else if (space == Space::device) {
        cache.keep(*worker, spectra, {expected.data(), spectra.size(), 16});
      } else {
        cache.keep(spectra, {expected.data(), spectra.size(), 16});
      }
      std::fill_n(first, spectra.size(), true);
    }
  }
  CHECK(hits > 200);
}

TEST_CASE("with a raw cache, dedispersion reads its source once and gives the same series") {
  const CountedSource source(20000);
  const CountedSource other(20000);
  MockBackend backend({});
  Monitor monitor;
  const Resources plain{backend, monitor, 2, kGibibyte};
  for (const double clip_sigma : {0.0, 3.0}) {
    CAPTURE(clip_sigma);
    DedispersionSettings settings{.dms = {0.0, 50.0, 400.0}};
    if (clip_sigma > 0.0) {
      settings.cleaning = std::make_shared<const CleaningPlan>(
          source.shape(), CleaningSettings{.clip_sigma = clip_sigma});
    }
    const DedispersionPlan plan(source.shape(), settings);
    const auto series = [&](const Resources& resources, const RawSource& from) {
      MemorySink sink({0, plan.trials()}, plan.output_samples());
      dedisperse(resources, plan, {0, plan.trials()}, from, sink);
      return sink.values();
    };
    const std::vector<float> expected = series(plain, source);
    for (const Space space : {Space::device, Space::host}) {
      const RawCache cache(plain, source, space);
      source.take_spectra_read();
      CHECK(series(cache.resources(), source) == expected);
      CHECK(source.take_spectra_read() >= source.shape().spectra);
      CHECK(series(cache.resources(), source) == expected);
      std::vector<std::byte> all(16 * source.shape().spectra);
      CachedSource(cache, 1).read({0, source.shape().spectra}, all);
      CHECK(source.take_spectra_read() == 0);
      series(cache.resources(), other);
      CHECK(other.take_spectra_read() >= other.shape().spectra);
    }
  }
}

}  // namespace stretto::test
