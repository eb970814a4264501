#include "stretto/spectrum/zapping.hpp"

#include <doctest/doctest.h>

#include "support/messages.hpp"

namespace stretto::test {
namespace {

constexpr Range kBins{0, Index{1} << 33};

Zap only_zap(const ZapBand& birdie, double velocity = 0.0) {
  const ZapPlan plan = plan_zapping({{birdie}, velocity}, kBins, 100.0);
  REQUIRE(plan.zaps.size() == 1);
  return plan.zaps.front();
}

TEST_CASE("zapping: a birdie's bins and windows") {
  const Zap zap = only_zap({60.0, 0.125});
  CHECK((zap.bins == Range{5993, 6007}));
  CHECK((zap.below == Range{5693, 5893}));
  CHECK((zap.above == Range{6107, 6307}));
  CHECK((only_zap({60.0, 0.0}).bins == Range{5999, 6001}));
  CHECK((only_zap({60.0, 0.125}, 0.01).bins == Range{6053, 6067}));
  CHECK((only_zap({60.0, 0.125, true}, 0.01).bins == zap.bins));
  CHECK((only_zap({5e7, 0.125}).bins == Range{4999999993, 5000000007}));

  const Zap lowest = only_zap({0.0, 0.125});
  CHECK((lowest.bins == Range{1, 7}));
  CHECK(lowest.below.empty());
}

TEST_CASE("zapping: birdies outside the spectrum are passed over, and all of it cannot go") {
  CHECK(plan_zapping({{{1e18, 1.0}}}, kBins, 1e9).zaps.empty());
  CHECK_HAS(message_of<InputError>([] {
              plan_zapping({{{5.0, 10.0}}}, {0, 1000}, 100.0);
            }),
            "cover the whole spectrum");
}

TEST_CASE("zapping: sparse birdies move few bins, and dense ones take few transfers") {
  const auto plan_comb = [](double step_hz) {
    ZapSettings settings;
    for (int harmonic = 1; harmonic * step_hz < 4000.0; ++harmonic) {
      settings.birdies.push_back({harmonic * step_hz, 0.01});
    }
    return plan_zapping(settings, {0, 1 << 22}, 1000.0);
  };
  Index moved = 0;
  for (const ZapPlan::Transfer& transfer : plan_comb(60.0).transfers) {
    moved += transfer.bins.size();
  }
  CHECK(moved < 66 * 620);
  const ZapPlan dense = plan_comb(1.0);
  CHECK(dense.zaps.size() == 3999);
  CHECK(dense.transfers.size() == 4);
}

}  // namespace
}  // namespace stretto::test
