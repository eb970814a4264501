// Raw data that stay on the device.
#include "stretto/backend/raw_cache.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <vector>

#include "stretto/raw/filled_source.hpp"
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
  const FilledSource filled(source);
  MockBackend backend({});
  Monitor monitor;
  const std::unique_ptr<Worker> worker = backend.make_worker(1);
  Random random(5);
  Index hits = 0;
  for (int round = 0; round < 20; ++round) {
    RawCache cache({backend, monitor, 1, kMebibyte}, source);
    CHECK(cache.resources().memory_bytes == kMebibyte - RawCache::bytes(source.shape()));
    std::vector<bool> is_kept(2 * kSpectra);
    for (int step = 0; step < 60; ++step) {
      const Index begin = random.integer(0, kSpectra + 40);
      const Range spectra{begin, begin + random.integer(1, 40)};
      std::vector<std::byte> expected(spectra.size() * 16);
      filled.read(spectra, expected);
      std::vector<std::byte> fetched(expected.size());
      const bool is_hit = cache.fetch(*worker, spectra, {fetched.data(), spectra.size(), 16});
      const auto first = is_kept.begin() + std::min(begin, kSpectra);
      REQUIRE(is_hit == (std::count(first, first + spectra.size(), false) == 0));
      if (is_hit) {
        ++hits;
        REQUIRE(fetched == expected);
      } else {
        cache.keep(*worker, spectra, {expected.data(), spectra.size(), 16});
        std::fill_n(first, spectra.size(), true);
      }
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
    RawCache cache(plain, source);
    CHECK(series(cache.resources(), source) == expected);
    CHECK(source.take_spectra_read() >= 2 * source.shape().spectra);
    CHECK(series(cache.resources(), source) == expected);
    CHECK(source.take_spectra_read() == 0);
    series(cache.resources(), other);
    CHECK(other.take_spectra_read() >= other.shape().spectra);
  }
}

}  // namespace stretto::test
